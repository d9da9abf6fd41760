package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"dayclose/jobs/fuse"
)

func newFuse(p *process) *cobra.Command {
	var options fuse.Options
	command := &cobra.Command{
		Use:   "fuse",
		Short: "One table, one day: the fused increment and the discrepancy report",
		Long: `Fuse ranks both sides' rows by src, keeps the top row of each key, and reports the amounts
that disagree and why. A rerun replaces the day whole, and a failed run leaves it as it was.

The flags from --delimiter to --encoding can be set for one side, as in --offline-null.`,
		Example: `  dayclose fuse --date 2019-07-31 --tz Asia/Shanghai --schema loan.sql \
      --offline ods/loan --realtime binlog/loan --out warehouse/loan`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			env, err := p.start()
			if err != nil {
				return err
			}
			began := time.Now()
			summary, err := fuse.Run(command.Context(), env, options)
			if p.endProgress(); summary == nil {
				return err
			}
			env.Log.Info().Str("table", summary.Table).Stringer("date", summary.Date).Int64("rows", summary.Rows).
				Str("verdict", summary.Verdict).Bool("published", summary.Published).
				Str("took", time.Since(began).Round(time.Millisecond).String()).Msg("fused")
			return errors.Join(err, summary.Print(command.OutOrStdout()))
		},
	}
	options.Bind(command.Flags())
	return command
}
