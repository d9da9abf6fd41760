package night

import "testing"

func TestPublishers_AreFewerWhereTablesAreLarger(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		budget, largest int64
		want            int
	}{{1024 * mib, 0, 30}, {1024 * mib, 5 * mib, 30}, {1024 * mib, 16 * mib, 16}, {1024 * mib, smallTask, 6}, {64 * mib, 5 * mib, 6}} {
		if got := publishers(c.budget, c.largest); got != c.want {
			t.Errorf("tables of %d bytes in a budget of %d: got %d, want %d", c.largest, c.budget, got, c.want)
		}
	}
}
