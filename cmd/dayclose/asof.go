package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"dayclose/jobs/asof"
	"dayclose/reports"
)

func newAsOf(p *process) *cobra.Command {
	var options asof.Options
	command := &cobra.Command{
		Use:   "asof [KEY...]",
		Short: "The whole table as of a day, from a zipper table or from increments",
		Long: `Asof gives the table as it stood at the end of a day, or only the rows of some keys.
From increments it applies the same rule as zip, and takes the same flags to read them.`,
		Example: `  dayclose asof --date 2019-07-31 --zipper warehouse/loan/zipper --out warehouse/loan/snapshot
  dayclose asof --date 2019-07-31 --increments warehouse/loan/fused --out warehouse/loan/snapshot
  dayclose asof --date 2019-07-31 --zipper warehouse/loan/zipper 1001 1002`,
		RunE: func(command *cobra.Command, keys []string) error {
			env, err := p.start()
			if err != nil {
				return err
			}
			if options.Keys = keys; options.Out == "" {
				env.Progress = nil // the rows may go to the same terminal
			}
			began := time.Now()
			result, err := asof.Run(command.Context(), env, options, command.OutOrStdout())
			if p.endProgress(); err != nil {
				return err
			}
			for _, key := range result.Absent {
				env.Log.Warn().Str("key", key).Stringer("date", result.Date).Msg("the key has no row on that day")
			}
			env.Log.Info().Stringer("date", result.Date).Int64("rows", result.Rows).
				Str("took", time.Since(began).Round(time.Millisecond).String()).Msg("read")
			if result.Output != "" {
				_, err = fmt.Fprintf(command.OutOrStdout(), "Wrote %s to %s\n", reports.Count(result.Rows, "row"), reports.Printable(result.Output))
			}
			return err
		},
	}
	options.Bind(command.Flags())
	return command
}
