package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"dayclose/jobs/night"
)

func newRun(p *process) *cobra.Command {
	var options night.Options
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Fuse, zip and compare many tables and days, from one YAML file",
		Long: `Run closes each table of a YAML file, whose keys are the flags' names, and writes one page for the
night. A table that fails does not stop the others. A rerun skips what is finished and unchanged.
Relative paths start from the file's folder.

  defaults:
    tz: Asia/Shanghai
    schema: "schemas/{table}.sql"
    offline: "ods/{table}"
    realtime: binlog
    out: "warehouse/{table}"
  tables:
    loan:
      zipper: warehouse/loan/zipper
    repayment:
      max-findings: 0.1%`,
		Example: `  dayclose run tables.yaml --date 2019-07-31
  dayclose run tables.yaml --from 2019-07-01 --to 2019-07-31 --only loan`,
		Args: cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		},
		RunE: func(command *cobra.Command, args []string) error {
			config, err := night.Load(args[0])
			if err != nil {
				return err
			}
			if err := config.Shared.Apply(command.Flags()); err != nil {
				return err
			}
			env, err := p.start()
			if err != nil {
				return err
			}
			nights, err := night.Run(command.Context(), env, config, options)
			p.endProgress()
			for i, report := range nights {
				if i > 0 {
					fmt.Fprintln(command.OutOrStdout())
				}
				err = errors.Join(err, report.Print(command.OutOrStdout()))
			}
			return err
		},
	}
	options.Bind(command.Flags())
	return command
}
