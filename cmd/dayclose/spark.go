package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"dayclose/internal/spark"
	"dayclose/jobs/asof"
	"dayclose/jobs/cluster"
	"dayclose/jobs/compare"
	"dayclose/jobs/fuse"
	"dayclose/jobs/zip"
)

// sparkWorkers are the commands that take --engine spark.
var sparkWorkers = map[string]cluster.Worker{
	"fuse":    fuse.SparkWorker,
	"compare": compare.SparkWorker,
	"zip":     zip.SparkWorker,
	"asof":    asof.SparkWorker,
}

// newSparkTask is what the generated script runs on the executors.
func newSparkTask(p *process) *cobra.Command {
	cluster.Release = version
	return &cobra.Command{
		Use:    spark.TaskCommand + " STAGE PLAN",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			p.started = true
			err := runSparkTask(command.Context(), args[0], args[1], command.InOrStdin(), command.OutOrStdout())
			if err == nil {
				return nil
			}
			// Spark would report a broken pipe in place of the error, or stop listening before it has all of that.
			_, _ = io.Copy(io.Discard, command.InOrStdin())
			spark.PrintFailure(command.ErrOrStderr(), err.Error(), isWrongUsage(err))
			time.Sleep(100 * time.Millisecond)
			return errors.New("failed")
		},
	}
}

func runSparkTask(ctx context.Context, stage, plan string, in io.Reader, out io.Writer) error {
	task, err := cluster.NewProcess(plan, in, out)
	if err != nil {
		return err
	}
	worker := sparkWorkers[task.Command()]
	if worker == nil {
		return fmt.Errorf("the plan is for %q, which does not run on Spark", task.Command())
	}
	runtime.GOMAXPROCS(2) // Spark gives a task one core of a machine that may have a hundred
	limitMemory(task.Env.Budget.Bytes())
	return worker(ctx, task, stage)
}
