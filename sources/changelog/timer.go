package changelog

import "dayclose/internal/clock"

// A Timer tells when messages were committed, without converting their rows. It is for one goroutine.
type Timer struct{ decoder *Decoder }

// Commit gives NoInstant for anything but a change: a tombstone, a snapshot row or a broken message.
func (t *Timer) Commit(message []byte) clock.Instant {
	if t.decoder == nil {
		format, ok := Detect(message)
		if !ok || format == Rows {
			return clock.NoInstant
		}
		t.decoder = NewDecoder(format, func(string, string) *Table { return nil })
	}
	if t.decoder.Decode(message) != nil || t.decoder.stream == nil {
		return clock.NoInstant
	}
	commit := t.decoder.stream.Latest
	t.decoder.stream.Latest = clock.NoInstant
	return commit
}
