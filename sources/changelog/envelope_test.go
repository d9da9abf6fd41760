package changelog

import (
	"strconv"
	"strings"
	"testing"
)

func TestWholeNumber_AgreesWithStrconvWhateverFollows(t *testing.T) {
	const digits = "123456789098765432109"
	for size := range len(digits) + 1 {
		for spoiled := -1; spoiled < size; spoiled++ {
			text := digits[:size]
			if spoiled >= 0 {
				text = text[:spoiled] + ":" + text[spoiled+1:]
			}
			want, err := strconv.ParseUint(text, 10, 64)
			for _, after := range []string{"", strings.Repeat(",", 16), digits} {
				if got, ok := wholeNumber([]byte(text + after)[:size]); ok != (err == nil) || ok && got != want {
					t.Errorf("%q before %q gave %d, %v", text, after, got, ok)
				}
			}
		}
	}
}
