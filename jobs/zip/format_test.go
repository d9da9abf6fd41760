package zip_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"dayclose/jobs/history"
	"dayclose/jobs/zip"
)

// The tables under testdata were written by earlier releases, and are never written again.
func TestEachFormatVersionStillWorks(t *testing.T) {
	const header = "id,amount,update_time,note\n"
	const third = "3,300.00,2019-07-03 10:00:00,\"渠道\nC:\\\\\"\n"
	for version := 1; version <= history.FormatVersion; version++ {
		for _, format := range []string{"parquet", "text"} {
			d := newDesk(t)
			d.check(os.CopyFS(d.dir, os.DirFS(fmt.Sprintf("../../testdata/zipper-v%d", version))))
			expect := func(day, rows string) {
				t.Helper()
				if got := d.asOf("--date %s --zipper ./%s", day, format); got != rows+header {
					t.Errorf("format %d in %s, as of %s:\n%s", version, format, day, got)
				}
			}
			expect("20190619", "1,100.00,2019-06-01 10:00:00,\n")
			expect("20190701", "1,80.00,2019-06-20 10:00:00,\n2,200.00,2019-07-01 10:00:00,\n")
			expect("20190703", "1,60.00,2019-07-02 10:00:00,\n"+third)

			// The last day's increment has moved, but is known by its fingerprint and read with its recorded flags.
			d.write("increments/dt=20190702/rows.csv", "id,amount,update_time,gone\n1,80.00,2019-06-20 10:00:00,1\n")
			if got := d.zip("--date 20190702 --increment ./increments --zipper ./%s", format); got.Action != zip.Restated || len(got.Revised) > 0 {
				t.Errorf("format %d in %s: got %+v", version, format, got)
			}
			expect("20190703", "2,200.00,2019-07-01 10:00:00,\n"+third)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	d := newDesk(t)
	d.check(os.CopyFS(d.dir, os.DirFS("../../testdata/zipper-v1")))
	const manifest = "parquet/_dayclose/zipper/manifest-0000000002.json"
	content, err := os.ReadFile(d.path(manifest))
	d.check(err)
	d.write(manifest, regexp.MustCompile(`"version": ?1`).ReplaceAllString(string(content), `"version": 999`))
	if _, err := d.tryZip("--check --zipper ./parquet"); err == nil || !strings.Contains(err.Error(), "use a newer release") {
		t.Errorf("got %v", err)
	}
}
