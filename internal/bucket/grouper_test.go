package bucket

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"
)

func TestGroup_PartsKeysThatShareAHeap(t *testing.T) {
	var twins [2]string
	for seen, n := map[uint32]string{}, 0; twins[0] == ""; n++ {
		key := fmt.Sprint(n)
		hash := uint32(xxh3.HashSeed([]byte(key), 0))
		twins, seen[hash] = [2]string{seen[hash], key}, key
	}
	set := NewBudget(16<<20, 1, t.TempDir()).NewSet(0)
	defer set.Close()
	for i, twin := range []int{0, 1, 1, 0, 1} {
		if err := set.Writer(0).Add([]byte(twins[twin]), []byte{'a' + byte(i)}); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	err := set.Group(t.Context(), func(_ int, key []byte, values [][]byte) error {
		got = append(got, fmt.Sprintf("%s %s", key, values))
		return nil
	})
	if want := []string{twins[0] + " [a d]", twins[1] + " [b c e]"}; err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %q, want %q, error %v", got, want, err)
	}
}

func TestRecordsOnBothSidesOfTheShortHeadersLimits(t *testing.T) {
	for _, keySize := range []int{0, 254, 255, 256} {
		for _, valueSize := range []int{0, 255, 256, 65535, 65536} {
			key, value := strings.Repeat("k", keySize), strings.Repeat("v", valueSize)
			gotKey, gotValue, rest := cutRecord(append(appendRecord(nil, []byte(key), []byte(value)), '!'))
			if string(gotKey) != key || string(gotValue) != value || string(rest) != "!" {
				t.Errorf("sizes %d and %d came back as %d and %d, before %d bytes", keySize, valueSize, len(gotKey), len(gotValue), len(rest))
			}
		}
	}
}
