package reports

import (
	"html"
	"html/template"
	"strings"
)

// markup is HTML that is written without a template, which is slow for hundreds of cells on hundreds of pages.
type markup struct{ written strings.Builder }

// A pattern is a constant piece of HTML. Each {} stands in an element's text or in a quoted attribute that is no URL, style or script.
type pattern string

// add writes a pattern, with the texts escaped in the places of its {}.
func (m *markup) add(p pattern, texts ...string) {
	rest := string(p)
	for _, text := range texts {
		var before string
		before, rest, _ = strings.Cut(rest, "{}")
		m.written.WriteString(before)
		m.written.WriteString(html.EscapeString(text))
	}
	m.written.WriteString(rest)
}

func (m *markup) html() template.HTML { return template.HTML(m.written.String()) }
