package main

import "testing"

func TestGCPercent_CountsOnlyWhatIsScanned(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name          string
		live, scanned uint64
		want          int
	}{
		{"before the first collection", 0, 0, 800},
		{"a small heap", 4 * mib, mib, 800},
		{"mostly buffers", 640 * mib, 5 * mib, 11},
		{"mostly pointers", 400 * mib, 200 * mib, 401},
		{"a vast budget", 1 << 40, mib, 1},
	} {
		if got := gcPercent(c.live, c.scanned); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
