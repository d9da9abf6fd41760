// Package hugepage makes large slices for which the system is asked to use huge pages:
// faulting in small ones costs more than filling them.
package hugepage

import "unsafe"

// Make is make([]T, n).
func Make[T byte | int64 | uint64](n int) []T {
	slice := make([]T, n)
	if size := n * int(unsafe.Sizeof(T(0))); size >= 2<<20 {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(&slice[0])), size))
	}
	return slice
}
