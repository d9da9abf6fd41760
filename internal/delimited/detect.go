package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dayclose/internal/table"
	"dayclose/internal/usage"
)

// A Layout is how one file spells its rows. It is never changed, so goroutines can share it.
type Layout struct {
	Names      []string // the columns, in the file's order; none for an empty file without a schema
	Skip       int      // bytes before the first row
	SkipLines  int      // lines before the first row
	Splittable bool     // each LF ends a row, so reading can start after any

	dialect
	slots       []string // the name of each field; "" for one that must be empty
	minFields   int      // a row may lack the empty fields past these
	headerLine  []byte   // without its line end; nil if there is no header
	machineMade bool     // a program wrote it, and so ended each row
	// Nothing has said whether the file has quotes, or escapes. A value that suggests them stops the run.
	doubtQuotes, doubtEscapes bool
	nulls                     nullSpellings
}

// usualDelimiters are tried in this order.
var usualDelimiters = []string{hiveDelimiter, "\t", ",", ";", "|"}

var separatorLine = regexp.MustCompile(`^(?i)"?sep=([^\r\n"])"?[,;\t]*(\r?\n|$)`)

// A detector holds what is known about a file while its layout is sought.
type detector struct {
	settings
	head     []byte // whole lines
	start    int    // where the title, header or rows begin
	declared table.Schema
	known    map[string]bool // names that a header would hold
	samples  map[sampling]sample
	sampler  *sampler
}

type sampling struct {
	dialect
	at int
}

// sampleOf reads the head once in each way, since for a small file that is a good part of the work.
func (d *detector) sampleOf(syntax dialect, at int) sample {
	key := sampling{syntax, at}
	if _, ok := d.samples[key]; !ok {
		d.samples[key] = d.sample(syntax, at, maxSampleRows)
	}
	return d.samples[key]
}

// Detect settles a file's layout from its head: the first 256 KB or so, as UTF-8 without
// a byte-order mark. whole says that this is all of the file. declared is the table's
// schema or nil, and hints are names that a header is expected to hold.
func Detect(head []byte, whole bool, opts Options, declared table.Schema, hints []string) (*Layout, error) {
	s, err := opts.parse()
	if err != nil {
		return nil, err
	}
	if err := checkPlainText(head); err != nil {
		return nil, err
	}
	d := &detector{settings: s, head: head, declared: declared, known: map[string]bool{}, samples: map[sampling]sample{}, sampler: usedSamplers.Get()}
	d.sampler.fields = d.sampler.fields[:0]
	defer usedSamplers.Put(d.sampler)
	if end := bytes.LastIndexByte(head, '\n'); !whole && end >= 0 {
		d.head = head[:end+1]
	}
	for _, name := range slices.Concat(declared.Names(), hints) {
		d.known[table.FoldName(name)] = name != ""
	}
	if line := separatorLine.FindSubmatch(d.head); line != nil {
		d.start, d.delimiter = len(line[0]), string(line[1])
	}
	l, err := d.headedLayout()
	if l == nil && err == nil {
		l, err = d.headerlessLayout()
	}
	if err != nil {
		return nil, err
	}
	l.Names = slices.DeleteFunc(slices.Clone(l.slots), func(name string) bool { return name == "" })
	l.SkipLines = bytes.Count(head[:l.Skip], []byte("\n"))
	l.Splittable = l.quote == 0 && l.escape == 0
	l.doubtEscapes = !s.escapeGiven
	l.nulls = newNullSpellings(opts.Null, l, d.sampleOf(l.dialect, l.Skip), declared)
	return l, nil
}

func checkPlainText(head []byte) error {
	start := head[:min(len(head), 64)]
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")), bytes.Count(start, []byte{0})*3 > len(start)+3:
		return usage.Errorf("it is not UTF-8 text; if it is UTF-16, give --encoding utf-16le or --encoding utf-16be")
	case !bytes.Contains(head, []byte("\n")) && bytes.Contains(bytes.TrimSpace(head), []byte("\r")) && !bytes.Contains(head, []byte(hiveDelimiter)):
		return errors.New("its lines end in a lone CR, as in \"CSV (Macintosh)\"; save it as \"CSV UTF-8\", or with LF or CRLF line ends")
	}
	return nil
}

func (d *detector) delimiters() []string {
	if d.delimiter != "" {
		return []string{d.delimiter}
	}
	// Nobody types this one, so the others are then text, even where they seem to part a header.
	if line, _, _ := bytes.Cut(d.head[d.start:], []byte("\n")); bytes.Contains(line, []byte(hiveDelimiter)) {
		return []string{hiveDelimiter}
	}
	return usualDelimiters
}

// quoting returns the dialect with RFC 4180's quotes, unless the options say otherwise.
func (d *detector) quoting(delimiter string) dialect {
	dia := d.dialect
	dia.delimiter = delimiter
	if !d.encloseGiven && delimiter != hiveDelimiter && !strings.Contains(delimiter, `"`) {
		dia.quote, dia.doubled = '"', true
	}
	return dia
}

func (d *detector) isEmpty() bool {
	return len(bytes.Trim(d.head[d.start:], " \r\n\t,;|\""+d.delimiter)) == 0
}

// headerlessLayout finds the delimiter that gives the schema's number of columns.
func (d *detector) headerlessLayout() (*Layout, error) {
	if len(d.declared) == 0 && !d.isEmpty() {
		return nil, usage.Errorf("no header names its columns: give the table's CREATE TABLE statement with --schema, or --delimiter if there is a header")
	}
	var best, rival *Layout
	bestFit := 0
	for _, delimiter := range d.delimiters() {
		l, fit := d.tryHeaderless(delimiter)
		if best == nil || fit > bestFit {
			best, rival, bestFit = l, nil, fit
		} else if fit == bestFit {
			rival = l
		}
	}
	switch {
	case d.isEmpty():
		best.Skip = len(d.head)
	case bestFit == 0 && d.delimiter == "":
		return d.misfitLayout()
	case rival != nil && best.delimiter != hiveDelimiter:
		return nil, usage.Errorf("both %s and %s part its rows into %d fields: say which is meant with --delimiter",
			spell(best.delimiter), spell(rival.delimiter), len(d.declared))
	}
	rows := d.sampleOf(best.dialect, best.Skip)
	if d.headerLines == autoHeader && !best.machineMade && rows.startsWithCaptions() {
		return nil, usage.Errorf("line %d could be a header, but does not name the schema's columns: give --header yes to skip it, or --header no if it is a row", d.lineAt(rows[0].start))
	}
	copy(best.slots, columnOrder(rows, d.declared))
	return best, nil
}

// tryHeaderless also says how many rows of the head fit the schema.
func (d *detector) tryHeaderless(delimiter string) (*Layout, int) {
	width := len(d.declared)
	l := &Layout{Skip: d.start, dialect: d.dialect, slots: d.declared.Names(), minFields: width}
	l.delimiter = delimiter
	l.machineMade = delimiter == hiveDelimiter && width > 1
	firstLine, _, _ := bytes.Cut(d.head, []byte("\n"))
	l.keepCR = l.machineMade && !bytes.HasSuffix(firstLine, []byte("\r"))
	rows := d.sampleOf(l.dialect, d.start)
	if rfc := d.quoting(delimiter); rfc.quote != l.quote {
		l.doubtQuotes = true
		if quoted := d.sampleOf(rfc, d.start); d.onlyQuotesFit(rows, quoted) {
			l.dialect, l.doubtQuotes, rows = rfc, false, quoted
		}
	}
	if !l.machineMade {
		l.minFields = rows.paddedWidth(width)
		l.slots = append(l.slots, make([]string, l.minFields-width)...)
	}
	return l, rows.count(l.minFields)
}

// onlyQuotesFit reports whether rows that make no sense as they stand do so as CSV.
func (d *detector) onlyQuotesFit(plain, quoted sample) bool {
	width := quoted.paddedWidth(len(d.declared))
	if quoted.count(width) < len(quoted) || !quoted.has(func(_ int, f field) bool { return f.quoted }) {
		return false
	}
	return plain.count(width) < len(plain) || quoted.has(func(i int, f field) bool {
		return f.quoted && i < len(d.declared) && !d.declared[i].Type.IsText()
	})
}

// misfitLayout is for a head in which no row fits. With the likeliest delimiter, Decode can say what is wrong with which line.
func (d *detector) misfitLayout() (*Layout, error) {
	line, _, _ := bytes.Cut(bytes.TrimLeft(d.head[d.start:], "\r\n"), []byte("\n"))
	count := func(delimiter string) int { return bytes.Count(line, []byte(delimiter)) }
	likeliest := slices.MaxFunc(usualDelimiters, func(a, b string) int { return count(a) - count(b) })
	if count(hiveDelimiter) > 0 {
		likeliest = hiveDelimiter
	}
	if count(likeliest) == 0 {
		return nil, usage.Errorf(`none of \001, tab, comma, semicolon and | parts %s into the schema's %d columns: give --delimiter`, table.Quote(line), len(d.declared))
	}
	l, _ := d.tryHeaderless(likeliest)
	return l, nil
}

// countError explains a row with the wrong number of fields.
func (l *Layout) countError(fields []field) error {
	source, advice := "the schema", "check --schema and --delimiter"
	if l.headerLine != nil {
		source, advice = "the header", "mend the row"
	}
	cause := "a value may hold a line break, or the row is cut short"
	if len(fields) > len(l.slots) {
		cause = "a value may hold the delimiter"
	}
	return fmt.Errorf("%d fields parted by %s, but %s has %d columns: %s; if such values are escaped or quoted, give --escaped-by or --enclosed-by, else %s",
		len(fields), spell(l.delimiter), source, len(l.Names), cause, advice)
}
