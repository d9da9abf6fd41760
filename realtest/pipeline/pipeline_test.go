//go:build real

package pipeline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/tsuna/gohbase"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"dayclose/realtest/servers"
	"dayclose/realtest/truth"
)

// A warehouse is both roads, after the day and the night have gone down them.
type warehouse struct {
	binary, schemas string
	hdfs            *servers.HDFS
	kafka           *servers.Kafka
	hbase           *servers.HBase
	midnight        map[string][]truth.Row
}

func fillWarehouse(t *testing.T) *warehouse {
	w := &warehouse{binary: filepath.Join(t.TempDir(), "dayclose"), schemas: t.TempDir(), midnight: map[string][]truth.Row{}}
	servers.Run(t, exec.Command("go", "build", "-o", w.binary, "dayclose/cmd/dayclose"))
	b := startBank(t, 200)
	w.hdfs, w.kafka, w.hbase = servers.StartHDFS(t), servers.StartKafka(t), servers.StartHBase(t)
	must(kadm.NewClient(w.client(t)).CreateTopic(t.Context(), 3, 1, nil, "maxwell"))
	config := filepath.Join(t.TempDir(), "maxwell.properties")
	write(config, []byte("kafka.interceptor.classes=BinlogClock\nkafka.compression.type=snappy\n"))
	maxwell := b.startMaxwell(1, "--producer=kafka", "--kafka.bootstrap.servers="+w.kafka.Addr,
		"--producer_partition_by=primary_key", "--config="+config)

	b.playUntil(midnight)
	for _, table := range tables {
		w.midnight[table] = b.snapshot(table)
		write(filepath.Join(w.schemas, table+".sql"), b.ddl(table))
	}
	b.playUntil(midnight.Add(2 * time.Hour))
	b.sqoop([]string{"-fs", "hdfs://" + w.hdfs.Active, "-Ddfs.replication=1"},
		extract{table: "loan", target: "/ods/loan/dt=20190731", options: append(slices.Clone(sqoopFormats["hive"]), "-z")},
		extract{table: "all_types", target: "/ods/all_types/dt=20190731", options: sqoopFormats["avro"]})
	b.playUntil(midnight.AddDate(0, 0, 1))

	for _, name := range []string{"by_key", "by_key_changes", "types"} {
		w.hbase.CreateTable(name, 100, "15", "2")
	}
	for _, name := range []string{"by_version", "newest_first", "by_day", "loaded_later"} {
		w.hbase.CreateTable(name, 1, "15")
	}
	sink := &consumer{t: t, client: gohbase.NewClient(w.hbase.ZooKeeper)}
	defer sink.client.Close()
	var changes []change
	topic := w.client(t, kgo.ConsumeTopics("maxwell"))
	maxwell.Await("every change", func() bool {
		topic.PollFetches(nil).EachRecord(func(r *kgo.Record) { //nolint:staticcheck // a nil context polls without waiting
			changes = append(changes, change{})
			check(json.Unmarshal(r.Value, &changes[len(changes)-1]))
		})
		return len(changes) == b.rowsChanged
	})
	maxwell.Stop()
	slices.SortStableFunc(changes, func(x, y change) int { return int(x.TS - y.TS) })
	for _, c := range changes {
		sink.consume(c)
	}
	return w
}

func (w *warehouse) client(t *testing.T, options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(append(options, kgo.SeedBrokers(w.kafka.Addr))...))
	t.Cleanup(client.Close)
	return client
}

// run fuses a table, and returns what the command printed.
func (w *warehouse) run(table, realtime, out string, flags ...string) (string, error) {
	return w.command(append([]string{
		"fuse", "--date", truth.Day, "--tz", "Asia/Shanghai", "--schema", filepath.Join(w.schemas, table+".sql"), "--amounts", "all",
		"--offline", "hdfs://" + w.hdfs.NameService + "/ods/" + table, "--realtime", realtime, "--out", out,
	}, flags...)...)
}

func (w *warehouse) command(args ...string) (string, error) {
	cmd := exec.Command(w.binary, args...)
	cmd.Env = append(os.Environ(), "HADOOP_CONF_DIR="+w.hdfs.ConfDir)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func (w *warehouse) fuse(t *testing.T, table, realtime string, flags ...string) (out string) {
	t.Helper()
	out = t.TempDir()
	if printed, err := w.run(table, realtime, out, flags...); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return out
}

func (w *warehouse) refuses(t *testing.T, realtime, want string, flags ...string) (printed string) {
	t.Helper()
	out := t.TempDir()
	printed, err := w.run("loan", realtime, out, flags...)
	if _, missing := os.Stat(filepath.Join(out, "fused")); err == nil || missing == nil || !strings.Contains(printed, want) {
		t.Errorf("%s: got %v, want a refusal with %q:\n%s", realtime, err, want, printed)
	}
	return printed
}

// checkExplain wants the drifted loan's version of the day shown with its place.
func (w *warehouse) checkExplain(t *testing.T, realtime, place string) {
	printed, err := w.command("explain", "11", "--date", truth.Day, "--out", w.fuse(t, "loan", realtime))
	if err != nil || !strings.Contains(printed, place) {
		t.Errorf("%v, want %q in:\n%s", err, place, printed)
	}
}

func (w *warehouse) checkTypes(t *testing.T, realtime string, flags ...string) {
	out := w.fuse(t, "all_types", realtime, flags...)
	if causes := truth.Causes(t, out); len(causes) > 0 {
		t.Errorf("false findings: %v", truth.Read(t, filepath.Join(out, "discrepancies")))
	}
	truth.CheckIncrement(t, out, w.midnight["all_types"], func(column, value string) string {
		if column == "c_micros" { // Sqoop's Avro holds milliseconds
			return value[:len(value)-3]
		}
		return value
	})
}

// TestPipeline sends a day down both roads, MySQL to Sqoop to HDFS and MySQL to Maxwell to Kafka to HBase.
func TestPipeline(t *testing.T) {
	w := fillWarehouse(t)
	t.Run("kafka", w.testKafka)
	t.Run("hbase", w.testHBase)
}

func (w *warehouse) testKafka(t *testing.T) {
	topic, loans := "kafka://"+w.kafka.Addr+"/maxwell", w.midnight["loan"]
	t.Run("into HDFS", func(t *testing.T) {
		if printed, err := w.run("loan", topic, "hdfs://"+w.hdfs.NameService+"/warehouse/loan"); err != nil {
			t.Fatalf("%v\n%s", err, printed)
		}
		lake, copied := must(hdfs.New(w.hdfs.Active)), t.TempDir()
		defer lake.Close()
		check(lake.Walk("/warehouse/loan", func(path string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				write(filepath.Join(copied, path), must(lake.ReadFile(path)))
			}
			return err
		}))
		truth.CheckLoans(t, filepath.Join(copied, "warehouse", "loan"), loans)
	})
	t.Run("all types", func(t *testing.T) { w.checkTypes(t, topic) })
	t.Run("explain", func(t *testing.T) { w.checkExplain(t, topic, "offset ") })
	t.Run("TLS and SASL", func(t *testing.T) {
		secure := fmt.Sprintf("kafka://%s/maxwell?user=%s&sasl=", w.kafka.SecureAddr, servers.KafkaUser)
		for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
			t.Setenv("DAYCLOSE_KAFKA_PASSWORD", servers.KafkaPassword)
			out := w.fuse(t, "loan", secure+mechanism+"&ca="+w.kafka.CA, "--log-level", "debug")
			truth.CheckLoans(t, out, loans)
			check(filepath.WalkDir(out, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && bytes.Contains(must(os.ReadFile(path)), []byte(servers.KafkaPassword)) {
					t.Errorf("%s holds the password", path)
				}
				return err
			}))
			t.Setenv("DAYCLOSE_KAFKA_PASSWORD", "mistyped")
			if printed := w.refuses(t, secure+mechanism+"&ca="+w.kafka.CA, "refused the login", "--log-level", "debug"); strings.Contains(printed, "mistyped") {
				t.Errorf("the password was printed:\n%s", printed)
			}
		}
		w.refuses(t, secure+"plain", "with the option ca")
	})
	t.Run("transactions, sent years later", func(t *testing.T) {
		writer := w.client(t, kgo.TransactionalID("copier"), kgo.DefaultProduceTopic("copy"))
		must(kadm.NewClient(writer).CreateTopic(t.Context(), 1, 1, nil, "copy"))
		send := func(outcome kgo.TransactionEndTry, log string) {
			check(writer.BeginTransaction())
			for _, path := range must(filepath.Glob(captures + "/" + log + "/*/*")) {
				for line := range strings.Lines(string(must(os.ReadFile(path)))) {
					writer.Produce(t.Context(), kgo.StringRecord(line), nil)
				}
			}
			check(writer.Flush(t.Context()))
			check(writer.EndTransaction(t.Context(), outcome))
		}
		send(kgo.TryAbort, "canal")
		send(kgo.TryCommit, "debezium")
		send(kgo.TryAbort, "maxwell")
		out := t.TempDir()
		servers.Run(t, exec.Command(w.binary, "fuse", "--date", truth.Day, "--tz", "Asia/Shanghai", "--schema", captures+"/loan.sql",
			"--offline", captures+"/sqoop-parquet/loan", "--realtime", "kafka://"+w.kafka.Addr+"/copy", "--out", out))
		truth.CheckLoans(t, out, truth.ReadSnapshot(t, captures+"/midnight/loan.jsonl"))
	})
	t.Run("retention", func(t *testing.T) {
		admin := kadm.NewClient(w.client(t))
		must(admin.DeleteRecords(t.Context(), must(admin.ListOffsetsAfterMilli(t.Context(), dayStart.Add(-time.Hour*3).UnixMilli(), "maxwell")).Offsets()))
		truth.CheckLoans(t, w.fuse(t, "loan", topic), loans)
		must(admin.DeleteRecords(t.Context(), must(admin.ListOffsetsAfterMilli(t.Context(), dayStart.Add(time.Hour).UnixMilli(), "maxwell")).Offsets()))
		w.refuses(t, topic, "retention has deleted")
		if groups := must(admin.ListGroups(t.Context())); len(groups) > 0 {
			t.Errorf("consumer groups were made: %v", groups)
		}
	})
	w.kafka.Stop()
	w.refuses(t, topic+"?timeout=1s", "gave up after 1s")
}

func (w *warehouse) testHBase(t *testing.T) {
	at, loans := "hbase://"+w.hbase.ZooKeeper+"/", w.midnight["loan"]
	for table, flags := range map[string]string{
		"by_version":                      "--deleted deleted",
		"by_day?prefix={yyyymmdd}_":       "--deleted deleted",
		"loaded_later":                    "--deleted deleted --committed-at ts",
		"newest_first":                    "--deleted deleted --sequence update_time",
		"by_key":                          "",
		"by_key?time=commit&family=d":     "--absent-is-null all",
		"by_key_changes?absent=unchanged": "",
	} {
		name, _, _ := strings.Cut(table, "{") // --out, which holds the name, would expand it
		t.Run(name, func(t *testing.T) { truth.CheckLoans(t, w.fuse(t, "loan", at+table, strings.Fields(flags)...), loans) })
	}
	t.Run("all types", func(t *testing.T) { w.checkTypes(t, at+"types?values=maxwell") })
	t.Run("explain", func(t *testing.T) { w.checkExplain(t, at+"by_key", "cell time 1564556400") })
	t.Run("row keys that count down", func(t *testing.T) {
		if cause := truth.Causes(t, w.fuse(t, "loan", at+"newest_first", "--deleted", "deleted"))["2"]; !strings.Contains(cause, "ambiguous_order") {
			t.Errorf("loan 2 has the cause %q", cause)
		}
	})
	t.Run("a quiet night", func(t *testing.T) {
		if printed, err := w.run("all_types", at+"types?values=maxwell", t.TempDir()); err != nil || !strings.Contains(printed, "nothing was written after midnight") {
			t.Errorf("%v\n%s", err, printed)
		}
	})
	t.Run("refusals", func(t *testing.T) {
		w.refuses(t, at+"by_key_changes", "?absent=unchanged")
		w.refuses(t, at+"loaded_later", "--committed-at", "--deleted", "deleted")
		w.refuses(t, at+"missing", "no such table")
		w.refuses(t, at+"by_key?family=x", "no such family")
		if printed, err := w.run("all_types", at+"types", t.TempDir()); err == nil || !strings.Contains(printed, "?values=maxwell") {
			t.Errorf("times in UTC: %v\n%s", err, printed)
		}
	})
	w.testLongScan(t)
	w.refuses(t, at+"by_key?timeout=1s", "gave up after 1s")
}
