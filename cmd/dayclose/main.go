// Command dayclose fuses a table's nightly extract with its binlog, reports where they
// disagree, and keeps its history. This package holds only flags, wiring and exit codes.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"dayclose/internal/clock"
	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/cluster"
	"dayclose/reports"
	"dayclose/sources"
)

// version is set by the Makefile.
var version = "dev"

// The exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
	exitGate   = 3
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	p := &process{stderr: stderr}
	root := newRoot(p)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	err = errors.Join(err, p.end())
	if script, printed := errors.AsType[*cluster.Script](err); printed {
		_, err = io.WriteString(stdout, script.Text)
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("stopped by a signal: %w", err)
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(stderr, "dayclose:", reports.Printable(strings.TrimSuffix(line, "\n")))
	}
	switch {
	case !p.started || isWrongUsage(err): // what cobra refuses comes before a command starts
		fmt.Fprintf(stderr, "See '%s --help'.\n", command.CommandPath())
		return exitUsage
	case errors.Is(err, jobs.ErrGate):
		return exitGate
	}
	return exitFailed
}

// isWrongUsage is false for bad input, which is a failure even where a flag would settle it.
func isWrongUsage(err error) bool {
	return usage.Is(err) && (!errors.As(err, new(*sources.Fault)) || errors.Is(err, clock.ErrNoZone))
}

func newRoot(p *process) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "dayclose",
		Short: "Close a warehouse table's day from its nightly extract and its binlog",
		Long: `dayclose fuses a MySQL table's nightly extract with its binlog into the table's changes
as they stood at midnight, says where and why the two disagree, and keeps the history.

Exit status: 0 done, with or without findings; 1 failed; 2 wrong usage; 3 a gate tripped.`,
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	p.bind(root.PersistentFlags())
	root.AddCommand(
		newFuse(p),
		newExplain(p),
		newZip(p),
		newAsOf(p),
		newCompare(p),
		newRun(p),
		newDDL(p),
		newSparkTask(p),
	)
	for _, command := range root.Commands() {
		command.Flags().SortFlags = false
	}
	return root
}
