package hbase

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"github.com/tsuna/gohbase/region"
	"google.golang.org/protobuf/proto"

	"dayclose/sources/service"
)

// parseCells reads words such as 5:a=1 (a put at second 5), 5:a- (the column deleted),
// 5:a^ (that one put taken back) and 5:- (the row deleted).
func parseCells(text string) (cells []*pb.Cell) {
	for word := range strings.FieldsSeq(text) {
		at, rest, _ := strings.Cut(word, ":")
		second, _ := strconv.ParseUint(at, 10, 32)
		name, value, _ := strings.Cut(strings.TrimRight(rest, "-^"), "=")
		kind := pb.CellType_PUT
		switch {
		case rest == "-":
			kind = pb.CellType_DELETE_FAMILY
		case strings.HasSuffix(rest, "-"):
			kind = pb.CellType_DELETE_COLUMN
		case strings.HasSuffix(rest, "^"):
			kind = pb.CellType_DELETE
		}
		cells = append(cells, &pb.Cell{Qualifier: []byte(name), Value: []byte(value), Timestamp: new(second * 1000), CellType: &kind})
	}
	return cells
}

func spell(versions []Version) string {
	var all []string
	for _, v := range versions {
		var words []string
		for _, c := range v.Cells {
			word := fmt.Sprintf("%s=%s", c.Name, c.Value)
			if c.Value == nil {
				word += "NULL"
			}
			if c.Stale {
				word = "(" + word + ")"
			}
			words = append(words, word)
		}
		slices.Sort(words)
		if v.Deleted {
			words = append(words, "deleted")
		}
		all = append(all, fmt.Sprint(v.Time/1000, words))
	}
	return strings.Join(all, " ")
}

var histories = []struct{ name, cells, want string }{
	{"whole rows", "2:a=2 1:a=1 2:b= 1:b=x", "1 [a=1 b=x] 2 [a=2 b=]"},
	{"a skipped cell", "2:a=2 1:a=1 1:b=x", "1 [a=1 b=x] 2 [(b=x) a=2]"},
	{"a deleted cell", "2:a=2 1:a=1 2:b- 1:b=x", "1 [a=1 b=x] 2 [a=2 b=NULL]"},
	{"a put for each cell", "101:a=2 1:a=1 102:b=y 2:b=x", "2 [a=1 b=x] 102 [a=2 b=y]"},
	{"a new column much later", "1:a=1 100:b=x", "1 [a=1] 100 [(a=1) b=x]"},
	{"deleted and put again", "2:- 3:a=2 1:a=1 1:b=x", "1 [a=1 b=x] 2 [a=1 b=x deleted] 3 [a=2]"},
	{"a delete hides a put of its time", "1:- 1:a=1", "1 [a=1 deleted]"},
	{"a put taken back", "2:a^ 2:a=2 1:a=1", "1 [a=1]"},
	{"two puts of one time", "1:a=new 1:a=old", "1 [a=new]"},
}

func TestReplay(t *testing.T) {
	for _, h := range histories {
		if versions, err := replay(parseCells(h.cells)); err != nil || spell(versions) != h.want {
			t.Errorf("%s: got %s, %v; want %s", h.name, spell(versions), err, h.want)
		}
	}
	twice := parseCells("1:a=1 1:a=2")
	twice[1].Family = []byte("other")
	if _, err := replay(twice); err == nil {
		t.Error("one name in two families was accepted")
	}
}

func FuzzReplay(f *testing.F) {
	for _, h := range histories {
		f.Add(h.cells)
	}
	f.Fuzz(func(t *testing.T, cells string) {
		versions, _ := replay(parseCells(cells))
		for i := 1; i < len(versions); i++ {
			if versions[i].Time <= versions[i-1].Time {
				t.Errorf("out of order: %s", spell(versions))
			}
		}
	})
}

// A regionServer has two regions, and answers with three cells at a time, so rows of two cells get cut.
type regionServer struct {
	rows    []string
	lose    func() bool // the answer is lost, and the request sent again, as gohbase does
	left    []*pb.Result
	nextSeq uint64
}

func (s *regionServer) SendRPC(call hrpc.Call) (proto.Message, error) {
	start, stop := "", "m"
	if string(call.Key()) >= stop {
		start, stop = stop, ""
	}
	call.SetRegion(region.NewInfo(1, nil, nil, nil, []byte(start), []byte(stop)))
	request := call.ToProto().(*pb.ScanRequest)
	if request.Scan != nil {
		s.left, s.nextSeq = nil, 0
		for _, row := range s.rows {
			if row >= string(request.Scan.StartRow) && (stop == "" || row < stop) {
				for _, cell := range parseCells("1:a=1 1:b=2") {
					cell.Row = []byte(row)
					s.left = append(s.left, &pb.Result{Cell: []*pb.Cell{cell}})
				}
			}
		}
	} else if s.nextSeq++; request.NextCallSeq != nil && *request.NextCallSeq != s.nextSeq-1 {
		return nil, errors.New("OutOfOrderScannerNextException\n\tat org.apache")
	}
	answer := &pb.ScanResponse{ScannerId: proto.Uint64(1), Results: s.left[:min(3, len(s.left))]}
	s.left = s.left[len(answer.Results):]
	answer.MoreResultsInRegion = new(len(s.left) > 0)
	if request.Scan == nil && s.lose() {
		return s.SendRPC(call)
	}
	return answer, nil
}

func TestScanSurvivesLostAnswers(t *testing.T) {
	rows, calls := strings.Split("abcdefgmnopqrs", ""), 0
	server := &regionServer{rows: rows, lose: func() bool { calls++; return calls%2 == 0 }}
	table := &Table{URL: &service.URL{Timeout: time.Minute}, client: server}
	var got []string
	err := table.Scan(t.Context(), Query{}, func(key []byte, versions []Version) error {
		if got = append(got, string(key)); spell(versions) != "1 [a=1 b=2]" {
			t.Errorf("row %s is %s", key, spell(versions))
		}
		return nil
	})
	if err != nil || !slices.Equal(got, rows) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestPrefixEnd(t *testing.T) {
	for prefix, want := range map[string]string{"": "", "20190731_": "20190731`", "a\xff": "b", "\xff": ""} {
		if got := string(prefixEnd(prefix)); got != want {
			t.Errorf("%q: got %q", prefix, got)
		}
	}
}
