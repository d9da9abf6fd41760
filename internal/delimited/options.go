// Package delimited reads delimited text: what Sqoop, Hive and DataX write, and
// CSV as people save it.
//
// Detect looks at the start of a file and settles its Layout. The layout cuts the
// rest into chunks of whole rows, and a Decoder for each goroutine turns chunks
// into rows. Where text has two readings, the error names the flag that picks one.
package delimited

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"dayclose/internal/usage"
)

// Options say how a file is spelled, in the words of the command line. What is left empty is detected.
type Options struct {
	// A character may be itself, an escape such as \t or \001, or a name such as tab.
	// Escape and Enclose may be "none".
	Delimiter, Escape, Enclose string
	// Null lists what spells NULL in every column, besides \N. Nil means that nobody has said.
	Null []string
	// Header is "yes", "no", or the number of lines before the first row.
	Header string
}

// Or fills in what o leaves open, as flags are completed by what a Hive statement says.
func (o Options) Or(fallback Options) Options {
	for mine, theirs := range map[*string]string{
		&o.Delimiter: fallback.Delimiter, &o.Escape: fallback.Escape, &o.Enclose: fallback.Enclose, &o.Header: fallback.Header,
	} {
		if *mine == "" {
			*mine = theirs
		}
	}
	if o.Null == nil {
		o.Null = fallback.Null
	}
	return o
}

// Check refuses options that fit no file.
func (o Options) Check() error {
	_, err := o.parse()
	return err
}

const (
	none          = "none"
	hiveDelimiter = "\x01"
	autoHeader    = -1
)

// settings are Options, decoded.
type settings struct {
	dialect
	encloseGiven, escapeGiven bool
	headerLines               int // or autoHeader
}

func (o Options) parse() (s settings, err error) {
	s.encloseGiven, s.escapeGiven = o.Enclose != "", o.Escape != ""
	s.delimiter = characters(o.Delimiter)
	if strings.ContainsAny(s.delimiter, "\r\n") || !utf8.ValidString(s.delimiter) {
		return s, usage.Errorf(`--delimiter %q cannot part fields: give a character such as , or \t or \001`, o.Delimiter)
	}
	if s.quote, err = oneByte("--enclosed-by", o.Enclose, s.delimiter); err != nil {
		return s, err
	}
	if s.escape, err = oneByte("--escaped-by", o.Escape, s.delimiter); err != nil {
		return s, err
	}
	s.doubled = o.Escape != none
	s.bare = s.quote != 0 && s.escape == 0
	if s.escape == '"' && !s.encloseGiven {
		s.quote, s.encloseGiven = '"', true
	}
	if s.escape == s.quote {
		s.escape = 0 // a quote that escapes itself is RFC 4180's doubling
	}
	switch strings.ToLower(o.Header) {
	case "", "auto":
		s.headerLines = autoHeader
	case "yes", "true":
		s.headerLines = 1
	case "no", "false":
	default:
		if s.headerLines, err = strconv.Atoi(o.Header); err != nil || s.headerLines < 0 || s.headerLines > maxTitleRows {
			return s, usage.Errorf("--header %s is not yes, no or a number of lines up to %d", o.Header, maxTitleRows)
		}
	}
	return s, nil
}

func oneByte(flag, typed, delimiter string) (byte, error) {
	if typed == "" || typed == none {
		return 0, nil
	}
	c := characters(typed)
	if len(c) != 1 || c[0] == 0 || c[0] >= utf8.RuneSelf || strings.Contains("\r\n"+delimiter, c) {
		return 0, usage.Errorf("%s %q must be one ASCII character other than the delimiter, or none", flag, typed)
	}
	return c[0], nil
}

var (
	characterNames = map[string]string{
		"tab": "\t", `\t`: "\t", "comma": ",", "semicolon": ";", "pipe": "|", `\|`: "|", "space": " ",
		"^a": hiveDelimiter, `\\`: `\`, `\"`: `"`, `\'`: "'", `\n`: "\n", `\r`: "\r",
	}
	characterCode = regexp.MustCompile(`^(?:\\([0-7]{1,4})|(?:\\0?x|0x|\\u)([0-9a-f]{1,4}))$`)
)

func characters(typed string) string {
	lower := strings.ToLower(typed)
	if c, ok := characterNames[lower]; ok {
		return c
	}
	code := characterCode.FindStringSubmatch(lower)
	if code == nil {
		return typed
	}
	base := 8
	if code[1] == "" {
		base = 16
	}
	n, _ := strconv.ParseInt(code[1]+code[2], base, 32)
	return string(rune(n))
}

// spell shows a delimiter as one would type it.
func spell(delimiter string) string {
	if len(delimiter) == 1 && delimiter[0] < ' ' && delimiter != "\t" {
		return fmt.Sprintf(`'\%03o'`, delimiter[0])
	}
	return "'" + strings.ReplaceAll(delimiter, "\t", `\t`) + "'"
}
