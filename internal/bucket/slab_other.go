//go:build !linux

package bucket

func newSlab() []byte { return make([]byte, slabSize) }
