// Package hugepage makes large slices for which the system is asked to use huge pages:
// faulting in small ones costs more than filling them.
package hugepage

import "unsafe"

// Make is make([]T, n).
func Make[T any](n int) []T {
	slice := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= 2<<20 {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(&slice[0])), size))
	}
	return slice
}
