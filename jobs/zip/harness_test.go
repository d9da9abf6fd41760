package zip_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"dayclose/internal/bucket"
	"dayclose/internal/sim"
	"dayclose/internal/store"
	"dayclose/jobs"
	"dayclose/jobs/asof"
	"dayclose/jobs/fuse"
	"dayclose/jobs/zip"
)

// A desk runs commands in a folder of its own. In their arguments, ./ stands for that folder.
type desk struct {
	*testing.T
	dir string
	env *jobs.Env
}

func newDesk(t *testing.T) *desk {
	return &desk{t, t.TempDir(), &jobs.Env{Resolver: &store.Resolver{}, Budget: bucket.NewBudget(256<<20, 2, t.TempDir()), Log: zerolog.Nop()}}
}

// through returns the same desk, with its storage wrapped.
func (d *desk) through(wrap func(store.Backend) store.Backend) *desk {
	env := *d.env
	env.Resolver = &store.Resolver{Wrap: wrap}
	return &desk{d.T, d.dir, &env}
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) write(name, content string) {
	d.check(os.MkdirAll(filepath.Dir(d.path(name)), 0o777))
	d.check(os.WriteFile(d.path(name), []byte(content), 0o666))
}

func (d *desk) parse(bind func(*pflag.FlagSet), format string, args ...any) []string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	bind(flags)
	words := strings.Fields(fmt.Sprintf(format, args...))
	for i, word := range words {
		if name, ok := strings.CutPrefix(word, "./"); ok {
			words[i] = d.path(name)
		}
	}
	d.check(flags.Parse(words))
	return flags.Args()
}

func (d *desk) tryFuse(format string, args ...any) error {
	var options fuse.Options
	d.parse(options.Bind, format, args...)
	_, err := fuse.Run(d.Context(), d.env, options)
	return err
}

func (d *desk) tryZip(format string, args ...any) (*zip.Result, error) {
	var options zip.Options
	d.parse(options.Bind, format, args...)
	return zip.Run(d.Context(), d.env, options)
}

func (d *desk) zip(format string, args ...any) *zip.Result {
	d.Helper()
	result, err := d.tryZip(format, args...)
	d.check(err)
	return result
}

// asOf returns the lines that the command prints, sorted.
func (d *desk) asOf(format string, args ...any) string {
	d.Helper()
	var options asof.Options
	var out bytes.Buffer
	options.Keys = d.parse(options.Bind, format, args...)
	_, err := asof.Run(d.Context(), d.env, options, &out)
	d.check(err)
	return strings.Join(slices.Sorted(strings.Lines(out.String())), "")
}

// versions lists every row of a Parquet zipper table with its partition, as another reader finds them.
func (d *desk) versions(name string) (lines []string) {
	d.Helper()
	dirs, err := filepath.Glob(d.path(name + "/end_dt=*"))
	d.check(err)
	for _, dir := range dirs {
		rows, err := sim.ReadParquet(dir)
		d.check(err)
		for _, row := range rows {
			lines = append(lines, fmt.Sprint(filepath.Base(dir), row))
		}
	}
	slices.Sort(lines)
	return lines
}

func (d *desk) files(pattern string) []string {
	names, err := filepath.Glob(d.path(pattern))
	d.check(err)
	return names
}
