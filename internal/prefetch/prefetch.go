//go:build amd64 || arm64

// Package prefetch asks the processor for memory ahead of its use. Go has no word for
// that, and a plain load will not do: the instructions behind it soon have to wait.
package prefetch

// Bytes starts to bring data into the cache. It reads and changes nothing.
//
//go:noescape
func Bytes(data []byte)
