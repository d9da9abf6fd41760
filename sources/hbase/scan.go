package hbase

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"dayclose/sources/service"
)

// A span is a range of row keys and of cell times.
type span struct {
	start, stop []byte
	from, to    int64
	filter      *pb.Filter
}

// A cursor is a scan in progress. It stands in for gohbase's scanner, which does not number its
// requests: when an answer is lost that one asks again, is given the rows after it, and reports no error.
type cursor struct {
	span // start moves past each complete row

	scanner *uint64 // on the region server, if one is open
	calls   uint64
	row     []*pb.Cell // may go on in the next answer
}

// maxRestarts bounds the fresh starts within one row, each of which would otherwise get new patience.
const maxRestarts = 10

// scan passes on the cells of each row in a span, delete markers included.
func (t *Table) scan(ctx context.Context, s span, each func([]*pb.Cell) error) error {
	c, restarts := &cursor{span: s}, 0
	endRow := func() error {
		row := c.row
		if len(row) == 0 {
			return nil
		}
		c.row, c.start, restarts = nil, successor(row[0].Row), 0
		return each(row)
	}
	for {
		var answer *pb.ScanResponse
		var regionEnd []byte
		err := t.Retry(ctx, func(ctx context.Context) (err error) {
			if answer, regionEnd, err = t.next(ctx, c); err != nil && c.scanner != nil {
				c.scanner, c.row = nil, nil
				if restarts++; restarts > maxRestarts {
					return service.Final(fmt.Errorf("gave up after %d tries: %w", maxRestarts, err))
				}
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		for _, result := range answer.Results {
			if len(c.row) > 0 && len(result.Cell) > 0 && !bytes.Equal(c.row[0].Row, result.Cell[0].Row) {
				if err := endRow(); err != nil {
					return err
				}
			}
			c.row = append(c.row, result.Cell...)
		}
		finished := answer.MoreResults != nil && !*answer.MoreResults
		if answer.GetMoreResultsInRegion() && !finished {
			continue
		}
		if err := endRow(); err != nil || finished || len(regionEnd) == 0 || len(c.stop) > 0 && bytes.Compare(regionEnd, c.stop) >= 0 {
			return err
		}
		c.scanner, c.start = nil, regionEnd
	}
}

// next asks for the next cells, and says where their region ends.
func (t *Table) next(ctx context.Context, c *cursor) (*pb.ScanResponse, []byte, error) {
	options := []func(hrpc.Call) error{hrpc.MaxVersions(math.MaxInt32), hrpc.CacheBlocks(false)}
	if family := t.Options["family"]; family != "" {
		options = append(options, hrpc.Families(map[string][]string{family: nil}))
	}
	if c.scanner != nil {
		options = append(options, hrpc.ScannerID(*c.scanner))
	}
	scan, err := hrpc.NewScanRange(ctx, []byte(t.Name), c.start, c.stop, options...)
	if err != nil {
		return nil, nil, service.Final(err)
	}
	message, err := t.client.SendRPC(&request{scan, c.span, c.calls})
	if err != nil {
		return nil, nil, explain(err)
	}
	answer := message.(*pb.ScanResponse)
	if c.calls++; c.scanner == nil {
		c.scanner, c.calls = answer.ScannerId, 0
	}
	return answer, scan.Region().StopKey(), nil
}

// A request adds to gohbase's what that has no option for.
type request struct {
	*hrpc.Scan
	span span
	call uint64
}

func (r *request) ToProto() proto.Message {
	message := r.Scan.ToProto().(*pb.ScanRequest)
	scan := message.Scan
	if scan == nil {
		message.NextCallSeq = &r.call
		return message
	}
	scan.Filter, scan.TimeRange = r.span.filter, &pb.TimeRange{From: new(uint64(max(r.span.from, 0)))}
	if r.span.to > 0 {
		scan.TimeRange.To = new(uint64(r.span.to))
	}
	// A raw scan shows deletes, and the cells that they hide.
	scan.Attribute = []*pb.NameBytesPair{{Name: new("_raw_"), Value: []byte{0xff}}}
	return message
}

// explain cuts the Java stack trace from an error, and marks one that will not pass.
func explain(err error) error {
	if errors.Is(err, gohbase.TableNotFound) {
		return service.Final(errors.New("there is no such table: check its name and namespace"))
	}
	first, _, cut := strings.Cut(err.Error(), "\n")
	if cut {
		err = errors.New(first)
	}
	switch {
	case strings.Contains(first, "NoSuchColumnFamilyException"):
		return service.Final(errors.New("the table has no such family: check the option family"))
	case strings.Contains(first, "AccessDeniedException"):
		return service.Final(errors.New("HBase denied access: set HADOOP_USER_NAME to a user who may read the table"))
	}
	return err
}
