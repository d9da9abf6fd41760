package reports

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // the frame, the style sheet and the script
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
)

var (
	//go:embed html/frame.html
	frameHTML string
	//go:embed html/style.css
	styleSheet string
	//go:embed html/script.js
	pageScript string
)

// A Page is a template within the frame that all of dayclose's pages share: one file that
// loads nothing, and in which only the shared style sheet and script can take effect.
// Its body can therefore have no style attribute and no script of its own.
type Page struct {
	parsed func() *template.Template
}

// NewPage returns the page whose body is an html/template, which may call pageFunctions.
// It is parsed when first written, so that other commands do not pay for it.
func NewPage(body string) *Page {
	return &Page{sync.OnceValue(func() *template.Template {
		frame := template.Must(template.New("frame").Funcs(pageFunctions()).Parse(frameHTML))
		template.Must(frame.New("body").Parse(body))
		return frame
	})}
}

// Write writes the page, with data as its body's dot.
func (p *Page) Write(out io.Writer, title string, data any) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	err := p.parsed().Execute(buffered, map[string]any{
		"Title": Printable(title), "Data": data, "Policy": contentPolicy(),
		"Style": template.CSS(styleSheet), "Script": template.JS(pageScript),
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

var contentPolicy = sync.OnceValue(func() string {
	hash := func(text string) string {
		// A browser hashes what it has parsed, in which a checkout's CRLF has become LF.
		sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + hash(styleSheet) + "; script-src " + hash(pageScript)
})

func pageFunctions() template.FuncMap {
	return template.FuncMap{
		"text": Printable, "comma": humanize.Comma, "count": Count, "join": strings.Join, "title": capitalize,
		"share": share, "outage": DescribeOutage, "setting": spellSetting,
		"size": func(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) },
	}
}

func capitalize(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

// share spells a percentage that is never rounded to nothing, or to all.
func share(part, whole int64) string {
	if part == 0 {
		return "0%"
	}
	switch percent := 100 * float64(part) / float64(whole); {
	case part == whole:
		return "100%"
	case percent < 0.1:
		return "<0.1%"
	case percent > 99.9:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", percent)
	}
}

func spellSetting(value any) string {
	if list, ok := value.([]string); ok {
		return Printable(strings.Join(list, ", "))
	}
	return Printable(fmt.Sprint(value))
}
