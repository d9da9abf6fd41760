package night

import (
	"slices"

	"github.com/spf13/pflag"

	"dayclose/jobs"
)

// ApplyTable fills in a command's flags of fuse from a YAML file. --table is taken as the name of
// a table in the file, and then given that table's own setting. Other flags that were set win.
func ApplyTable(path string, flags *pflag.FlagSet) error {
	config, err := Load(path)
	if err != nil {
		return err
	}
	t, name := config.Tables[0], flags.Lookup("table")
	if name.Changed {
		t, err = config.Table("--table", name.Value.String())
	} else if len(config.Tables) > 1 {
		err = jobs.Required("--table", t.Name)
	}
	if err != nil {
		return err
	}
	options, mask := t.Fuse, flags.Lookup("mask")
	options.Mask = slices.Concat(options.Mask, mask.Value.(pflag.SliceValue).GetSlice()) // what the file hides stays hidden
	settings := options.Settings()
	settings["table"], name.Changed, mask.Changed = options.Table, false, false
	if err := settings.Apply(flags); err != nil {
		return err
	}
	return config.Shared.Apply(flags)
}
