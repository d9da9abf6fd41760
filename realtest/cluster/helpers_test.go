//go:build real

package cluster

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dayclose/realtest/servers"
	"dayclose/realtest/truth"
)

// A desk runs the real command, in a folder of its own.
type desk struct {
	*testing.T
	dir, binary string
	spark       *servers.Spark
}

func newDesk(t *testing.T, spark *servers.Spark) *desk {
	t.Helper()
	// Every path that reaches Spark holds what SQL, a shell or a URI would take for its own.
	d := &desk{T: t, dir: filepath.Join(t.TempDir(), "a b;'${c}--é"), binary: filepath.Join(t.TempDir(), "dayclose"), spark: spark}
	d.check(os.Mkdir(d.dir, 0o700))
	servers.Run(t, exec.Command("go", "build", "-o", d.binary, "dayclose/cmd/dayclose"))
	return d
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) write(name, content string) string {
	d.Helper()
	d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	d.check(os.WriteFile(d.path(name), []byte(content), 0o700))
	return d.path(name)
}

// exits runs dayclose, requires a status, and returns the results and messages that it printed.
func (d *desk) exits(status int, args ...string) string {
	d.Helper()
	var printed bytes.Buffer
	cmd := exec.Command(d.binary, append(args, "--log-level", "error", "--temp-dir", d.dir)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = d.dir, d.spark.Env, &printed, &printed
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		logs, _ := filepath.Glob(d.path("dayclose-spark-*/spark.log"))
		for _, name := range logs {
			log, _ := os.ReadFile(name)
			d.Logf("%s", log[max(0, len(log)-8000):])
		}
		d.Fatalf("dayclose %q: %v, want status %d\n%s", args, err, status, &printed)
	}
	return printed.String()
}

// both runs a command on each engine, with OUT standing for the folder local or spark, and requires the same words of both.
func (d *desk) both(status int, args []string, sparkArgs ...string) {
	d.Helper()
	var printed [2]string
	for i, engine := range []string{"local", "spark"} {
		own := slices.Concat(args, []string{"--engine", engine}, sparkArgs[:i*len(sparkArgs)])
		for at := range own {
			own[at] = strings.Replace(own[at], "OUT/", engine+"/", 1)
		}
		printed[i] = strings.ReplaceAll(d.exits(status, own...), d.path(engine), "OUT")
	}
	if printed[0] != printed[1] || printed[0] == "" {
		d.Errorf("%q printed\n%s\nand on Spark\n%s", args, printed[0], printed[1])
	}
}

// contents lists what the partitions that match a pattern hold: rows as Arrow reads them, and the lines of reports.
func (d *desk) contents(root, pattern string) (lines []string) {
	d.Helper()
	folders, err := filepath.Glob(filepath.Join(d.path(root), pattern))
	d.check(err)
	for _, folder := range folders {
		name := strings.TrimPrefix(folder, d.path(root))
		if !strings.Contains(name, "/reports/") {
			for _, row := range truth.ReadPartition(d, folder) {
				lines = append(lines, fmt.Sprintf("%s %#v", name, row))
			}
			continue
		}
		for _, file := range []string{"summary.json", "discrepancies.csv"} {
			content, err := os.ReadFile(filepath.Join(folder, file))
			d.check(err)
			lines = append(lines, name+strings.ReplaceAll(string(content), d.path(root), "OUT"))
		}
	}
	slices.Sort(lines)
	return lines
}

// same requires the folders local and spark to hold the same, and at least so many rows or files.
func (d *desk) same(pattern string, least int) {
	d.Helper()
	local, spark := d.contents("local", pattern), d.contents("spark", pattern)
	if len(local) < least || len(local) != len(spark) {
		d.Fatalf("%s: %d on one machine and %d on Spark; want the same, and at least %d", pattern, len(local), len(spark), least)
	}
	for i := range local {
		if local[i] != spark[i] {
			d.Fatalf("%s: one machine has\n%s\nand Spark has\n%s", pattern, local[i], spark[i])
		}
	}
}
