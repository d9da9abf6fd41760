package changelog

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// gram is the number of bytes that a sieve looks at in one step.
const gram = 4

// A sieve searches for several needles at once. It looks only at every few bytes, close
// enough that each occurrence must cover one of them, which is several times faster than bytes.Contains.
type sieve struct {
	needles [][]byte
	step    int // 0 if a needle is too short for sampling
	longest int
	grams   [1 << 13]bool // by hash, those that occur in a needle
}

func hashGram(text []byte) uint32 { return binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> (32 - 13) }

// with returns a sieve for the needles, which is s itself if they have not changed. No needles give nil.
func (s *sieve) with(needles [][]byte) *sieve {
	if len(needles) == 0 {
		return nil
	}
	if s != nil && slices.EqualFunc(s.needles, needles, bytes.Equal) {
		return s
	}
	s = &sieve{step: len(needles[0])}
	for _, needle := range needles {
		s.needles = append(s.needles, slices.Clone(needle))
		s.step, s.longest = min(s.step, max(len(needle)-gram+1, 0)), max(s.longest, len(needle))
		for ; len(needle) >= gram; needle = needle[1:] {
			s.grams[hashGram(needle)] = true
		}
	}
	return s
}

// passes reports whether a message holds a needle, or an escape that could hide one.
func (s *sieve) passes(message []byte) bool {
	if s == nil || bytes.IndexByte(message, '\\') >= 0 {
		return true
	}
	if s.step == 0 {
		return s.within(message)
	}
	for at, step := 0, s.step; at+gram <= len(message); at += step {
		if s.grams[hashGram(message[at:at+gram])] && s.within(message[max(at+gram-s.longest, 0):min(at+s.longest, len(message))]) {
			return true
		}
	}
	return false
}

func (s *sieve) within(text []byte) bool {
	return slices.ContainsFunc(s.needles, func(needle []byte) bool { return bytes.Contains(text, needle) })
}
