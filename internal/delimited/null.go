package delimited

import (
	"slices"

	"dayclose/internal/table"
	"dayclose/internal/usage"
)

const (
	hiveNull = `\N`
	// escapedNull is what Sqoop makes of \N under --escaped-by, and how its own command line spells \N.
	escapedNull = `\\N`
)

var errEscapedNull = usage.Errorf(`\\N is how Sqoop writes NULL when it escapes: give --escaped-by '\', or --escaped-by none if it is text`)

func isNullWord(text []byte) bool { return string(text) == "null" || string(text) == "NULL" }

// nullSpellings is what the options and the head of a file say about NULL.
type nullSpellings struct {
	given        bool
	words        []string
	longest      int
	starts       [256]bool // the first bytes of all that could mean NULL
	likeValues   bool      // a word, such as -1, could be read as a value
	hasHiveNull  bool      // the head holds a bare \N, so other spellings are values
	allQuoted    bool      // quotes do not set empty text apart from NULL
	undeclared   bool      // there is no schema
	holdsNumbers []bool    // for each untyped field, whether the head has only numbers or times in it
}

func newNullSpellings(given []string, l *Layout, rows sample, declared table.Schema) nullSpellings {
	n := nullSpellings{
		given:       given != nil,
		words:       append([]string{hiveNull}, given...),
		hasHiveNull: rows.has(func(_ int, f field) bool { return string(f.raw) == hiveNull }),
		allQuoted:   len(rows) > 0 && !rows.has(func(_ int, f field) bool { return !f.quoted }),
		undeclared:  len(declared) == 0,
	}
	if l.escape == '\\' && !n.hasHiveNull {
		n.words = append(n.words, escapedNull)
	}
	n.longest = len("null")
	n.starts['n'], n.starts['N'], n.starts['\\'] = true, true, true
	for _, word := range n.words {
		if word != "" {
			n.starts[word[0]] = true
		}
		n.longest = max(n.longest, len(word))
		n.likeValues = n.likeValues || isNumberOrTime([]byte(word))
	}
	for i, name := range l.slots {
		at := declared.Index(name)
		n.holdsNumbers = append(n.holdsNumbers, (at < 0 || declared[at].Type.Kind == table.Untyped) && rows.onlyNumbersOrTimes(i))
	}
	return n
}

// A nullRule says what the unclear spellings mean in one column.
type nullRule struct {
	empty, quotedEmpty bool // they are NULL
	word               bool // null and NULL are NULL
	wordUnclear        bool
}

func (n *nullSpellings) ruleFor(t *table.Type, position int) nullRule {
	if !t.IsText() && t.Kind != table.Binary || t.Kind == table.Time {
		return nullRule{empty: true, quotedEmpty: true, word: true}
	}
	rule := nullRule{empty: slices.Contains(n.words, "")}
	switch t.Kind {
	case table.Binary:
		rule.word = true
	case table.Enum, table.Set:
		rule.word = len(t.Labels) > 0 && !slices.ContainsFunc(t.Labels, func(label string) bool { return isNullWord([]byte(label)) })
	case table.JSON:
		rule.empty, rule.quotedEmpty = true, true
	case table.Untyped:
		rule.word = n.holdsNumbers[position] && !n.given
		// Without a schema the column may hold anything, and CSV's usual NULL is an empty field.
		rule.empty = rule.empty || n.undeclared && !n.given && !n.hasHiveNull
	}
	rule.quotedEmpty = rule.quotedEmpty || rule.empty && n.allQuoted
	rule.wordUnclear = !rule.word && !n.given
	return rule
}

// isNull tests a field's spelling before any escape is undone, as Hive does.
func (l *Layout) isNull(f field, rule nullRule) (bool, error) {
	if len(f.raw) == 0 {
		return rule.empty && !f.quoted || rule.quotedEmpty, nil
	}
	for _, word := range l.nulls.words {
		if string(f.raw) == word {
			return true, nil
		}
	}
	switch {
	case isNullWord(f.raw) && rule.wordUnclear:
		return false, usage.Errorf(`%q could be NULL or that word: give --null %[1]s if it is NULL, as Sqoop writes it by default, or --null '\N' if it is text`, string(f.raw))
	case isNullWord(f.raw):
		return rule.word, nil
	case string(f.raw) == escapedNull && l.doubtEscapes:
		return false, errEscapedNull
	}
	return false, nil
}
