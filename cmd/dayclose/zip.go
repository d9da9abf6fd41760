package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"dayclose/jobs/zip"
)

func newZip(p *process) *cobra.Command {
	var options zip.Options
	command := &cobra.Command{
		Use:   "zip",
		Short: "Apply a day's increment to a zipper table",
		Long: `Zip keeps a table's history as versions with a start and an end (SCD type 2). Running a day
again changes nothing; running it with a corrected increment restates history from that day on.
A failed run leaves the table as it was.

The table records the flags from --key to --date-format, so only the first run needs them.`,
		Example: `  dayclose zip --date 2019-07-31 --increment warehouse/loan/fused --zipper warehouse/loan/zipper
  dayclose zip --adopt dw/user_his --date 2019-01-01 --schema user_his.sql --key userid \
      --intervals closed --start-column starttime --end-column endtime --zipper warehouse/user/zipper
  dayclose zip --check --zipper warehouse/loan/zipper`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			env, err := p.start()
			if err != nil {
				return err
			}
			began := time.Now()
			result, err := zip.Run(command.Context(), env, options)
			if p.endProgress(); result == nil {
				return err
			}
			env.Log.Info().Str("zipper", result.Zipper).Int64("held", result.Held).Int64("restated", result.Restated).
				Str("took", time.Since(began).Round(time.Millisecond).String()).Msg(string(result.Action))
			return errors.Join(err, result.Print(command.OutOrStdout()))
		},
	}
	options.Bind(command.Flags())
	return command
}
