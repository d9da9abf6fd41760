package jobs

import (
	"regexp"
	"strings"

	"dayclose/reconcile"
)

// quoted matches what table.Quote writes, and the word before it.
var quoted = regexp.MustCompile(`(?m)(^|\S* )"(?:[^"\\\n]|\\.)*"(?:\.\.\.)?`)

// HideValues takes the values that an error quotes out of its message, if any column is masked. It hides
// those of all columns, since a row whose fields have slipped puts a masked value under another name.
func HideValues(mask []string, err error) error {
	if len(mask) == 0 || err == nil {
		return err
	}
	message := quoted.ReplaceAllStringFunc(err.Error(), func(match string) string {
		before := quoted.FindStringSubmatch(match)[1]
		if before == "column " || strings.HasPrefix(before, "--") { // the user typed it
			return match
		}
		return before + reconcile.Masked
	})
	return hidden{message, err}
}

type hidden struct {
	message string
	cause   error
}

func (h hidden) Error() string { return h.message }

func (h hidden) Unwrap() error { return h.cause }
