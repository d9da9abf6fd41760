package reports_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"dayclose/internal/sim"
	"dayclose/internal/table"
	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/reconcile"
	"dayclose/reports"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, o fuse.Options) *reports.Summary {
	t.Helper()
	env, err := (&jobs.Resources{Workers: 2}).NewEnv(zerolog.Nop())
	check(t, err)
	o.Date, o.Zone, o.Out = "2019-07-31", "Asia/Shanghai", t.TempDir()
	summary, err := fuse.Run(t.Context(), env, o)
	check(t, err)
	return summary
}

func demo() fuse.Options {
	const folder = "../testdata/demo/"
	o := jobs.Defaults[fuse.Options]()
	o.Schema, o.Paths = folder+"loan.sql", [2][]string{{folder + "ods/loan"}, {folder + "binlog/loan"}}
	return o
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(text)
}

func TestCSVKeepsTextAsText(t *testing.T) {
	schema := table.Schema{{Name: "text"}}
	for text, want := range map[string]string{
		"plain": "plain", "渠道": "渠道", "-12.50": "-12.50", "": `""`, `a,"b"`: `"a,""b"""`, "a;=1": `"a;=1"`, "two\nlines": "\"two\nlines\"",
		"=1+1": `"'=1+1"`, "+1": `"'+1"`, "-1+1": `"'-1+1"`, "@SUM(A1)": `"'@SUM(A1)"`, " \t=1": "\"' \t=1\"",
	} {
		if got := string(reports.AppendCSV(nil, schema, table.Row{}.AppendString(text))); got != want+"\n" {
			t.Errorf("%q is written as %q, want %q", text, got, want)
		}
	}
}

func TestShellCommandSurvivesBash(t *testing.T) {
	words := []string{"", "plain", "~", "=a", "a b", "it's", `"$HOME" \ ` + "`echo`", "*", "{a,b}", "#", "!!", "a\nb'\\", "\xff1", "渠道", "\u202e"}
	command := reports.ShellCommand(words...)
	printed, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+command).Output()
	check(t, err)
	if string(printed) != strings.Join(words, "\x00")+"\x00" || reports.Printable(command) != command {
		t.Errorf("%s gives %q", command, printed)
	}
}

func TestGrouped(t *testing.T) {
	for _, want := range []string{"0", "-999.12345", "1,000", "-100,000.00", "12,345,678,901,234,567,890.5"} {
		n, err := table.ParseNumber([]byte(strings.ReplaceAll(want, ",", "")))
		if got := reports.Grouped(&n); err != nil || got != want {
			t.Errorf("%s is spelled %s (%v)", want, got, err)
		}
	}
}

func TestPageOfTheDemo(t *testing.T) {
	o := demo()
	o.MaxFindings, o.Accept = "1", "checked with <b>finance</b>"
	page := read(t, run(t, o).Output, reports.PageFile)
	for _, next := range []string{
		"default-src &#39;none&#39;", "Needs attention", "5 of 62 keys may be wrong.", "32,180.00 in outstanding", "checked with &lt;b&gt;finance",
		"Where the rows came from", reconcile.OfflineMissing.Advice(), "-27,820.00", "14:00 to 15:00: 3 keys", "14:04, 1 key",
		"Every finding is shown (19)", "--date 2019-07-31 -- 1006", "137 read = 60 kept",
	} {
		var found bool
		if _, page, found = strings.Cut(page, next); !found {
			t.Fatalf("the page lacks %q, or has it too early", next)
		}
	}
}

func TestWhatWasNotCheckedDoesNotLookClean(t *testing.T) {
	o := demo()
	o.Paths[0], o.Paths[1] = []string{"none"}, []string{"../testdata/demo/binlog/loan/dt=20190801/loan.json"}
	o.Lookahead = 0
	summary := run(t, o)
	var terminal strings.Builder
	check(t, summary.Print(&terminal))
	for _, report := range []string{terminal.String(), read(t, summary.Output, reports.PageFile)} {
		if !strings.Contains(report, "but not everything could be checked") || !strings.Contains(report, "only one was given") || strings.Contains(report, `"verdict clean"`) {
			t.Errorf("the report looks clean:\n%s", report)
		}
	}
}

// Each of the values is in some report of the demo, and in none once its column is masked.
func TestMaskLeaksThroughNoReport(t *testing.T) {
	secrets := map[string][]string{
		"id":          {"1006", "1010"},
		"outstanding": {"12500", "880.00", "32180", "944190", "=2000"}, // of findings, of totals and of a lost version
		"update_time": {"23:58:30", "14:04:30", "14:09:05"},            // the last is a commit time, which gives it away
	}
	everything := func(mask ...string) string {
		o := demo()
		o.Mask, o.MaxDifference, o.Accept = mask, []string{"1"}, "a test"
		summary := run(t, o)
		var all strings.Builder
		check(t, summary.Print(&all))
		files, err := filepath.Glob(filepath.Join(summary.Output, "*.*"))
		check(t, err)
		for _, file := range files {
			all.WriteString(read(t, file))
		}
		rows, err := sim.ReadParquet(strings.Replace(summary.Output, reports.ReportsFolder, reports.DiscrepanciesFolder, 1))
		check(t, err)
		fmt.Fprint(&all, rows)
		// Paths and the files' own times can hold any digits.
		lines := slices.DeleteFunc(strings.Split(all.String(), "\n"), func(line string) bool { return strings.Contains(line, `"modified"`) })
		return strings.NewReplacer(filepath.Dir(filepath.Dir(summary.Output)), "", ",", "").Replace(strings.Join(lines, "\n"))
	}
	open := everything()
	for column, values := range secrets {
		masked := everything(column)
		for _, value := range values {
			if !strings.Contains(open, value) || strings.Contains(masked, value) {
				t.Errorf("%s of %s: shown %t without --mask, and %t with it", value, column, strings.Contains(open, value), strings.Contains(masked, value))
			}
		}
	}
}

// So many lines wait on disk, and the few suspect ones still come first.
func TestCSVHasEveryFindingSuspectFirst(t *testing.T) {
	const keys = 90_000
	o, sides := jobs.Defaults[fuse.Options](), [2][]byte{[]byte("id,amount,update_time\n"), []byte("id,amount,update_time\n")}
	for key := range keys {
		if sides[1] = fmt.Appendf(sides[1], "%d,1,2019-07-31 10:00:00\n", key); key%30_000 == 0 {
			sides[0] = fmt.Appendf(sides[0], "%d,2,2019-07-31 10:00:00\n", key)
		}
	}
	for i, text := range sides {
		o.Paths[i] = []string{filepath.Join(t.TempDir(), "rows.csv")}
		check(t, os.WriteFile(o.Paths[i][0], text, 0o600))
	}
	lines, err := csv.NewReader(strings.NewReader(read(t, run(t, o).Output, reports.CSVFile))).ReadAll()
	check(t, err)
	seen := map[string]bool{}
	for i, line := range lines[1:] {
		if seen[line[0]] = true; (line[2] == "suspect") != (i < 3) {
			t.Fatalf("line %d is %q", i+2, line)
		}
	}
	if len(seen) != keys || len(lines) != keys+1 || lines[0][0] != "\ufeffrow_key" {
		t.Errorf("%d keys in %d lines under %q", len(seen), len(lines), lines[0])
	}
}

func TestDocsNameEveryFieldOfTheSummary(t *testing.T) {
	o := demo()
	o.MaxFindings, o.Accept = "1", "a test"
	var summary map[string]any
	check(t, json.Unmarshal([]byte(read(t, run(t, o).Output, reports.SummaryFile)), &summary))
	docs := read(t, "../docs/reports.md")
	var walk func(name string, value any)
	walk = func(name string, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(name, item)
			}
		case map[string]any:
			for field, inner := range value {
				if name != "settings" && !strings.Contains(name, "_by_") && !strings.Contains(docs, "`"+field+"`") {
					t.Errorf("docs/reports.md lacks %s of %s", field, name)
				}
				walk(field, inner)
			}
		}
	}
	walk("the summary", summary)
}
