//go:build real

package pages

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rs/zerolog"

	"dayclose/jobs"
	"dayclose/jobs/fuse"
	"dayclose/reports"
)

const (
	keys        = "#findings summary"
	differences = "#findings td:nth-child(6)"
)

// A conflict is a key whose two sides have one change time and different values.
type conflict struct{ key, offline, realtime string }

// fuseConflicts returns the page of a day with those in a column, and its --out.
func fuseConflicts(t *testing.T, column string, conflicts []conflict, adjust func(*fuse.Options)) (page, out string) {
	t.Helper()
	dir, o := t.TempDir(), jobs.Defaults[fuse.Options]()
	o.Date, o.Out, o.Amounts = "2019-07-31", filepath.Join(dir, "it's $HOME"), []string{column}
	for side := range o.Paths {
		var lines []byte
		for _, c := range conflicts {
			line, err := json.Marshal(map[string]string{"id": c.key, column: []string{c.offline, c.realtime}[side], "update_time": "2019-07-31 10:00:00"})
			check(t, err)
			lines = append(append(lines, line...), '\n')
		}
		o.Paths[side] = []string{filepath.Join(dir, fmt.Sprint(side, ".json"))}
		check(t, os.WriteFile(o.Paths[side][0], lines, 0o600))
	}
	adjust(&o)
	env, err := (&jobs.Resources{}).NewEnv(zerolog.Nop())
	check(t, err)
	summary, err := fuse.Run(t.Context(), env, o)
	check(t, err)
	return filepath.Join(summary.Output, reports.PageFile), o.Out
}

func want(t *testing.T, what string, got []string, wanted ...string) {
	t.Helper()
	if !slices.Equal(got, wanted) {
		t.Errorf("%s: got %q, want %q", what, got, wanted)
	}
}

func TestReport(t *testing.T) {
	b := newTab(t)
	plain, _ := fuseConflicts(t, "amount", []conflict{
		{"9", "1200.50", "0"}, {"10", "0", "30"}, {"100", "7.25", "7"},
		{"11", "90071992547409931.01", "0"}, {"12", "90071992547409931.02", "0"}, // one number, as floats
	}, func(*fuse.Options) {})
	for name, test := range map[string]func(*testing.T, *tab, string){
		"sorts": sorts, "filters": filters, "fits a phone": fitsAPhone, "prints": prints, "needs no script": needsNoScript,
		"keeps hostile text as text": keepsHostileText, "masks": masks, "stays small": staysSmall,
	} {
		t.Run(name, func(t *testing.T) {
			b.t = t
			test(t, b, plain)
			b.requireQuiet()
		})
	}
}

func sorts(t *testing.T, b *tab, page string) {
	t.Helper()
	b.open(page)
	b.click("#findings th:nth-child(1) button")
	want(t, "by key", b.texts(keys), "9", "10", "11", "12", "100")
	b.click("#findings th:nth-child(6) button")
	want(t, "by difference", b.texts(differences), "-30", "0.25", "1,200.50", "90,071,992,547,409,931.01", "90,071,992,547,409,931.02")
	b.click("#findings th:nth-child(6) button")
	want(t, "by difference, downwards", b.texts(keys), "12", "11", "9", "100", "10")
}

func filters(t *testing.T, b *tab, page string) {
	t.Helper()
	b.open(page)
	b.do(chromedp.SendKeys(chromedp.CSS(".filters input"), "CONFLICT 1200.5"))
	want(t, "by words", b.texts(keys), "9")
	want(t, "the count", b.texts(".filters output"), "1 of 5 rows match")
	b.do(chromedp.SendKeys(chromedp.CSS(".filters select"), kb.ArrowDown))
	want(t, "suspect ones", b.texts(keys), "9")
	b.do(chromedp.SendKeys(chromedp.CSS(".filters select"), kb.ArrowDown))
	want(t, "repaired ones", b.texts(keys))
}

func fitsAPhone(t *testing.T, b *tab, page string) {
	t.Helper()
	b.do(chromedp.EmulateViewport(360, 700))
	defer b.do(chromedp.EmulateViewport(1240, 900))
	b.open(page)
	want(t, "what scrolls sideways", evaluate[[]string](b,
		`[...document.querySelectorAll("html, .scroll")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText.slice(0, 40))`))
}

func prints(t *testing.T, b *tab, page string) {
	t.Helper()
	b.open(page)
	emulate := func(media string) {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media})
		check(t, err)
	}
	emulate("print")
	defer emulate("")
	want(t, "controls", b.texts("input, select, td button"))
	if got := b.texts(keys); len(got) != 5 {
		t.Errorf("keys in print: %q", got)
	}
}

func needsNoScript(t *testing.T, b *tab, page string) {
	t.Helper()
	disable := func(value bool) {
		_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: value})
		check(t, err)
	}
	disable(true)
	b.open(page)
	disable(false) // for the test's own questions
	want(t, "the verdict", b.texts("#verdict h2"), "5 of 5 keys may be wrong.")
	want(t, "keys, largest first", b.texts(keys), "11", "12", "9", "10", "100")
	want(t, "controls that would do nothing", b.texts("input, select, button"))
	b.click(keys)
	if got := b.texts(".command"); len(got) != 1 || !strings.HasSuffix(got[0], "--date 2019-07-31 -- 11") {
		t.Errorf("the opened key shows %q", got)
	}
}

func keepsHostileText(t *testing.T, b *tab, _ string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the page requested %s", r.URL) }))
	defer server.Close()
	hostile := []string{
		`</script><script>document.title="taken"</script>`, `"><img src="` + server.URL + `/x" onerror="document.title='taken'">`,
		"$(echo a) `echo b`; echo c", `it's "a" \ !! *`, "--help", "two\nlines\r\ttab", "\u202eright to left", " 渠道  还款 ", "{{.Table}}&amp;",
	}
	var conflicts []conflict
	for _, text := range hostile {
		conflicts = append(conflicts, conflict{text, text, "plain"})
	}
	page, out := fuseConflicts(t, "<b>note", conflicts, func(o *fuse.Options) { o.Table = "</title><img/src=x>" })
	b.open(page)
	want(t, "elements from the data", evaluate[[]string](b, `[...document.querySelectorAll("main script, img, td b, th b")].map(e => e.outerHTML)`))
	want(t, "the title", []string{evaluate[string](b, "document.title")}, "</title><img/src=x> 2019-07-31: Needs attention")
	if values := b.texts("#findings td:nth-child(4)"); !slices.Contains(values, hostile[0]) || !slices.Contains(values, hostile[1]) {
		t.Errorf("the values are shown as %q", values)
	}
	var copied []string
	for i := range hostile {
		button := fmt.Sprintf("#findings tr:nth-child(%d) button[data-copy]", i+1)
		b.click(button)
		_, err := chromedp.Run(b.ctx, chromedp.Poll[bool](fmt.Sprintf("document.querySelector(%q).textContent == 'Copied'", button)))
		check(t, err)
		command := evaluate[string](b, "navigator.clipboard.readText()")
		printed, err := exec.CommandContext(t.Context(), "bash", "-c", `dayclose() { printf '%s\0' "$@"; }; `+command).Output()
		check(t, err)
		words := strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00")
		want(t, command, words[:len(words)-1], "explain", "--out", out, "--date", "2019-07-31", "--")
		copied = append(copied, words[len(words)-1])
	}
	want(t, "the keys that a shell passes on", slices.Sorted(slices.Values(copied)), slices.Sorted(slices.Values(hostile))...)

	// Had any text become markup, the policy would still have stopped it.
	b.requireQuiet()
	blocked := evaluate[string](b, fmt.Sprintf(`new Promise(done => {
		addEventListener("securitypolicyviolation", e => done(e.effectiveDirective));
		document.body.insertAdjacentHTML("beforeend", '<img src="%s/y">');
	})`, server.URL))
	want(t, "the directive that blocks an image", []string{blocked}, "img-src")
	b.open(page)
}

func masks(t *testing.T, b *tab, _ string) {
	t.Helper()
	page, _ := fuseConflicts(t, "salary", []conflict{{"13800138000", "86421", "0"}}, func(o *fuse.Options) { o.Mask = []string{"id", "salary"} })
	b.open(page)
	want(t, "the finding", b.texts("#findings td")[:6], "***", "conflict", "salary", "***", "***", "***")
	source := strings.ReplaceAll(evaluate[string](b, "document.documentElement.outerHTML"), ",", "")
	if strings.Contains(source, "13800138000") || strings.Contains(source, "86421") || len(b.texts("td button")) > 0 {
		t.Error("the page holds a masked value, or a command for a masked key")
	}
}

func staysSmall(t *testing.T, b *tab, _ string) {
	t.Helper()
	var conflicts []conflict
	for i := range 20_000 {
		conflicts = append(conflicts, conflict{fmt.Sprint(i), fmt.Sprint(i + 1), "0"})
	}
	page, _ := fuseConflicts(t, "amount", conflicts, func(*fuse.Options) {})
	b.open(page)
	shown, note := b.texts(differences), b.texts("#largest > .note")[0]
	if len(shown) != 300 || shown[0] != "20,000" || shown[299] != "19,701" || !strings.Contains(note, "largest 300 of 20,000 findings") {
		t.Errorf("%d rows from %s, under %q", len(shown), shown[0], note)
	}
	if info, err := os.Stat(page); err != nil || info.Size() > 300<<10 {
		t.Errorf("the page is %v, %v", info, err)
	}
}
