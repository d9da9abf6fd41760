package prefetch

import (
	"bytes"
	"testing"
)

func TestBytesReturnsAndChangesNothing(t *testing.T) {
	data := bytes.Repeat([]byte{7}, 300)
	Bytes(nil)
	for from := range 130 {
		for to := from; to <= len(data); to++ {
			Bytes(data[from:to])
		}
	}
	if !bytes.Equal(data, bytes.Repeat([]byte{7}, 300)) {
		t.Fatalf("the data became %v", data)
	}
}
