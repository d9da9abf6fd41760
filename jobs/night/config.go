// Package night runs fuse, zip and compare for the tables of one YAML file, and reports on them together.
package night

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/compare"
	"dayclose/jobs/fuse"
	"dayclose/jobs/zip"
	"dayclose/sources"
)

// A Config is a YAML file that has been checked.
type Config struct {
	Path string
	// Shared holds the flags that are for the whole run, such as memory and report.
	Shared jobs.Settings
	Tables []*Table
}

// A Table is the steps of one table, without their date.
type Table struct {
	Name        string
	Fuse        fuse.Options
	Zip         *zip.Options // nil without a zipper
	Comparisons []compare.Options
}

const (
	compareKey = "compare"
	// reportFolder is hidden from Hive and Spark, since it lies among tables.
	reportFolder = "_night"
)

var (
	// pathKeys hold paths, which are relative to the file's folder.
	pathKeys = []string{"offline", "realtime", "out", "schema", "zipper", "left", "right", "left-schema", "right-schema", "temp-dir", "report", "spark-binary"}
	// runKeys are flags that say what to do this once, and so have no place in the file.
	runKeys = []string{"date", "from", "to", "increment", "adopt", "repair", "check", "accept", "print"}
	// inheritedKeys names the keys of a table that mean the same for fuse, zip and compare.
	inheritedKeys = append(keysOf(flagsOf(&jobs.Output{}, &jobs.Engine{})), "tz", "date-order")
)

type binder interface{ Bind(*pflag.FlagSet) }

func flagsOf(options ...binder) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, o := range options {
		own := pflag.NewFlagSet("", pflag.ContinueOnError)
		o.Bind(own)
		flags.AddFlagSet(own)
	}
	return flags
}

func keysOf(flags *pflag.FlagSet) (keys []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(runKeys, flag.Name) {
			keys = append(keys, flag.Name)
		}
	})
	return keys
}

// Load reads a YAML file. Whatever is wrong with it is a usage error.
func Load(path string) (*Config, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	c := &Config{Path: jobs.Absolute(path)}
	if err := c.parse(content); err != nil {
		return nil, usage.Errorf("%s, %w", path, err)
	}
	return c, nil
}

func (c *Config) parse(content []byte) error {
	file, err := parseYAML(content)
	if err != nil {
		return err
	}
	top, err := file.entries()
	if err != nil {
		return err
	}
	sharedFlags := flagsOf(&jobs.Resources{}, &reportOption{})
	sharedKeys, tableKeys := keysOf(sharedFlags), append(keysOf(flagsOf(&fuse.Options{}, &zip.Options{})), compareKey)
	var defaults, tables []entry
	for _, e := range top {
		switch {
		case e.key == "defaults":
			defaults, err = e.entriesAmong(slices.Concat(tableKeys, sharedKeys))
		case e.key == "tables":
			tables, err = e.entries()
		case slices.Contains(tableKeys, e.key) || slices.Contains(sharedKeys, e.key):
			err = e.errorf("%s belongs under defaults", e.key)
		default:
			err = e.unknown([]string{"defaults", "tables"})
		}
		if err != nil {
			return err
		}
	}
	if len(tables) == 0 {
		return file.errorf("no table is listed: give a key tables, with a line such as loan: {} for each")
	}
	if c.Shared, err = c.apply(defaults, "", sharedFlags); err != nil {
		return err
	}
	written := map[string]string{}
	for _, e := range tables {
		own, err := e.entriesAmong(slices.Concat(tableKeys, sharedKeys))
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(own, func(e entry) bool { return slices.Contains(sharedKeys, e.key) }); at >= 0 {
			return own[at].errorf("%s is shared by all tables, so it belongs under defaults", own[at].key)
		}
		t, err := c.parseTable(e, overlay(defaults, own))
		if err != nil {
			return err
		}
		for _, folder := range t.written() {
			if other, ok := written[folder]; ok {
				return e.errorf("%s and %s both write %s; give each a folder of its own, as with {table}", other, t.Name, folder)
			}
			written[folder] = t.Name
		}
		if c.Tables = append(c.Tables, t); c.Shared["report"] == nil {
			c.Shared["report"] = c.defaultReport(*find(overlay(defaults, own), "out"))
		}
	}
	return nil
}

// entriesAmong is entries, of which each key must be valid.
func (e entry) entriesAmong(valid []string) ([]entry, error) {
	entries, err := e.entries()
	for _, child := range entries {
		if slices.Contains(runKeys, child.key) {
			return nil, child.errorf("%s cannot be set in the file, which serves every night; see the flags of dayclose run", child.key)
		}
		if !slices.Contains(valid, child.key) {
			return nil, child.unknown(valid)
		}
	}
	return entries, err
}

func (e entry) checkName() error {
	if e.key == "" || e.key == "." || e.key == ".." || strings.ContainsAny(e.key, "/\\,") {
		return e.errorf("%q cannot be a name, since it becomes part of a path and of a list", e.key)
	}
	return nil
}

func (c *Config) parseTable(e entry, entries []entry) (*Table, error) {
	if err := e.checkName(); err != nil {
		return nil, err
	}
	t := &Table{Name: e.key}
	if _, err := c.apply(entries, t.Name, flagsOf(&t.Fuse)); err != nil {
		return nil, err
	}
	if t.Fuse.Out == "" {
		return nil, e.errorf(`%s has no out; give one under defaults, such as out: "warehouse/{table}"`, t.Name)
	}
	if err := c.parseZip(t, entries); err != nil {
		return nil, err
	}
	if comparisons := find(entries, compareKey); comparisons != nil {
		named, err := comparisons.entries()
		for i := 0; err == nil && i < len(named); i++ {
			err = c.parseComparison(t, named[i], entries)
		}
		return t, err
	}
	return t, nil
}

func (c *Config) parseComparison(t *Table, e entry, ofTable []entry) error {
	var options compare.Options
	flags := flagsOf(&options)
	own, err := e.entriesAmong(keysOf(flags))
	if err = cmp.Or(err, e.checkName()); err != nil {
		return err
	}
	inherited := slices.DeleteFunc(slices.Clone(ofTable), func(e entry) bool { return !slices.Contains(inheritedKeys, e.key) })
	if _, err := c.apply(overlay(inherited, own), t.Name, flags); err != nil {
		return err
	}
	options.Name, options.Out = cmp.Or(options.Name, e.key), cmp.Or(options.Out, below(t.Fuse.Out, compareKey+"/"+e.key))
	t.Comparisons = append(t.Comparisons, options)
	return nil
}

func below(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// written lists the folders that the table's steps publish in.
func (t *Table) written() []string {
	folders := []string{t.Fuse.Out}
	if t.Zip != nil {
		folders = append(folders, t.Zip.Zipper)
	}
	for _, comparison := range t.Comparisons {
		folders = append(folders, comparison.Out)
	}
	for i := range folders {
		folders[i] = strings.TrimSuffix(folders[i], "/")
	}
	return folders
}

// defaultReport is beside the tables' folders.
func (c *Config) defaultReport(out entry) string {
	above, _, _ := strings.Cut(strings.TrimSuffix(out.value.Value, "/"), "{table}")
	if above = above[:strings.LastIndexByte(above, '/')+1]; strings.HasSuffix(above, "://") { // nothing is above a bucket
		above = strings.ReplaceAll(below(out.value.Value, ""), "{table}", c.Tables[0].Name)
	}
	return c.resolve(above + reportFolder)
}

// resolve makes a path independent of the working folder, which under a scheduler is anybody's guess.
func (c *Config) resolve(path string) string {
	if path == "" || path == sources.None || strings.Contains(path, "://") || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}

// apply sets those of the entries that are among the flags, and returns them.
func (c *Config) apply(entries []entry, tableName string, flags *pflag.FlagSet) (jobs.Settings, error) {
	settings := jobs.Settings{}
	for _, e := range entries {
		flag := flags.Lookup(e.key)
		if flag == nil || isBlank(e.value) {
			continue
		}
		value, err := e.setting(flag, func(text string) string {
			if text = strings.ReplaceAll(text, "{table}", tableName); slices.Contains(pathKeys, e.key) {
				return c.resolve(text)
			}
			return text
		})
		if err != nil {
			return nil, err
		}
		one := jobs.Settings{e.key: value}
		if err := one.Apply(flags); err != nil {
			return nil, e.errorf("%v", err)
		}
		maps.Copy(settings, one)
	}
	return settings, nil
}

// Table finds a table by its name in the file.
func (c *Config) Table(flag, name string) (*Table, error) {
	var names []string
	for _, t := range c.Tables {
		if names = append(names, t.Name); t.Name == name {
			return t, nil
		}
	}
	return nil, usage.Errorf("%s %s: %s lists no such table; did you mean %q?", flag, name, c.Path, nearest(name, names))
}
