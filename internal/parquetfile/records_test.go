package parquetfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"

	"dayclose/internal/clock"
)

// checkPlan bends any numbers into a plan, whose block the library must decode to src.
func checkPlan(t *testing.T, src []byte, start uint16, stride, head, middle, phase uint8) {
	p := recordPlan{stride: minCopyBytes + 1 + int(stride)%(maxCopyBytes-minCopyBytes)}
	p.head, p.phase = minCopyBytes+int(head)%(p.stride-minCopyBytes), int(phase)%p.stride
	if n := int(middle) % 9; n >= minCopyBytes && p.head+n <= p.stride {
		p.middle = n
	}
	block := p.compress(nil, src[:len(src):len(src)], min(int(start), len(src)), new(recordTables))
	if got, err := snappy.DecodeStrict(nil, block); err != nil || !bytes.Equal(got, src) {
		t.Fatalf("%+v on %d bytes: %v", p, len(src), err)
	}
}

func FuzzRecordPlan(f *testing.F) {
	f.Add(bytes.Repeat([]byte("2019-07-31 10:00:00"), 20), uint16(3), uint8(14), uint8(7), uint8(6), uint8(0))
	f.Fuzz(checkPlan)
}

func TestAnyPlanDecodes(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	for range 300 {
		src, noise := make([]byte, rng.IntN(1<<rng.IntN(19))), 1+rng.IntN(20)
		for i := range src {
			if rng.IntN(noise) == 0 {
				src[i] = byte(rng.IntN(1 + 64/noise))
			}
		}
		checkPlan(t, src, uint16(rng.IntN(200)), uint8(rng.IntN(1+rng.IntN(60))), uint8(rng.Int()), uint8(rng.Int()), uint8(rng.Int()))
	}
}

func TestUsualColumnsGetAPlanThatStaysSmall(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 10))
	text := func(dst []byte, s string) []byte { return setLength(append(append(dst, 0, 0, 0, 0), s...), len(dst)) }
	columns := []struct {
		name string
		add  func([]byte) []byte
	}{
		{"id", func(dst []byte) []byte { return binary.LittleEndian.AppendUint64(dst, rng.Uint64N(9e7)) }},
		{"amount", func(dst []byte) []byte { return binary.BigEndian.AppendUint64(dst, rng.Uint64N(2e7)) }},
		{"time", func(dst []byte) []byte { return text(dst, clock.Wall(rng.Int64N(86400)*clock.Second).String()) }},
		{"code", func(dst []byte) []byte { return text(dst, fmt.Sprintf("LN%018d", rng.Int64N(9e15))) }},
	}
	var scratch compressScratch
	for _, column := range columns {
		var c compressor
		for range 2 {
			var page []byte
			for range 10000 {
				page = column.add(page)
			}
			block := c.compress(&scratch, page, 0, 10000, column.name == "id")
			if library := len(s2.EncodeSnappy(nil, page)); c.plan.stride == 0 || len(block) > library*11/10 || !bytes.Equal(must(snappy.DecodeStrict(nil, block)), page) {
				t.Errorf("%s: %d bytes by %+v, %d by the library", column.name, len(block), c.plan, library)
			}
		}
	}
}
