package spare

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestShelf_GivesEachItemOnce(t *testing.T) {
	var shelf Shelf[int]
	first, second := shelf.Get(), shelf.Get()
	shelf.Put(first)
	shelf.Put(second)
	if a, b, c := shelf.Get(), shelf.Get(), shelf.Get(); a != second || b != first || c == first || c == second || first == second {
		t.Errorf("put %p and %p, got %p, %p and %p", first, second, a, b, c)
	}
}

func TestShelf_KeepsItemsOnlyWhileInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shelf Shelf[int]
		item := shelf.Get()
		for range 5 {
			shelf.Put(item)
			if time.Sleep(keptFor / 2); shelf.Get() != item {
				t.Fatal("a busy shelf lost its item")
			}
		}
		shelf.Put(item)
		if time.Sleep(2 * keptFor); shelf.Get() == item {
			t.Error("an idle shelf kept its item")
		}
	})
}
