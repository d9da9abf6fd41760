package delimited

import (
	"bytes"
	"errors"
)

// A dialect is the syntax of a file.
type dialect struct {
	delimiter     string
	quote, escape byte // 0 for none
	doubled       bool // inside quotes, two quotes stand for one
	bare          bool // inside quotes, a quote may stand for itself, as Sqoop leaves it without an escape character
	keepCR        bool // a CR before the LF belongs to the last field
	moreToCome    bool // the text is not all of the file, so an open quote may yet be closed
}

// A field is one value as the file spells it.
type field struct {
	raw     []byte // without the enclosing quotes
	quoted  bool
	encoded bool // raw holds escapes or doubled quotes
}

var (
	errOpenQuote  = errors.New("a quote is never closed: the file is cut off, or its quotes are data, which --enclosed-by none says")
	errAfterQuote = errors.New(`text follows a closing quote: if quotes are data, give --enclosed-by none; if inner ones are escaped, --escaped-by '\'`)
	errOpenEscape = errors.New("the file ends in an escape: it is cut off, or --escaped-by is wrong")
)

// split appends the fields of the first row in text, and says how many bytes the row
// and its line end take. A row without a line end is taken to end the file.
func (d *dialect) split(fields []field, text []byte) (_ []field, used int, err error) {
	for {
		var f field
		var size int
		if d.quote != 0 && used < len(text) && text[used] == d.quote {
			f, size, err = d.quotedField(text[used:])
		} else {
			f, size, err = d.plainField(text[used:])
		}
		if used += size; err != nil {
			return fields, used, err
		}
		fields = append(fields, f)
		if !d.atDelimiter(text[used:]) {
			return fields, used + d.lineEnd(text[used:]), nil
		}
		used += len(d.delimiter)
	}
}

func (d *dialect) atDelimiter(text []byte) bool {
	return len(text) >= len(d.delimiter) && text[0] == d.delimiter[0] &&
		(len(d.delimiter) == 1 || string(text[:len(d.delimiter)]) == d.delimiter)
}

// lineEnd is the length of the line end that text starts with, or 0.
func (d *dialect) lineEnd(text []byte) int {
	switch {
	case len(text) == 0:
	case text[0] == '\n':
		return 1
	case text[0] == '\r' && !d.keepCR && (len(text) == 1 || text[1] == '\n'):
		return min(len(text), 2)
	}
	return 0
}

func (d *dialect) endsField(text []byte) bool {
	return len(text) == 0 || d.atDelimiter(text) || d.lineEnd(text) > 0
}

func (d *dialect) plainField(text []byte) (f field, size int, err error) {
	for first := d.delimiter[0]; size < len(text); size++ {
		if size = nextStop(text, size, first, d.escape); size == len(text) {
			break
		}
		c := text[size]
		if (c == first || c <= '\r') && d.endsField(text[size:]) {
			break
		}
		if c == d.escape && c != 0 {
			f.encoded = true
			if size++; size == len(text) || size == len(text)-1 && text[size] == '\n' {
				return f, len(text), errOpenEscape
			}
		}
	}
	f.raw = text[:size]
	return f, size, nil
}

// nextStop passes over the bytes that can neither end a field nor be an escape.
func nextStop(text []byte, at int, delimiter, escape byte) int {
	for uint(at) < uint(len(text)) && text[at] > '\r' && text[at] != delimiter && text[at] != escape {
		at++
	}
	return at
}

func (d *dialect) quotedField(text []byte) (field, int, error) {
	f, size, err := d.wellQuotedField(text)
	if err == nil || !d.bare || d.moreToCome && errors.Is(err, errOpenQuote) {
		return f, size, err
	}
	for end := 1; end < len(text); end++ {
		if text[end] == d.quote && d.endsField(text[end+1:]) {
			return field{raw: text[1:end], quoted: true}, end + 1, nil
		}
	}
	return f, len(text), errOpenQuote
}

func (d *dialect) wellQuotedField(text []byte) (field, int, error) {
	f := field{quoted: true}
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == d.escape && c != 0, c == d.quote && d.doubled && i+1 < len(text) && text[i+1] == d.quote:
			f.encoded = true
			i++
		case c != d.quote:
		default:
			end := i + 1
			for !d.bare && !d.endsField(text[end:]) && text[end] == ' ' {
				end++
			}
			if !d.endsField(text[end:]) {
				return f, i, errAfterQuote
			}
			f.raw = text[1:i]
			return f, end, nil
		}
	}
	return f, len(text), errOpenQuote
}

// appendValue appends what an encoded field stands for.
func (d *dialect) appendValue(dst []byte, f field) []byte {
	for i := 0; i < len(f.raw); i++ {
		c := f.raw[i]
		if c == d.quote && f.quoted {
			i++
		} else if c == d.escape && c != 0 {
			i++
			c = unescaped(f.raw[i])
		}
		dst = append(dst, c)
	}
	return dst
}

// unescaped covers Hive and MySQL. Sqoop never puts an escape before a letter or a digit.
func unescaped(c byte) byte {
	switch c {
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	case '0':
		return 0
	}
	return c
}

// value returns what a field stands for, in a new slice if that is not its spelling.
func (d *dialect) value(f field) []byte {
	if f.encoded {
		return d.appendValue(nil, f)
	}
	return f.raw
}

// hasMarks reports whether text holds a quote or an escape, without which each delimiter and LF counts.
func (d *dialect) hasMarks(text []byte) bool {
	return d.quote != 0 && bytes.IndexByte(text, d.quote) >= 0 || d.escape != 0 && bytes.IndexByte(text, d.escape) >= 0
}

// Cut returns the length of the longest prefix of buf that is made of whole rows.
// buf must start with a row. What is left at the end of the file is the last chunk.
func (l *Layout) Cut(buf []byte) int {
	buf = buf[:bytes.LastIndexByte(buf, '\n')+1]
	if !l.hasMarks(buf) {
		return len(buf)
	}
	d := l.dialect
	d.moreToCome = true
	var fields []field
	for at := 0; at < len(buf); {
		used := bytes.IndexByte(buf[at:], '\n') + 1
		if l.hasMarks(buf[at : at+used]) {
			var err error
			fields, used, err = d.split(fields[:0], buf[at:])
			if errors.Is(err, errAfterQuote) {
				return len(buf) // for Decode to report
			}
			if err != nil {
				return at
			}
		}
		at += used
	}
	return len(buf)
}

// blank reports whether a row holds nothing but separators and spaces.
func blank(fields []field) bool {
	for _, f := range fields {
		if len(bytes.TrimSpace(f.raw)) > 0 {
			return false
		}
	}
	return true
}
