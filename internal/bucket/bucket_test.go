package bucket_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"dayclose/internal/bucket"
)

func TestGroupEqualsAMap(t *testing.T) {
	for _, c := range []struct {
		name             string
		memory, expected int64
		hot              int
		spills           bool
	}{
		{"in memory", 1 << 30, 20 << 20, 0, false},
		{"spilled", 8 << 20, 20 << 20, 0, true},
		{"size guessed far too low", 4 << 20, 0, 0, true},
		{"one hot key", 16 << 20, 20 << 20, 20000, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			set := bucket.NewBudget(c.memory, 2, dir).NewSet(c.expected)
			defer set.Close()
			random := rand.New(rand.NewPCG(1, 2))
			want := map[string][]string{}
			for i := range 100000 + c.hot {
				key, padding := fmt.Sprint(random.IntN(30000)), random.IntN(150)
				if i < c.hot {
					key = "hot"
				} else if i%20000 == 0 {
					padding = 100000 // larger than a block
				}
				value := fmt.Sprint(i, strings.Repeat("x", padding))
				want[key] = append(want[key], value)
				if err := set.Writer(i%2).Add([]byte(key), []byte(value)); err != nil {
					t.Fatal(err)
				}
			}
			if spilled := set.Spilled() > 1<<20; spilled != c.spills {
				t.Errorf("spilled %d bytes", set.Spilled())
			}
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("a kill would leave %v behind", left)
			}
			var mu sync.Mutex
			got := map[string][]string{}
			err := set.Group(t.Context(), func(_ int, key []byte, values [][]byte) error {
				mu.Lock()
				defer mu.Unlock()
				if got[string(key)] != nil {
					return fmt.Errorf("key %s came twice", key)
				}
				for _, value := range values {
					got[string(key)] = append(got[string(key)], string(value))
				}
				return nil
			})
			for key := range want {
				slices.Sort(want[key])
				slices.Sort(got[key])
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %d keys, want %d, error %v", len(got), len(want), err)
			}
		})
	}
}

func TestKeyThatCannotFitIsRefusedByName(t *testing.T) {
	fill := func(memory int64) error {
		set := bucket.NewBudget(memory, 2, t.TempDir()).NewSet(0)
		defer set.Close()
		for i := range 60000 {
			key := "platform"
			if i%6 == 0 {
				key = fmt.Sprint(i)
			}
			if err := set.Writer(0).Add([]byte(key), make([]byte, 100)); err != nil {
				return err
			}
		}
		return set.Group(t.Context(), func(int, []byte, [][]byte) error { return nil })
	}
	var refusal *bucket.KeyTooLarge
	if err := fill(4 << 20); !errors.As(err, &refusal) || string(refusal.Key) != "platform" || refusal.Records != 50000 {
		t.Fatalf("got %v", err)
	}
	if err := fill(refusal.Needs); err != nil {
		t.Fatalf("with the memory that the refusal asked for: %v", err)
	}
}

func TestUnusableTempDirNamesTheFlag(t *testing.T) {
	set := bucket.NewBudget(1<<20, 1, filepath.Join(t.TempDir(), "missing")).NewSet(0)
	defer set.Close()
	if err := set.Writer(0).Add([]byte("k"), make([]byte, 1<<20)); err == nil || !strings.Contains(err.Error(), "--temp-dir") {
		t.Fatalf("got %v", err)
	}
}
