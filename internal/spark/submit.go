package spark

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"dayclose/internal/usage"
)

// A Client runs scripts with the user's own spark-sql, and so with their configuration.
type Client struct {
	command string
	args    []string // may hold secrets, so they are never shown
	// Dir is a private folder for the scripts, the log and the files to ship.
	Dir string
}

// NewClient finds the command, by default in SPARK_HOME or on the PATH.
func NewClient(command string, args []string, dir string) (*Client, error) {
	if home := os.Getenv("SPARK_HOME"); command == "" && home != "" {
		command = filepath.Join(home, "bin", "spark-sql")
	}
	found, err := exec.LookPath(cmp.Or(command, "spark-sql"))
	if err != nil {
		return nil, usage.Errorf("--engine spark needs Spark's spark-sql (%w): set SPARK_HOME, or name it with --spark-sql", err)
	}
	return &Client{command: found, args: args, Dir: dir}, nil
}

// Log is the file that holds what Spark has logged.
func (c *Client) Log() string { return filepath.Join(c.Dir, "spark.log") }

// Run runs a script in a session of its own, and returns what it printed. If a task of ours
// failed, the error is that task's.
func (c *Client) Run(ctx context.Context, script string) (string, error) {
	file := filepath.Join(c.Dir, "script.sql")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		return "", err
	}
	log, err := os.OpenFile(c.Log(), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	defer log.Close()
	var printed strings.Builder
	cmd := exec.CommandContext(ctx, c.command, append(slices.Clone(c.args), "-f", file)...)
	cmd.Stdout, cmd.Stderr = &printed, log
	// Spark needs a moment to give its executors back.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	if err = cmd.Run(); err == nil || ctx.Err() != nil {
		return printed.String(), ctx.Err()
	}
	if _, seekErr := log.Seek(0, io.SeekStart); seekErr != nil {
		return "", errors.Join(err, seekErr)
	}
	cause, failure := explain(io.MultiReader(log, strings.NewReader(printed.String())))
	if failure != nil {
		return "", failure
	}
	return "", fmt.Errorf("Spark failed: %s; its log is %s", cmp.Or(cause, err.Error()), c.Log())
}

// Spark quotes the last 2048 bytes of a failed task's standard error.
const maxFailure = 1400

// PrintFailure writes a task's error so that Run finds it in Spark's log, whatever its encoding.
func PrintFailure(stderr io.Writer, message string, wrongUsage bool) {
	kind := "failure"
	if wrongUsage {
		kind = "usage"
	}
	if len(message) > maxFailure { // the place comes first, and the advice last
		message = strings.ToValidUTF8(message[:maxFailure/2]+" ... "+message[len(message)-maxFailure/2:], "")
	}
	fmt.Fprintf(stderr, "%s\ndayclose-%s:%s.\n", message, kind, base64.StdEncoding.EncodeToString([]byte(message)))
}

var (
	failureMark = regexp.MustCompile(`dayclose-(failure|usage):([A-Za-z0-9+/=]+)\.`)
	// What Spark and its launcher say last is not indented and has no time stamp.
	complaint = regexp.MustCompile(`^(Error\b|Exception in thread|\[[A-Z_.]+\] |[\w.$]+(Exception|Error): |Job aborted)`)
	secret    = regexp.MustCompile(`(?i)((?:password|secret|token|key)[\w.]*\s*[=:]\s*|://[^/\s:]+:)[^\s@]+`)
)

// explain finds in a log the last failure of a task of ours, and else Spark's own complaint.
func explain(log io.Reader) (cause string, failure error) {
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		line := lines.Text()
		if strings.Contains(line, "Job aborted") {
			failure = nil // an earlier one may have passed when its task was retried; the fatal one is quoted next
		}
		if found := failureMark.FindStringSubmatch(line); found != nil {
			message, _ := base64.StdEncoding.DecodeString(found[2])
			if failure = errors.New(string(message)); found[1] == "usage" {
				failure = usage.Errorf("%w", failure)
			}
		} else if complaint.MatchString(line) {
			cause = line
		}
	}
	if cause = secret.ReplaceAllString(cause, "${1}***"); len(cause) > 400 {
		cause = strings.ToValidUTF8(cause[:400], "") + "..."
	}
	return strings.TrimSuffix(strings.TrimSpace(cause), ";"), failure
}
