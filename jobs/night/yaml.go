package night

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// An entry is a key of a YAML mapping, and its value. Values stay nodes, so that 0.10 and 008 keep their spelling.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// A mistake is a fault at a line of the file.
type mistake struct {
	line int
	text string
}

func (m mistake) Error() string { return fmt.Sprintf("line %d: %s", m.line, m.text) }

func (e entry) errorf(format string, args ...any) error {
	return mistake{e.line, fmt.Sprintf(format, args...)}
}

const quoteBraces = `put a value that starts with { in quotes, as in "{table}"`

func parseYAML(content []byte) (entry, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var document, second yaml.Node
	if err := decoder.Decode(&document); err == io.EOF {
		return entry{key: "the file", line: 1, value: &yaml.Node{}}, nil
	} else if err != nil {
		message := strings.TrimPrefix(err.Error(), "yaml: ")
		if bytes.Contains(content, []byte(" {table}")) || bytes.Contains(content, []byte(" {yyyy")) {
			message += "; " + quoteBraces
		}
		return entry{}, errors.New(message)
	}
	if err := decoder.Decode(&second); err != io.EOF && (err != nil || !isBlank(second.Content[0])) {
		return entry{}, errors.New("there is a second document, after ---; list all tables under one tables key")
	}
	return entry{key: "the file", line: 1, value: document.Content[0]}, nil
}

func isBlank(node *yaml.Node) bool { return node.Kind == 0 || node.Tag == "!!null" && node.Value == "" }

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries lists the keys below e, those that << merges in among them.
func (e entry) entries() ([]entry, error) { return e.entriesWithin(nil) }

func (e entry) entriesWithin(merging []*yaml.Node) ([]entry, error) {
	switch {
	case isBlank(e.value):
		return nil, nil
	case e.value.Kind != yaml.MappingNode:
		return nil, e.errorf("%s must be a mapping, with a line such as NAME: VALUE for each entry", e.key)
	case slices.Contains(merging, e.value) || len(merging) > 8:
		return nil, e.errorf("<< merges a mapping into itself, or too deeply")
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(e.value.Content, 2) {
		child := entry{followAlias(pair[0]).Value, pair[0].Line, followAlias(pair[1])}
		if line, ok := lines[child.key]; ok {
			return nil, child.errorf("%s is given twice; it is on line %d too", child.key, line)
		}
		if lines[child.key] = child.line; pair[0].Tag != "!!merge" {
			own = append(own, child)
			continue
		}
		for _, item := range child.items() {
			more, err := item.entriesWithin(append(merging, e.value))
			if err != nil {
				return nil, err
			}
			merged = overlay(more, merged)
		}
	}
	return overlay(merged, own), nil
}

// items lists the values of a sequence, or else the one value.
func (e entry) items() (items []entry) {
	if e.value.Kind != yaml.SequenceNode {
		return []entry{e}
	}
	for _, node := range e.value.Content {
		items = append(items, entry{e.key, node.Line, followAlias(node)})
	}
	return items
}

// overlay returns the entries of both, with those of above in place of those with the same key.
func overlay(below, above []entry) []entry {
	return append(slices.DeleteFunc(slices.Clone(below), func(e entry) bool { return find(above, e.key) != nil }), above...)
}

func find(entries []entry, key string) *entry {
	if at := slices.IndexFunc(entries, func(e entry) bool { return e.key == key }); at >= 0 {
		return &entries[at]
	}
	return nil
}

// text is a single value, as it is spelled.
func (e entry) text() (string, error) {
	switch {
	case e.value.Kind == yaml.MappingNode:
		return "", e.errorf("%s takes a value, not a mapping; %s", e.key, quoteBraces)
	case e.value.Kind != yaml.ScalarNode:
		return "", e.errorf("%s takes one value, not a list", e.key)
	case strings.Contains(e.value.Value, "\x00"):
		return "", e.errorf(`within double quotes, YAML reads \0 as a NUL character; use single quotes, as in %s: '\001'`, e.key)
	}
	return e.value.Value, nil
}

// unknown is the error for a key that is none of the valid ones.
func (e entry) unknown(valid []string) error {
	return e.errorf("unknown key %q; did you mean %q?", e.key, nearest(e.key, valid))
}

func nearest(word string, valid []string) string {
	word = strings.TrimLeft(strings.ToLower(word), "-")
	return slices.MinFunc(valid, func(a, b string) int { return editDistance(word, a) - editDistance(word, b) })
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// setting is the entry's value as jobs.Settings holds it for a flag. expand is applied to each text.
func (e entry) setting(flag *pflag.Flag, expand func(string) string) (any, error) {
	if _, repeats := flag.Value.(pflag.SliceValue); !repeats || e.value.Kind != yaml.SequenceNode {
		text, err := e.text()
		if spelled, ok := truths[strings.ToLower(text)]; ok && flag.Value.Type() == "bool" {
			text = spelled
		}
		return expand(text), err
	}
	list := []string{}
	for _, item := range e.items() {
		text, err := item.text()
		if err != nil {
			return nil, err
		}
		list = append(list, expand(text))
	}
	return list, nil
}

// truths are the spellings that YAML has for a switch, and a command line has not.
var truths = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}
