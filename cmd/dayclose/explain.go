package main

import (
	"github.com/spf13/cobra"

	"dayclose/jobs/explain"
	"dayclose/jobs/night"
	"dayclose/reports"
)

func newExplain(p *process) *cobra.Command {
	var options explain.Options
	var config string
	command := &cobra.Command{
		Use:   "explain KEY...",
		Short: "Each version of a key on both sides, and why one won",
		Long: `Explain prints a timeline for each key, decided by the code that fuse uses. It takes the flags of
fuse, or only --out and --date of a finished run, or a table's settings from the file of run.
It writes nothing.

A composite key is a JSON array, or its values joined by commas. Put -- before a key that starts with -.`,
		Example: `  dayclose explain --out warehouse/loan --date 2019-07-31 1001
  dayclose explain --config tables.yaml --table loan --date 2019-07-31 1001`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, keys []string) error {
			if config != "" {
				if err := night.ApplyTable(config, command.Flags()); err != nil {
					return err
				}
			}
			env, err := p.start()
			if err != nil {
				return err
			}
			result, err := explain.Run(command.Context(), env, &options, command.Flags(), keys)
			if p.endProgress(); err != nil {
				return err
			}
			if options.JSON {
				return reports.WriteJSON(command.OutOrStdout(), result)
			}
			return result.Print(command.OutOrStdout())
		},
	}
	command.Flags().StringVar(&config, "config", "", "take the settings from this YAML `file` of run; --table names the table in it")
	options.Bind(command.Flags())
	return command
}
