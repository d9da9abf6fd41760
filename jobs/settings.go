package jobs

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/sources"
)

// Settings are flags' values by name: a string, or a list of strings for a flag that repeats.
type Settings map[string]any

// SettingsOf lists the options that differ from their defaults.
func SettingsOf[T any, P interface {
	*T
	Bind(*pflag.FlagSet)
}](options T) Settings {
	var bound T
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	P(&bound).Bind(flags)
	bound = options // the flags point into it
	settings := Settings{}
	flags.VisitAll(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			if values := list.GetSlice(); len(values) > 0 {
				settings[flag.Name] = slices.Clone(values)
			}
		} else if value := flag.Value.String(); value != flag.DefValue {
			settings[flag.Name] = value
		}
	})
	return settings
}

// Apply sets the flags that the command line has not set. Names that flags lacks are passed over.
func (s Settings) Apply(flags *pflag.FlagSet) error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		flag := flags.Lookup(name)
		if flag == nil || flag.Changed {
			continue
		}
		var values []string
		switch value := s[name].(type) {
		case []string:
			values = value
		case []any: // as JSON gives it back
			for _, item := range value {
				values = append(values, fmt.Sprint(item))
			}
		default:
			if err := flags.Set(name, fmt.Sprint(value)); err != nil {
				return err
			}
			continue
		}
		list, ok := flag.Value.(pflag.SliceValue)
		if !ok {
			return fmt.Errorf("%s takes one value, not a list", name)
		}
		if err := list.Replace(values); err != nil {
			return err
		}
		flag.Changed = true
	}
	return nil
}

// Absolute makes a local path mean the same from any working folder. Anything else stays as it is.
func Absolute(path string) string {
	if path == "" || path == sources.None || strings.Contains(path, "://") {
		return path
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// AbsoluteAll is Absolute for each path.
func AbsoluteAll(paths []string) (absolute []string) {
	for _, path := range paths {
		absolute = append(absolute, Absolute(path))
	}
	return absolute
}
