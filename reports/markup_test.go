package reports

import "testing"

func TestMarkup_KeepsTextAsText(t *testing.T) {
	var m markup
	m.add(`<td title="{}">{}</td>`, `"><b>{}`, `<script>&'`)
	if got, want := m.written.String(), `<td title="&#34;&gt;&lt;b&gt;{}">&lt;script&gt;&amp;&#39;</td>`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
