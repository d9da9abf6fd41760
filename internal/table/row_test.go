package table

import "testing"

func TestAppendShort_IsAppend(t *testing.T) {
	const text = "abcdefghijklmnopqrstuvwxyz"
	for size := range 20 {
		for room := range 20 {
			for _, spare := range []int{size, len(text)} {
				row := append(make(Row, 0, 2+room), "12"...)
				if got := row.AppendShort([]byte(text)[:size:spare]); string(got) != "12"+text[:size] {
					t.Errorf("%d bytes into room for %d gave %q", size, room, got)
				}
			}
		}
	}
}
