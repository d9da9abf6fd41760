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

	"dayclose/realtest/truth"
)

const captures = "../../testdata/captures"

var (
	capturedLogs = []string{"maxwell", "maxwell-position", "canal", "debezium", "debezium-schema"}
	// capturedExtracts has the flags that say what each run of Sqoop was told.
	capturedExtracts = map[string]string{
		"sqoop-text":         "--null null",
		"sqoop-hive":         "",
		"sqoop-mysql":        `--null null --enclosed-by ' --escaped-by \`,
		"sqoop-alphabetical": `--null null --enclosed-by ' --escaped-by \`,
		"sqoop-escaped":      `--null null --escaped-by \`,
		"sqoop-quoted":       `--null null --enclosed-by " --escaped-by \`,
		"sqoop-avro":         "",
		"sqoop-avro-decimal": "",
		"sqoop-parquet":      "",
	}
)

// fuseCaptures compares every column, and returns the output folder, or the message of a failure.
func fuseCaptures(t *testing.T, table, extract, log string) (out, failure string) {
	offline := filepath.Join(captures, extract, table)
	if extract == "none" {
		offline = extract
	}
	out = t.TempDir()
	var stdout, stderr bytes.Buffer
	if run(t.Context(), append([]string{
		"fuse", "--date", truth.Day, "--tz", "Asia/Shanghai", "--schema", filepath.Join(captures, table+".sql"), "--amounts", "all",
		"--offline", offline, "--realtime", filepath.Join(captures, log), "--out", out,
	}, strings.Fields(capturedExtracts[extract])...), &stdout, &stderr) != 0 {
		return "", stderr.String()
	}
	return out, ""
}

func TestCapturedLoansCloseAsAtMidnight(t *testing.T) {
	midnight := truth.ReadSnapshot(t, filepath.Join(captures, "midnight", "loan.jsonl"))
	for extract := range capturedExtracts {
		for _, log := range capturedLogs {
			t.Run(extract+"/"+log, func(t *testing.T) {
				out, failure := fuseCaptures(t, "loan", extract, log)
				if failure != "" {
					t.Fatal(failure)
				}
				truth.CheckLoans(t, out, midnight)
			})
		}
	}
}

// lostBy spoils a value as an extract does.
func lostBy(extract string) func(column, value string) string {
	return func(column, value string) string {
		switch {
		case extract == "sqoop-hive" && column == "c_text":
			return strings.NewReplacer("\r", "", "\n", "").Replace(value)
		case (strings.Contains(extract, "avro") || extract == "sqoop-parquet") && column == "c_micros":
			return value[:len(value)-3]
		}
		return value
	}
}

func TestCapturedTypesGiveNoFalseFinding(t *testing.T) {
	midnight := truth.ReadSnapshot(t, filepath.Join(captures, "midnight", "all_types.jsonl"))
	extracts := []string{"none"} // so that the log's own values are kept
	for extract := range capturedExtracts {
		extracts = append(extracts, extract)
	}
	for _, extract := range extracts {
		for _, log := range capturedLogs {
			t.Run(extract+"/"+log, func(t *testing.T) {
				out, failure := fuseCaptures(t, "all_types", extract, log)
				if extract == "sqoop-text" { // its commas and line breaks are not escaped
					if !strings.Contains(failure, "fields") {
						t.Fatalf("got %q, want a refusal", failure)
					}
					return
				}
				if failure != "" {
					t.Fatal(failure)
				}
				truth.CheckIncrement(t, out, midnight, lostBy(extract))
				for _, finding := range truth.Read(t, filepath.Join(out, "discrepancies")) {
					t.Errorf("false finding: %v", finding)
				}
			})
		}
	}
}

// A wide table, dumped from HBase or Hive, has a row for each version and a column that marks deletes.
func TestDumpOfAWideTable(t *testing.T) {
	var dump bytes.Buffer
	for i, record := range capturedRecords(t, "dt=20190731", 0) {
		var message struct {
			Table     string
			Type, TS  json.RawMessage
			Data, Old map[string]json.RawMessage
		}
		if err := json.Unmarshal(record.Value, &message); err != nil || message.Table != "loan" {
			continue
		}
		row := message.Data
		row["rowkey"], row["op"], row["ts"] = fmt.Appendf(nil, `"v_%d"`, i), message.Type, message.TS
		_ = json.NewEncoder(&dump).Encode(row)
		if row["id"], row["op"] = message.Old["id"], []byte(`"delete"`); row["id"] != nil { // the key has changed
			_ = json.NewEncoder(&dump).Encode(row)
		}
	}
	lines := slices.Sorted(strings.Lines(dump.String())) // so that only the row keys hold the order
	path, out := filepath.Join(t.TempDir(), "dump.json"), t.TempDir()
	if err := os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	var printed bytes.Buffer
	if run(t.Context(), []string{
		"fuse", "--date", truth.Day, "--tz", "Asia/Shanghai", "--schema", filepath.Join(captures, "loan.sql"), "--out", out,
		"--offline", filepath.Join(captures, "sqoop-hive", "loan"), "--realtime", path, "--sequence", "rowkey", "--deleted", "op", "--committed-at", "ts",
	}, &printed, &printed) != 0 {
		t.Fatal(printed.String())
	}
	truth.CheckLoans(t, out, truth.ReadSnapshot(t, filepath.Join(captures, "midnight", "loan.jsonl")))
}
