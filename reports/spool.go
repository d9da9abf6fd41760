package reports

import (
	"bytes"
	"io"
	"os"
	"slices"

	"dayclose/internal/bucket"
	"dayclose/internal/natural"
	"dayclose/internal/table"
	"dayclose/reconcile"
)

// spoolSize is how much of one worker's lines of one severity stays in memory.
const spoolSize = 2 << 20

// A spool holds lines back, so that suspect ones can go first.
type spool struct {
	lines []byte
	ends  []int32
	file  *os.File
}

func (s *spool) add(budget *bucket.Budget, row table.Row) (err error) {
	s.lines = AppendCSV(s.lines, reconcile.FindingSchema, row)
	if s.ends = append(s.ends, int32(len(s.lines))); len(s.lines) < spoolSize {
		return nil
	}
	if s.file == nil {
		if s.file, err = budget.TempFile(); err != nil {
			return err
		}
	}
	_, err = s.file.Write(s.lines)
	s.lines, s.ends = s.lines[:0], s.ends[:0]
	return err
}

// writeSpools writes the lines of one severity: by key if they are few, since people read those.
func writeSpools(out io.Writer, spools []*spool) error {
	var lines [][]byte
	sorted := true
	for _, s := range spools {
		if s.file != nil {
			sorted = false
			if _, err := s.file.Seek(0, io.SeekStart); err != nil {
				return err
			}
			if _, err := io.Copy(out, s.file); err != nil {
				return err
			}
		}
		start := int32(0)
		for _, end := range s.ends {
			lines, start = append(lines, s.lines[start:end]), end
		}
	}
	if sorted && len(lines) <= 20_000 {
		slices.SortFunc(lines, natural.Compare)
	}
	_, err := out.Write(bytes.Join(lines, nil))
	return err
}
