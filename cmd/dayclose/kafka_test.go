package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"dayclose/realtest/truth"
)

// capturedRecords returns Maxwell's messages of the days that match, stamped so long after their commits.
func capturedRecords(t *testing.T, days string, delay time.Duration) (records []*kgo.Record) {
	paths, _ := filepath.Glob(filepath.Join(captures, "maxwell", days, "*"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(content) {
			var message struct {
				TS   int64
				Data struct{ ID json.RawMessage }
			}
			if err := json.Unmarshal(line, &message); err != nil {
				t.Fatal(err)
			}
			records = append(records, &kgo.Record{Key: message.Data.ID, Value: line, Timestamp: time.Unix(message.TS, 0).Add(delay)})
		}
	}
	return records
}

// startTopic returns the URL of a topic of these records.
func startTopic(t *testing.T, records []*kgo.Record) string {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(3, "log"))
	t.Cleanup(cluster.Close)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("log"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
	return "kafka://" + cluster.ListenAddrs()[0] + "/log"
}

// fuseTopic closes the loans' day from a topic of these records, and returns what the command printed.
func fuseTopic(t *testing.T, records []*kgo.Record, out string, flags ...string) (printed string, status int) {
	var output bytes.Buffer
	status = run(t.Context(), append([]string{
		"fuse", "--date", truth.Day, "--tz", "Asia/Shanghai", "--table", "bank.loan", "--out", out,
		"--offline", filepath.Join(captures, "sqoop-parquet", "loan"), "--realtime", startTopic(t, records),
	}, flags...), &output, &output)
	return output.String(), status
}

func TestTopicGivesTheDayWhateverTheProducersClock(t *testing.T) {
	midnight := truth.ReadSnapshot(t, filepath.Join(captures, "midnight", "loan.jsonl"))
	for _, delay := range []time.Duration{0, time.Second, -5 * time.Minute, 1000 * time.Hour} {
		t.Run(delay.String(), func(t *testing.T) {
			out := t.TempDir()
			if printed, status := fuseTopic(t, capturedRecords(t, "*", delay), out, "--schema", filepath.Join(captures, "loan.sql")); status != 0 {
				t.Fatal(printed)
			}
			truth.CheckLoans(t, out, midnight)
		})
	}
}

func TestTopicWithoutASchemaGivesTheRowsOfItsFiles(t *testing.T) {
	var rows []string
	for _, log := range []string{filepath.Join(captures, "maxwell", "dt=20190731"), startTopic(t, capturedRecords(t, "dt=20190731", 0))} {
		out := t.TempDir()
		output(t, "fuse", "--date", truth.Day, "--tz", "Asia/Shanghai", "--table", "bank.loan", "--key", "id", "--offline", "none",
			"--realtime", log, "--out", out, "--format", "text", "--workers", "1")
		parts, _ := filepath.Glob(out + "/fused/*/part-*")
		if len(parts) != 1 {
			t.Fatalf("%s gave the parts %v", log, parts)
		}
		content, err := os.ReadFile(parts[0])
		check(t, err)
		rows = append(rows, strings.Join(slices.Sorted(strings.Lines(string(content))), ""))
	}
	if rows[0] == "" || rows[0] != rows[1] {
		t.Errorf("the files gave\n%s\nand the topic\n%s", rows[0], rows[1])
	}
}

func TestTablesOfANightShareATopic(t *testing.T) {
	dir := t.TempDir()
	inputs, err := filepath.Abs(captures)
	check(t, err)
	check(t, os.WriteFile(dir+"/tables.yaml", fmt.Appendf(nil, `
defaults: {tz: Asia/Shanghai, realtime: %q, out: "{table}", schema: "%[2]s/loan.sql", offline: "%[2]s/sqoop-parquet/loan"}
tables:
  loan:
  again:
  all_types: {schema: "%[2]s/all_types.sql", offline: none}`, startTopic(t, capturedRecords(t, "*", 0)), inputs), 0o666))
	arguments := []string{"run", dir + "/tables.yaml", "--date", truth.Day, "--log-level", "debug"}
	// The table that is listed twice reads the topic again, alone.
	if printed := output(t, arguments...); strings.Count(printed, "reading the change log") != 1 || strings.Count(printed, "reading realtime") != 1 {
		t.Error(printed)
	}
	for _, name := range []string{"loan", "again"} {
		truth.CheckLoans(t, filepath.Join(dir, name), truth.ReadSnapshot(t, filepath.Join(captures, "midnight", "loan.jsonl")))
	}
	if printed := output(t, arguments...); strings.Count(printed, "fuse unchanged") != 3 {
		t.Error(printed)
	}
}

func TestTopicMessages(t *testing.T) {
	noon := time.Date(2019, 7, 31, 4, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		records []*kgo.Record
		status  int
		want    string
	}{
		{capturedRecords(t, "dt=201907*", 0), 0, "has not yet passed midnight"},
		{nil, 0, "the realtime side is empty"},
		{[]*kgo.Record{{Value: []byte("\x00\x00\x00\x00\x01avro"), Timestamp: noon}}, 1, "offset 0: the record is no JSON message"},
		{append(capturedRecords(t, "dt=20190731", 0), &kgo.Record{Value: []byte(`{"database":`), Timestamp: noon}), 1, "), offset "},
	} {
		if printed, status := fuseTopic(t, c.records, t.TempDir()); status != c.status || !strings.Contains(strings.Join(strings.Fields(printed), " "), c.want) {
			t.Errorf("got status %d, want %d and %q:\n%s", status, c.status, c.want, printed)
		}
	}
}
