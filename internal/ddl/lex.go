package ddl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end    tokenKind = iota // what lies past the last token
	word                    // a keyword, a number or a bare name
	name                    // a name in backticks
	quoted                  // a string, its escapes undone
	mark                    // one character of punctuation
)

type token struct {
	kind tokenKind
	text string
	line int
}

// is reports whether the token is one of the given keywords or marks.
func (t token) is(choices ...string) bool {
	for _, choice := range choices {
		if (t.kind == word || t.kind == mark) && strings.EqualFold(t.text, choice) {
			return true
		}
	}
	return false
}

func (t token) canName() bool { return t.kind == word || t.kind == name || t.kind == quoted }

func (t token) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", t.line, fmt.Errorf(format, args...))
}

// batchStatement is how mysql prints SHOW CREATE TABLE into a pipe or a file: on one line, escaped.
var batchStatement = regexp.MustCompile(`(?m)CREATE TABLE [^\n(]*\(\\n.*$`)

func lex(text string) ([]token, error) {
	text = batchStatement.ReplaceAllStringFunc(text, strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`).Replace)
	var tokens []token
	for line := 1; text != ""; {
		t, size := firstToken(text)
		t.line = line
		if size < 0 {
			return nil, t.errorf("a quote or comment is opened with %c and never closed", text[0])
		}
		if t.kind != end {
			tokens = append(tokens, t)
		}
		line += strings.Count(text[:size], "\n")
		text = text[size:]
	}
	return tokens, nil
}

// firstToken gives a token of kind end for space and comments, and a negative size for what is never closed.
func firstToken(text string) (t token, size int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsSpace(r), r == '|', r == '\ufeff': // mysql and beeline draw borders with |
		return t, size
	case r == '#', strings.HasPrefix(text, "--"):
		comment, _, _ := strings.Cut(text, "\n")
		return t, len(comment)
	case strings.HasPrefix(text, "/*"):
		if comment, _, closed := strings.Cut(text[2:], "*/"); closed {
			return t, len(comment) + 4
		}
		return t, -1
	case r == '`', r == '\'', r == '"':
		return quotedToken(text)
	case strings.HasPrefix(text, "${") && strings.Contains(text, "}"): // a variable of a Hive script
		size = strings.IndexByte(text, '}') + 1
		return token{kind: name, text: text[:size]}, size
	case !inWord(r):
		return token{kind: mark, text: text[:size]}, size
	}
	if size = strings.IndexFunc(text, func(r rune) bool { return !inWord(r) }); size < 0 {
		size = len(text)
	}
	return token{kind: word, text: text[:size]}, size
}

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.L, unicode.N, unicode.M)
}

func quotedToken(text string) (token, int) {
	quote, kind := text[0], quoted
	if quote == '`' {
		kind = name
	}
	var value strings.Builder
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && kind == quoted && i+1 < len(text):
			meaning, size := escape(text[i+1:])
			value.WriteString(meaning)
			i += size
		case c != quote:
			value.WriteByte(c)
		case i+1 < len(text) && text[i+1] == quote:
			value.WriteByte(c)
			i++
		default:
			return token{kind: kind, text: strings.ToValidUTF8(value.String(), "\ufffd")}, i + 1
		}
	}
	return token{}, -1
}

// escape reads what follows a backslash in a string.
func escape(text string) (meaning string, size int) {
	if r, _, rest, err := strconv.UnquoteChar(`\`+text[:min(len(text), 5)], 0); err == nil && strings.IndexByte("ntru01", text[0]) >= 0 {
		return string(r), min(len(text), 5) - len(rest)
	}
	if text[0] == 'N' {
		return `\N`, 1 // whoever types '\N' means Hive's NULL
	}
	return text[:1], 1
}

// A cursor is the tokens that are yet to be read.
type cursor []token

func (c cursor) at(i int) token {
	if i < len(c) {
		return c[i]
	}
	if len(c) > 0 {
		return token{line: c[len(c)-1].line}
	}
	return token{}
}

func (c *cursor) next() token {
	t := c.at(0)
	*c = (*c)[min(1, len(*c)):]
	return t
}

// take reads a run of keywords, if it is next.
func (c *cursor) take(words ...string) bool {
	for i, w := range words {
		if !c.at(i).is(w) {
			return false
		}
	}
	*c = (*c)[len(words):]
	return true
}

// list reads items in parentheses, parted by commas. It reads nothing unless a whole list is next.
func (c *cursor) list() (items []cursor, ok bool) {
	if !c.at(0).is("(") {
		return nil, false
	}
	depth, start := 0, 1
	for i, t := range *c {
		if depth == 1 && t.is(",", ")") {
			if i > start {
				items = append(items, (*c)[start:i])
			}
			start = i + 1
		}
		if t.is("(") {
			depth++
		} else if t.is(")") {
			if depth--; depth == 0 {
				*c = (*c)[i+1:]
				return items, true
			}
		}
	}
	return nil, false
}

// skip reads one token, or a whole list. A list that is never closed takes the rest.
func (c *cursor) skip() {
	if !c.at(0).is("(") {
		c.next()
	} else if _, ok := c.list(); !ok {
		*c = nil
	}
}
