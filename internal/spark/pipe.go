package spark

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"

	"github.com/klauspost/compress/s2"

	"dayclose/internal/bucket"
)

// A frame is one line of base64, since Spark's pipe alters tabs, line ends, \N and bytes that
// are not UTF-8. It holds a checksum of the rest, a kind, a slice, a bucket and a body.
const (
	blockFrame   = 'b' // the body is a compressed block
	trailerFrame = 't' // the body is a trailer
	frameHeader  = 4 + 1 + 4 + 4
	maxFrameLine = 1 << 30
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A trailer ends what one scan task sent to one bucket. Spark counts a task as a success
// if its output ends, so only the trailer shows that nothing is missing.
type trailer struct {
	Blocks uint64 // the sum of the block frames' checksums
	// Records and Digest cover all that the task sent to any bucket.
	Records int64
	Digest  uint64
	Shared  []byte `json:",omitempty"`
	Relayed []byte `json:",omitempty"`
}

// A Sender writes a scan task's output. Add records, and then call Finish.
type Sender struct {
	*bucket.Exporter
	out         *bufio.Writer
	slice       int
	labels      []int
	sums        []uint64
	packed      []byte
	frame, line []byte
}

// NewSender starts the output of one of so many scan tasks.
func NewSender(out io.Writer, budget *bucket.Budget, slice, tasks int) *Sender {
	s := &Sender{out: bufio.NewWriterSize(out, 64<<10), slice: slice, labels: labels(tasks), sums: make([]uint64, tasks)}
	s.Exporter = budget.NewExporter(tasks, func(to int, block []byte) error {
		s.packed = s2.EncodeSnappy(s.packed[:cap(s.packed)], block)
		sum, err := s.send(blockFrame, to, s.packed)
		s.sums[to] += uint64(sum) + 1
		return err
	})
	return s
}

func (s *Sender) send(kind byte, to int, body []byte) (checksum uint32, err error) {
	s.frame = binary.BigEndian.AppendUint32(append(s.frame[:0], 0, 0, 0, 0, kind), uint32(s.slice))
	s.frame = append(binary.BigEndian.AppendUint32(s.frame, uint32(to)), body...)
	checksum = crc32.Checksum(s.frame[4:], castagnoli)
	binary.BigEndian.PutUint32(s.frame, checksum)
	s.line = append(strconv.AppendInt(s.line[:0], int64(s.labels[to]), 10), '\t')
	s.line = append(base64.StdEncoding.AppendEncode(s.line, s.frame), '\n')
	_, err = s.out.Write(s.line)
	return checksum, err
}

// Finish sends the trailers. Every decide task gets shared, and just one gets relayed.
func (s *Sender) Finish(shared, relayed []byte) error {
	if err := s.Flush(); err != nil {
		return err
	}
	for to, sum := range s.sums {
		t := trailer{Blocks: sum, Records: s.Records, Digest: s.Digest, Shared: shared}
		if to == s.slice {
			t.Relayed = relayed
		}
		body, err := json.Marshal(t)
		if err == nil {
			_, err = s.send(trailerFrame, to, body)
		}
		if err != nil {
			return err
		}
	}
	return s.out.Flush()
}

// Received is what a decide task has been sent, besides its records.
type Received struct {
	Receipt
	Shared  [][]byte // one from each scan task
	Relayed [][]byte
}

// A route is the way from one scan task to one bucket.
type route struct{ slice, bucket int }

var errDamaged = errors.New("a block was damaged on its way through Spark; check that its configuration leaves the output of TRANSFORM alone")

// Receive reads a decide task's input into a set, and fails unless each of its buckets is whole.
func Receive(in io.Reader, into *bucket.Writer, tasks int) (*Received, error) {
	r := &Received{}
	sums, trailers := map[route]uint64{}, map[route][]trailer{}
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 1<<20), maxFrameLine)
	var frame, block []byte
	for lines.Scan() {
		var err error
		if frame, err = base64.StdEncoding.AppendDecode(frame[:0], lines.Bytes()); err != nil || len(frame) < frameHeader {
			return nil, errDamaged
		}
		checksum, body := binary.BigEndian.Uint32(frame), frame[frameHeader:]
		from := route{int(binary.BigEndian.Uint32(frame[5:])), int(binary.BigEndian.Uint32(frame[9:]))}
		if checksum != crc32.Checksum(frame[4:], castagnoli) || from.slice >= tasks || from.bucket >= tasks {
			return nil, errDamaged
		}
		if frame[4] == trailerFrame {
			var t trailer
			if json.Unmarshal(body, &t) != nil {
				return nil, errDamaged
			}
			trailers[from] = append(trailers[from], t)
			continue
		}
		if block, err = s2.Decode(block[:cap(block)], body); err != nil {
			return nil, errDamaged
		}
		records, err := into.Import(block)
		if err != nil {
			return nil, err
		}
		r.Records += records
		sums[from] += uint64(checksum) + 1
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	return r, r.settle(sums, trailers, tasks)
}

// settle holds the blocks of each bucket that was met against the trailers.
func (r *Received) settle(sums map[route]uint64, trailers map[route][]trailer, tasks int) error {
	met := make([]bool, tasks)
	for from := range sums {
		met[from.bucket] = true
	}
	for from := range trailers {
		met[from.bucket] = true
	}
	for number := range tasks {
		if !met[number] {
			continue
		}
		whole := Bucket{Number: number}
		for slice := range tasks {
			from := route{slice, number}
			if len(trailers[from]) != 1 || trailers[from][0].Blocks != sums[from] {
				return fmt.Errorf("what scan task %d sent to bucket %d did not arrive exactly once; run again", slice, number)
			}
			t := trailers[from][0]
			whole.AllRecords += t.Records
			whole.AllDigest += t.Digest
			if len(r.Buckets) == 0 {
				r.Shared = append(r.Shared, t.Shared)
			}
			if slice == number {
				r.Relayed = append(r.Relayed, t.Relayed)
			}
		}
		r.Buckets = append(r.Buckets, whole)
	}
	return nil
}
