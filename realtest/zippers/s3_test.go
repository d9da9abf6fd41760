//go:build real

package zippers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"dayclose/internal/publish"
	"dayclose/internal/store/storetest"
	"dayclose/jobs"
	"dayclose/jobs/asof"
	"dayclose/jobs/zip"
	"dayclose/realtest/servers"
)

// On S3 a restatement is killed at one step after another, and then meets a second run.
func TestAZipperOnS3IsOldOrNew(t *testing.T) {
	table, dir := servers.StartS3(t).URL+"/zipper", t.TempDir()
	newEnv := func(faults *storetest.Faults) *jobs.Env {
		env, err := (&jobs.Resources{Memory: "64MiB"}).NewEnv(zerolog.Nop())
		check(t, err)
		env.Resolver.Wrap = faults.Wrap
		return env
	}
	rows := func(amount int) string { return fmt.Sprintf("id,amount\n1,%d\n", amount) }
	apply := func(faults *storetest.Faults, day string, amount int) error {
		options := jobs.Defaults[zip.Options]()
		options.Date, options.Zipper, options.Increment = day, table, filepath.Join(dir, fmt.Sprint(amount, ".csv"))
		check(t, os.WriteFile(options.Increment, []byte(rows(amount)), 0o666))
		_, err := zip.Run(t.Context(), newEnv(faults), options)
		return err
	}
	read := func(day string) string {
		var out strings.Builder
		options := jobs.Defaults[asof.Options]()
		options.Date, options.Zipper = day, table
		_, err := asof.Run(t.Context(), newEnv(&storetest.Faults{}), options, &out)
		check(t, err)
		return out.String()
	}
	check(t, apply(&storetest.Faults{}, days[0], -1))
	check(t, apply(&storetest.Faults{}, days[1], 0))

	const stride = 3 // the unit tests fail every operation, on local disk
	for amount := 1; ; amount++ {
		faults := &storetest.Faults{Mode: storetest.Crash, At: amount * stride}
		if err := apply(faults, days[1], amount); !faults.Reached() {
			check(t, err)
			break
		}
		if got := read(days[1]); got != rows(amount-1) && got != rows(amount) || read(days[0]) != rows(-1) {
			t.Fatalf("after operation %d the table reads %q", faults.At, got)
		}
		if check(t, apply(&storetest.Faults{}, days[1], amount)); read(days[1]) != rows(amount) {
			t.Fatalf("after operation %d a rerun left %q", faults.At, read(days[1]))
		}
	}

	second := &storetest.Faults{At: 30, Pause: func() { check(t, apply(&storetest.Faults{}, days[2], 2000)) }}
	if err := apply(second, days[2], 1000); !errors.Is(err, publish.ErrLost) || read(days[2]) != rows(2000) {
		t.Errorf("the overtaken run gave %v, and the table reads %q", err, read(days[2]))
	}
}
