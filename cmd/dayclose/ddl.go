package main

import (
	"github.com/spf13/cobra"

	"dayclose/jobs/hive"
)

func newDDL(p *process) *cobra.Command {
	var options hive.Options
	command := &cobra.Command{
		Use:   "ddl FOLDER...",
		Short: "Hive DDL and ADD PARTITION statements for what dayclose wrote",
		Long: `Ddl prints the statements that declare the fused, discrepancy, zipper and snapshot tables in or
below each folder, with their partitions. Hive and Spark can run them again every night.`,
		Example: `  dayclose ddl warehouse/loan --database dw
  dayclose ddl warehouse --date 2019-07-31 > tonight.sql`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, folders []string) error {
			env, err := p.start()
			if err != nil {
				return err
			}
			return hive.Run(command.Context(), env, options, folders, command.OutOrStdout())
		},
	}
	options.Bind(command.Flags())
	return command
}
