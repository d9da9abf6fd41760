//go:build real

package pages

import (
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/rs/zerolog"

	"dayclose/internal/sim"
	"dayclose/jobs"
	"dayclose/jobs/night"
)

func TestNight(t *testing.T) {
	dir, world := t.TempDir(), sim.Play(sim.Config{Seed: 1, Rows: 40, Days: 5})
	config := "defaults: {tz: Asia/Shanghai, out: 'dw/{table}'}\ntables:\n"
	for name, lost := range map[string]float64{"whole": 0, "<i>lossy #1": 0.2} {
		paths, err := world.WriteInputs(t.TempDir(), sim.Inputs{Log: world.Capture(sim.Faults{Lost: lost})})
		check(t, err)
		config += fmt.Sprintf("  %q: {schema: %q, offline: %q, realtime: %q}\n", name, paths.Schema, paths.Offline, paths.Realtime)
	}
	check(t, os.WriteFile(dir+"/tables.yaml", []byte(config+"  missing: {offline: <script>, realtime: none}"), 0o600))
	tables, err := night.Load(dir + "/tables.yaml")
	check(t, err)
	env, err := new(jobs.Resources).NewEnv(zerolog.Nop())
	check(t, err)
	options := night.Options{From: world.Date(0), To: world.Date(4)}
	options.Report = dir + "/night"
	nights, _ := night.Run(t.Context(), env, tables, options) // one table fails
	page := nights[4].Page

	b := newTab(t)
	fitsAPhone(t, b, page)
	b.open(page)
	b.requireQuiet()
	want(t, "the tables", b.texts("#tables tbody th"), "missing", "<i>lossy #1", "whole")
	if width := evaluate[float64](b, `document.querySelectorAll("path.expected")[1].getBBox().width`); width != 19 {
		t.Errorf("the bars of five days are %v wide", width)
	}
	b.do(chromedp.SendKeys(chromedp.CSS(".filters input"), "lossy"))
	want(t, "the filtered tables", b.texts("#tables tbody th"), "<i>lossy #1")
	b.click("#tables tr:not([hidden]) th a")
	b.do(chromedp.WaitVisible(chromedp.CSS("#inputs")))
	want(t, "the linked report", b.texts("h1 span"), "Sunday 4 August 2019")
}
