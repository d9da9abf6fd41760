package bucket

import "syscall"

// newSlab asks for huge pages: faulting in small ones costs more than filling them.
func newSlab() []byte {
	slab := make([]byte, slabSize)
	_ = syscall.Madvise(slab, syscall.MADV_HUGEPAGE) // only advice
	return slab
}
