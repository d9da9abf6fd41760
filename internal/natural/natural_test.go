package natural_test

import (
	"cmp"
	"testing"

	"dayclose/internal/natural"
)

func TestCompare(t *testing.T) {
	ascending := []string{"", "0", "9", "10", "99999999999999999999999", "a", "a_9", "a_9_2", "a_010", "a_11", "a_19", "a_100", "a_100x", "b"}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := natural.Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q) = %d", a, b, got)
			}
		}
	}
}
