package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// overhead is what the process needs beside its budget.
	overhead = 48 << 20
	// leastGarbage may gather before a collection, unless the heap is small.
	leastGarbage = 64 << 20
	// garbagePercent is GOGC, of the part of the heap that a collection must scan.
	garbagePercent = 800
)

// limitMemory keeps the heap to the budget, and sets the pace of collections.
func limitMemory(budget int64) {
	debug.SetMemoryLimit(budget + overhead)
	paceCollections(struct{}{})
}

// paceCollections runs after each collection. Most of the heap is buffers without pointers, which cost a collection
// nothing. Counting them would let garbage fill the budget, and a new page costs more than collecting an old one.
func paceCollections(struct{}) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(gcPercent(heap[0].Value.Uint64(), heap[1].Value.Uint64()))
	runtime.AddCleanup(new(*byte), paceCollections, struct{}{})
}

// gcPercent is the GOGC for a heap of live bytes, of which some are scanned.
func gcPercent(live, scanned uint64) int {
	garbage := max(leastGarbage, scanned*garbagePercent/100)
	return int(min(garbagePercent, garbage*100/max(live, 1)+1))
}
