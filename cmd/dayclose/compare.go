package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"dayclose/jobs/compare"
)

func newCompare(p *process) *cobra.Command {
	var options compare.Options
	command := &cobra.Command{
		Use:   "compare",
		Short: "An amount that two tables should agree on",
		Long: `Compare sums amounts for each key of two tables, exactly, and reports the keys on which they
disagree. A difference where either side changed after the day is drift, and is set apart.

The flags from --updated-at to --encoding can be set for one side, as in --left-updated-at.`,
		Example: `  dayclose compare --date 2019-07-31 --left ods/instalment --right ods/loan \
      --on loan_id=id --amounts principal=outstanding --out checks/loan_principal`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			env, err := p.start()
			if err != nil {
				return err
			}
			began := time.Now()
			summary, err := compare.Run(command.Context(), env, options)
			if p.endProgress(); summary == nil {
				return err
			}
			env.Log.Info().Str("name", summary.Table).Stringer("date", summary.Date).Int64("keys", summary.Keys).
				Str("verdict", summary.Verdict).Str("took", time.Since(began).Round(time.Millisecond).String()).Msg("compared")
			return errors.Join(err, summary.Print(command.OutOrStdout()))
		},
	}
	options.Bind(command.Flags())
	return command
}
