// Package spare passes one small job's buffers on to the next. For hundreds of
// small tables, growing them anew costs more than filling them.
package spare

import (
	"sync"
	"time"
)

// keptFor is how long a shelf that nothing is put on keeps its memory.
const keptFor = time.Second

// A Shelf is a sync.Pool for few, large items. A Pool hides one for each
// thread from the others, and so loses most of them between collections.
type Shelf[T any] struct {
	mu     sync.Mutex
	items  []*T
	expiry *time.Timer
}

// Get returns the item that was put last, or a new one.
func (s *Shelf[T]) Get() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.items) - 1
	if last < 0 {
		return new(T)
	}
	item := s.items[last]
	s.items[last], s.items = nil, s.items[:last]
	return item
}

// Put gives an item up.
func (s *Shelf[T]) Put(item *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = append(s.items, item)
	if s.expiry == nil {
		s.expiry = time.AfterFunc(keptFor, s.clear)
	}
	s.expiry.Reset(keptFor)
}

func (s *Shelf[T]) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = nil
}
