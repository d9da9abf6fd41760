package sources

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"dayclose/internal/store"
)

// Logs opens each change log once, for all the tables that are in it. A nil Logs shares nothing.
type Logs struct {
	opened sync.Map // what decides a log's parts and how they are read, to a *sharedLog
}

type sharedLog struct {
	once  sync.Once
	input *Input
	err   error
}

// Open is the function Open, but gives equal options the same Input where that is a change log.
func (l *Logs) Open(ctx context.Context, resolver *store.Resolver, options Options) (*Input, error) {
	if l == nil || options.Text.Check() != nil {
		return Open(ctx, resolver, options)
	}
	key := fmt.Sprintf("%q %q %v %v %v %v %q", options.Flag, options.Paths, options.Day, options.AllDays, options.Lookahead, options.Zone, options.Encoding)
	found, _ := l.opened.LoadOrStore(key, &sharedLog{})
	shared, first := found.(*sharedLog), false
	shared.once.Do(func() {
		shared.input, shared.err = Open(ctx, resolver, options)
		first = true
	})
	// Rows are read by a table's own schema, so even a failure may be one table's. But no
	// table should wait again for a server that has not answered.
	if first || shared.err == nil && shared.input.Log || shared.err != nil && slices.ContainsFunc(options.Paths, isServer) {
		return shared.input, shared.err
	}
	return Open(ctx, resolver, options)
}
