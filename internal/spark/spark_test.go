package spark

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dayclose/internal/bucket"
)

const tasks = 3

// scanned returns the frames that scan tasks send to each bucket, and the values by key that they hold.
func scanned(t testing.TB, seed uint64) (frames [tasks][]string, want map[string]string) {
	want, random := map[string]string{}, rand.NewChaCha8([32]byte{byte(seed)})
	for slice := range tasks {
		var out bytes.Buffer
		sender := NewSender(&out, bucket.NewBudget(1<<16, 1, ""), slice, tasks)
		for i := range 200 {
			value := make([]byte, []int{0, 1, 100, 20_000}[i%4]*(i%7)/6)
			_, _ = random.Read(value)
			key := fmt.Sprintf("\t\n\\N\xff%d.%d", slice, i)
			want[key] = string(value)
			check(t, sender.Add([]byte(key), value))
		}
		check(t, sender.Finish([]byte{byte(slice)}, fmt.Append(nil, "of ", slice)))
		for line := range strings.Lines(out.String()) {
			var label int
			var frame string
			_, err := fmt.Sscan(line, &label, &frame)
			check(t, err)
			frames[Partition(label, tasks)] = append(frames[Partition(label, tasks)], frame+"\n")
		}
	}
	return frames, want
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive(frames []string, got map[string]string) (*Received, error) {
	set := bucket.NewBudget(16<<20, 1, "").NewSet(0)
	defer set.Close()
	received, err := Receive(strings.NewReader(strings.Join(frames, "")), set.Writer(0), tasks)
	if err != nil {
		return nil, err
	}
	return received, set.Group(context.Background(), func(_ int, key []byte, values [][]byte) error {
		got[string(key)] += string(bytes.Join(values, nil))
		return nil
	})
}

func receipts(t *testing.T, frames ...[]string) string {
	var printed strings.Builder
	for _, own := range frames {
		received, err := receive(own, map[string]string{})
		check(t, err)
		check(t, received.Print(&printed))
	}
	return "a line of another's\n" + printed.String()
}

func TestAnyBytesArriveOnce(t *testing.T) {
	frames, want := scanned(t, 1)
	got := map[string]string{}
	for number, own := range frames {
		slices.Reverse(own)
		received, err := receive(own, got)
		check(t, err)
		if len(received.Buckets) != 1 || fmt.Sprint(received.Shared) != "[[0] [1] [2]]" || fmt.Sprintf("%s", received.Relayed) != fmt.Sprintf("[of %d]", number) {
			t.Errorf("task %d received %+v", number, received)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %d keys, which differ from the %d sent", len(got), len(want))
	}
	_, err := ReadReceipts(receipts(t, frames[:]...), tasks)
	check(t, err)
}

func TestEachLostDoubledOrAlteredFrameIsNoticed(t *testing.T) {
	all, _ := scanned(t, 1)
	frames := all[0]
	for i, frame := range frames {
		for name, instead := range map[string][]string{
			"lost": nil, "doubled": {frame, frame}, "cut": {frame[:len(frame)/8*4] + "\n"}, "altered": {strings.ToUpper(frame)},
		} {
			if _, err := receive(slices.Concat(frames[:i], instead, frames[i+1:]), map[string]string{}); err == nil {
				t.Errorf("frame %d was %s, unnoticed", i, name)
			}
		}
	}
}

func TestReceiptsMustBalance(t *testing.T) {
	first, _ := scanned(t, 1)
	changed, _ := scanned(t, 2) // as many records, with other values
	for name, c := range map[string]struct{ printed, want string }{
		"none":    {"", "each of 3 buckets once"},
		"lost":    {receipts(t, first[0], first[2]), "each of 3 buckets once"},
		"doubled": {receipts(t, first[0], first[1], first[2], first[2]), "each of 3 buckets once"},
		"mixed":   {receipts(t, first[0], first[1], changed[2]), "an input is changing"},
		"cut":     {receipts(t, first[0])[:60], "damaged"},
	} {
		if _, err := ReadReceipts(c.printed, tasks); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func FuzzReceive(f *testing.F) {
	frames, _ := scanned(f, 1)
	f.Add(frames[0][len(frames[0])-1])
	f.Add("\\N\n\n")
	f.Fuzz(func(t *testing.T, input string) {
		if received, err := receive([]string{input}, map[string]string{}); err == nil && received.Records > 0 {
			t.Errorf("%d records without their trailers", received.Records)
		}
		_, _ = ReadReceipts(receiptMark+input, tasks)
		_, _ = explain(strings.NewReader(input))
	})
}

func TestPartitionIsSparks(t *testing.T) {
	// SELECT hash(1), hash(2), hash(3)
	for label, hash := range map[int]int{1: -559580957, 2: 1765031574, 3: -1823081949} {
		if got, want := Partition(label, 1999), (hash%1999+1999)%1999; got != want {
			t.Errorf("label %d goes to task %d, want %d", label, got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	if got, want := literal(hadoopURL("s3://b/it's;${x}---/*\\😀")), `'s3a://b/it\u0027s\u003B\u0024\u007Bx\u007D-\u002D-/\u002A\u005C\uD83D\uDE00'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := escapePath("/t m+p/a;'${x}#--"), "/t%20m%2Bp/a%3B%27%24%7Bx%7D%23-%2D"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALongFailureKeepsItsPlaceAndAdvice(t *testing.T) {
	var stderr strings.Builder
	PrintFailure(&stderr, "文件, line 3: "+strings.Repeat("x", 5000)+"; give --null", true)
	quoted := stderr.String()[stderr.Len()-2000:]
	_, failure := explain(strings.NewReader("Job aborted: Subprocess exited with status 1. Error: " + quoted))
	if text := fmt.Sprint(failure); !strings.HasPrefix(text, "文件, line 3") || !strings.HasSuffix(text, "give --null") {
		t.Errorf("got %s", text)
	}
}
