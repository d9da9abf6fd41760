package sources

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestChunker_NumbersTheLinesOfChunksOfAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for len(text) < 12*chunkSize {
		text = append(text, strings.Repeat("x", random.IntN(1<<random.IntN(16)))+"\n"...)
	}
	for _, size := range []int{0, chunkSize, 3*chunkSize + 1, sharedChunkSize} {
		chunks := &chunker{text: bytes.NewReader(text), size: size, cut: cutLines}
		var buffer, read []byte
		for {
			chunk, line, err := chunks.next(&buffer)
			if want := bytes.Count(read, []byte("\n")); int(line) != want {
				t.Fatalf("size %d: line %d is called %d", size, want, line)
			}
			if read = append(read, chunk...); err != nil {
				if err != io.EOF || !bytes.Equal(read, text) {
					t.Errorf("size %d: read %d of %d bytes: %v", size, len(read), len(text), err)
				}
				break
			}
		}
	}
}
