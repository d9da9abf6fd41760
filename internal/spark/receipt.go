package spark

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const receiptMark = "dayclose-receipt "

// A Receipt is the one line that a decide task prints, once all its files are staged. Spark
// returns that of one attempt for each task, so the files of other attempts are never used.
type Receipt struct {
	Buckets []Bucket
	Records int64  // in those buckets
	Mail    string // the name of the file that holds the task's results
}

// A Bucket is one that arrived whole, with what its trailers said of the whole job.
type Bucket struct {
	Number     int
	AllRecords int64
	AllDigest  uint64
}

// Print ends a decide task.
func (r *Receipt) Print(out io.Writer) error {
	line, err := json.Marshal(r)
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", receiptMark, line)
	}
	return err
}

// ReadReceipts finds the receipts in what spark-sql printed, and fails unless they account for each record once.
func ReadReceipts(printed string, tasks int) ([]Receipt, error) {
	var receipts []Receipt
	var buckets []Bucket
	var records int64
	for line := range strings.Lines(printed) {
		if text, found := strings.CutPrefix(line, receiptMark); found {
			var r Receipt
			if err := json.Unmarshal([]byte(text), &r); err != nil || len(r.Buckets) == 0 {
				return nil, errors.New("a task's receipt was damaged on its way through Spark")
			}
			receipts, buckets, records = append(receipts, r), append(buckets, r.Buckets...), records+r.Records
		}
	}
	slices.SortFunc(buckets, func(a, b Bucket) int { return cmp.Compare(a.Number, b.Number) })
	for number := range max(tasks, len(buckets)) {
		if number >= len(buckets) || buckets[number].Number != number {
			return nil, fmt.Errorf("Spark reported success, but did not return each of %d buckets once (it returned %d)", tasks, len(buckets))
		}
	}
	for _, b := range buckets {
		// Buckets may come from different attempts of a scan task, which must then have read the same.
		if b.AllDigest != buckets[0].AllDigest || b.AllRecords != records {
			return nil, errors.New("Spark ran a task again, and it read other rows than before: an input is changing; run again once it has settled")
		}
	}
	slices.SortFunc(receipts, func(a, b Receipt) int { return cmp.Compare(a.Buckets[0].Number, b.Buckets[0].Number) })
	return receipts, nil
}
