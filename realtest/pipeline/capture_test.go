//go:build real

package pipeline

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"dayclose/realtest/servers"
)

const captures = "../../testdata/captures"

var update = flag.Bool("update", false, "write testdata/captures anew")

var sqoopFormats = map[string][]string{
	"text":         nil,
	"alphabetical": {"--mysql-delimiters"},
	"hive":         {"--fields-terminated-by", `\001`, "--null-string", `\\N`, "--null-non-string", `\\N`, "--hive-drop-import-delims"},
	"mysql":        {"--mysql-delimiters"},
	"escaped":      {"--escaped-by", `\`},
	"quoted":       {"--enclosed-by", `"`, "--escaped-by", `\`},
	"avro":         {"--as-avrodatafile"},
	"avro-decimal": {"-Dsqoop.avro.logical_types.decimal.enable=true", "--as-avrodatafile", "-z"},
	"parquet":      {"--as-parquetfile"},
}

// TestCapture records what the real programs write, for the tests that run without servers.
func TestCapture(t *testing.T) {
	if !*update {
		t.Skip("writes testdata/captures, with -update")
	}
	out := must(filepath.Abs(captures))
	for _, old := range must(filepath.Glob(out + "/*")) {
		if filepath.Base(old) != "README.md" {
			check(os.RemoveAll(old))
		}
	}
	b := startBank(t, 25)
	raw := t.TempDir() + "/"
	canal := servers.Start(t, servers.Java8(t, "canal", "Capture.java", jvmZone, "Capture", b.Port, raw+"canal"))
	debezium := servers.Start(t, servers.Java(t, "debezium", servers.JavaSource("debezium", "Capture.java"), b.Port, raw+"debezium", raw+"debezium-schema"))
	logs := map[string]*servers.Process{
		"canal": canal, "debezium": debezium, "debezium-schema": debezium,
		"maxwell": b.startMaxwell(1, "--producer=file", "--output_file="+raw+"maxwell"),
		"maxwell-position": b.startMaxwell(2, "--producer=file", "--output_file="+raw+"maxwell-position",
			"--output_binlog_position", "--output_server_id", "--output_primary_keys", "--output_primary_key_columns"),
	}
	canal.AwaitOutput("find start position successfully")
	debezium.AwaitOutput("Connected to binlog")

	b.playUntil(midnight)
	for _, table := range tables {
		write(filepath.Join(out, table+".sql"), b.ddl(table))
		var lines bytes.Buffer
		for _, row := range b.snapshot(table) {
			check(json.NewEncoder(&lines).Encode(row))
		}
		write(filepath.Join(out, "midnight", table+".jsonl"), lines.Bytes())
	}
	b.playUntil(midnight.Add(2 * time.Hour))
	captureExtracts(b, out)
	b.playUntil(midnight.AddDate(0, 0, 1))

	for name, process := range logs {
		var log []byte
		process.Await(name+"'s last change", func() bool {
			log, _ = os.ReadFile(raw + name)
			return bytes.Contains(log, []byte(lastWords)) && bytes.HasSuffix(log, []byte("\n"))
		})
		writeByDay(filepath.Join(out, name), log)
	}
	sample := filepath.Join(out, "codecs", "sample.json")
	write(sample, must(os.ReadFile(filepath.Join(out, "maxwell", "dt=20190731", "part-0.json"))))
	servers.Run(t, servers.Java(t, "hadoop", servers.JavaSource("hadoop", "Compress.java"), sample))
}

func captureExtracts(b *bank, out string) {
	var extracts []extract
	for format, options := range sqoopFormats {
		for _, table := range tables {
			extracts = append(extracts, extract{table, filepath.Join(out, "sqoop-"+format, table, "extract"), options, format == "alphabetical"})
		}
	}
	b.sqoop(nil, extracts...)
	for _, e := range extracts { // Sqoop's Parquet writer refuses a folder with "=" in its name.
		check(os.Rename(e.target, filepath.Join(e.target, "..", "dt=20190731")))
	}
	// Only Hadoop's local file system writes checksums beside the files.
	check(filepath.WalkDir(out, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".crc") {
			return os.Remove(path)
		}
		return err
	}))
}

// commitSecond matches the first ten digits of Maxwell's, Canal's or Debezium's commit time.
var commitSecond = regexp.MustCompile(`"(?:ts|es|ts_ms)":(15\d{8})`)

// writeByDay files each message under the day of its commit, and a tombstone with the message before it.
func writeByDay(dir string, log []byte) {
	days := map[string][]byte{}
	day := "dt=20190730" // for the statements that set things up
	for line := range bytes.Lines(log) {
		if match := commitSecond.FindSubmatch(line); match != nil {
			day = time.Unix(must(strconv.ParseInt(string(match[1]), 10, 64)), 0).In(china).Format("dt=20060102")
		}
		days[day] = append(days[day], line...)
	}
	for day, lines := range days {
		name := "part-0.json"
		if strings.HasSuffix(dir, "-schema") { // Each line repeats the schema.
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			must(w.Write(lines))
			check(w.Close())
			name, lines = name+".gz", packed.Bytes()
		}
		write(filepath.Join(dir, day, name), lines)
	}
}

func write(path string, content []byte) {
	check(os.MkdirAll(filepath.Dir(path), 0o750))
	check(os.WriteFile(path, content, 0o600))
}
