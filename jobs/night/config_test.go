package night_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"dayclose/internal/usage"
	"dayclose/jobs"
	"dayclose/jobs/night"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, dir, text string) (*night.Config, error) {
	t.Helper()
	path := filepath.Join(dir, "tables.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return night.Load(path)
}

const everyForm = "\ufeff" + `
defaults:
  offline: ods/{table}
  realtime: [none]
  out: s3://lake/dw/{table}/close
  schema: /schemas/{table}.sql
  zipper: zippers/{table}
  tz: +08:00
  key: [a, b]
  memory: 2GiB
tables:
  008: &usual
    tolerance: [0.10, interest=1.50]
    table: 20190731
    null: [null, "", ~]
    delimiter: '\001'
    full: yes
    header: no
    intervals: closed
    compare:
      sums: {left: a, right: b, on: x=y, amounts: [z]}
  second:
    <<: *usual
    table: "{table}"
    tolerance: 0.10,1.0
    key:
    zipper: none
    compare:
`

func TestLoad_KeepsSpellingsAndResolvesPaths(t *testing.T) {
	dir := t.TempDir()
	config, err := load(t, dir, strings.ReplaceAll(everyForm, "\n", "\r\n"))
	must(t, err)
	first, second := config.Tables[0], config.Tables[1]
	want := jobs.Settings{
		"offline": []string{dir + "/ods/008"}, "realtime": []string{"none"}, "out": "s3://lake/dw/008/close", "schema": "/schemas/008.sql",
		"tz": "+08:00", "key": []string{"a", "b"}, "tolerance": []string{"0.10", "interest=1.50"}, "table": "20190731",
		"null": []string{"null", "", "~"}, "delimiter": `\001`, "full": "true", "header": "no",
	}
	for name, pair := range map[string][2]any{
		"fuse":   {first.Fuse.Settings(), want},
		"shared": {config.Shared, jobs.Settings{"memory": "2GiB", "report": "s3://lake/dw/_night"}},
		"zip": {jobs.SettingsOf(*first.Zip), jobs.Settings{
			"zipper": dir + "/zippers/008", "increment": "s3://lake/dw/008/close/fused", "intervals": "closed", "tz": "+08:00",
		}},
		"compare": {first.Comparisons[0].Settings(), jobs.Settings{
			"left": []string{dir + "/a"}, "right": []string{dir + "/b"}, "on": []string{"x=y"}, "amounts": []string{"z"},
			"tz": "+08:00", "name": "sums", "out": "s3://lake/dw/008/close/compare/sums",
		}},
		"merged": {
			[]any{second.Fuse.Table, second.Fuse.Tolerance, second.Fuse.Full, len(second.Fuse.Roles.Key), second.Zip == nil, len(second.Comparisons)},
			[]any{"second", []string{"0.10", "1.0"}, true, 0, true, 0},
		},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s:\n got %v\nwant %v", name, pair[0], pair[1])
		}
	}
}

var mistakes = map[string]string{
	"":                                    "no table is listed",
	"tabels:\n  a:":                       `line 1: unknown key "tabels"; did you mean "tables"?`,
	"tz: UTC":                             "line 1: tz belongs under defaults",
	"tables: [a, b]":                      "line 1: tables must be a mapping",
	"tables:\n  a:\n    updated_at: x":    `line 3: unknown key "updated_at"; did you mean "updated-at"?`,
	"defaults:\n  --zipper: x":            `did you mean "zipper"?`,
	"defaults:\n  date: 20190731":         "line 2: date cannot be set in the file",
	"tables:\n  a: {memory: 1GiB}":        "line 2: memory is shared by all tables",
	"tables:\n  a:\n  a:":                 "line 3: a is given twice; it is on line 2 too",
	"tables:\n  a:":                       "line 2: a has no out",
	"tables:\n  ../a: {out: x}":           "cannot be a name",
	"tables:\n  a: {out: [x, y]}":         "out takes one value",
	"tables:\n  a:\n    table: {table}":   "line 3: table takes a value, not a mapping; put a value that starts with { in quotes",
	"tables:\n  a:\n    out: {table}/x":   "in quotes",
	"tables:\n  a: {lookahead: 3}":        `line 2: invalid argument "3" for "--lookahead"`,
	"tables:\n  a: &a {<<: *a}":           "into itself",
	"tables:\n  a:\n---\ntables:\n  b:":   "second document",
	`tables: {a: {delimiter: "\001"}}`:    "use single quotes",
	"tables: {a: {out: x}, b: {out: x/}}": "a and b both write",

	"tables: {a: {out: x, compare: {c: {ammounts: y}}}}": `did you mean "amounts"?`,
}

func TestLoad_NamesEachMistake(t *testing.T) {
	dir := t.TempDir()
	for text, want := range mistakes {
		if _, err := load(t, dir, text); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(everyForm)
	for text := range mistakes {
		f.Add(text)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if config, err := load(t, dir, text); err == nil && len(config.Tables) == 0 || err != nil && !usage.Is(err) {
			t.Errorf("got %v, %v", config, err)
		}
	})
}
