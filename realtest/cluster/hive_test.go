//go:build real

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dayclose/realtest/servers"
)

// Spark makes the tables from SQL literals. The local engine gets the same values from files typed by hand.
const tables = `
CREATE DATABASE ods;
CREATE TABLE ods.loan (id BIGINT COMMENT 'two\nlines', amount DECIMAL(38,18), remark STRING, photo BINARY, due DATE, update_time TIMESTAMP)
  PARTITIONED BY (dt STRING) STORED AS ORC;
INSERT INTO ods.loan PARTITION (dt = '2019-07-31') VALUES
  (1, 12345678901234567890.123456789012345678BD, 'tab\tline\nreturn\r\u6e20\u9053', X'00090A0DFF5C4E', DATE '1900-01-01', TIMESTAMP '2019-07-31 23:59:59.999999'),
  (2, -0.000000000000000001BD, '\\N', X'', DATE '9999-12-31', TIMESTAMP '2019-07-31 00:00:00'),
  (3, NULL, NULL, NULL, NULL, TIMESTAMP '2019-08-01 00:00:00'),
  (4, 0, '', X'61', NULL, TIMESTAMP '2019-07-31 12:00:00');
INSERT INTO ods.loan PARTITION (dt = '2019-07-30') VALUES (5, 5, 'another day', NULL, NULL, TIMESTAMP '2019-07-30 12:00:00');

CREATE TABLE ods.binlog (line STRING) PARTITIONED BY (dt STRING) STORED AS TEXTFILE;
ALTER TABLE ods.binlog ADD PARTITION (dt = '20190731') LOCATION '%[1]s/binlog/dt=20190731';

CREATE TABLE ods.history (userid STRING, balance DECIMAL(10,2), start_dt DATE) PARTITIONED BY (end_dt STRING) STORED AS ORC;
INSERT INTO ods.history PARTITION (end_dt = '2019-07-02') VALUES ('008', 1.50, DATE '2019-07-01');
INSERT INTO ods.history PARTITION (end_dt = '9999-12-31') VALUES ('008', 2.50, DATE '2019-07-02'), ('8', NULL, DATE '2019-07-01');

CREATE EXTERNAL TABLE ods.typed (id BIGINT, amount DECIMAL(10,2), update_time STRING)
  ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' LOCATION '%[1]s/typed';
`

const (
	loanSchema = "CREATE TABLE loan (id bigint PRIMARY KEY, amount decimal(38,18), remark text, photo blob, due date, update_time datetime(6));"
	loanRows   = `{"id":1,"amount":12345678901234567890.123456789012345678,"remark":"tab\tline\nreturn\r渠道","photo":"AAkKDf9cTg==","due":"1900-01-01","update_time":"2019-07-31 23:59:59.999999"}
{"id":2,"amount":-0.000000000000000001,"remark":"\\N","photo":"","due":"9999-12-31","update_time":"2019-07-31 00:00:00"}
{"id":3,"amount":null,"remark":null,"photo":null,"due":null,"update_time":"2019-08-01 00:00:00"}
{"id":4,"amount":0,"remark":"","photo":"YQ==","due":null,"update_time":"2019-07-31 12:00:00"}
`
	change = `{"database":"credit","table":"loan","type":"insert","ts":%d,"data":` +
		`{"id":%d,"amount":%d,"remark":"","photo":null,"due":null,"update_time":"2019-07-31 12:00:00"}}` + "\n"
	noon = 1564545600
)

func TestHiveTables(t *testing.T) {
	t.Parallel()
	d, lake := newDesk(t, servers.SparkWithMetastore(t)), t.TempDir()
	for name, content := range map[string]string{
		"binlog/dt=20190731/a": fmt.Sprintf(change+change, noon, 4, 40, noon, 6, 60),
		"binlog/dt=20190801/a": fmt.Sprintf(change, noon, 7, 70), // landed late, in a partition that is not yet registered
		"typed/000000_0":       "1\t1.00\t2019-07-31 12:00:00\n2\t1.005\t2019-07-31 12:00:00\n",
	} {
		d.check(os.MkdirAll(filepath.Dir(filepath.Join(lake, name)), 0o700))
		d.check(os.WriteFile(filepath.Join(lake, name), []byte(content), 0o600))
	}
	d.spark.Run(fmt.Sprintf(tables, lake))

	fuse := []string{"fuse", "--date", "2019-07-31", "--tz", "Asia/Shanghai", "--schema", d.write("loan.sql", loanSchema)}
	d.exits(0, append(fuse, "--offline", d.write("loan.json", loanRows), "--realtime", lake+"/binlog", "--out", "local/loan")...)
	d.exits(0, append(fuse, "--offline", "hive://ods.loan", "--realtime", "hive://ods.binlog", "--out", "spark/loan", "--engine", "spark")...)
	d.same("loan/fused/dt=*", 6)
	d.same("loan/discrepancies/dt=*", 4)

	adopt := []string{"zip", "--date", "2019-07-31", "--key", "userid"}
	d.exits(0, append(adopt, "--zipper", "local/zipper",
		"--schema", d.write("history.sql", "CREATE TABLE history (userid STRING, balance DECIMAL(10,2), start_dt STRING, end_dt STRING)"),
		"--adopt", d.write("history.csv", "008,1.50,2019-07-01,2019-07-02\n008,2.50,2019-07-02,9999-12-31\n8,\\N,2019-07-01,9999-12-31\n"))...)
	d.exits(0, append(adopt, "--zipper", "spark/zipper", "--adopt", "hive://ods.history", "--engine", "spark")...)
	d.same("zipper/end_dt=*", 3)

	// Spark would round this amount. The message comes back from a task, through Spark's log.
	bad := []string{"fuse", "--date", "2019-07-31", "--realtime", "none", "--out", "refused"}
	want := d.exits(1, append(bad, "--offline", lake+"/typed",
		"--schema", d.write("typed.sql", "CREATE TABLE typed (id BIGINT, amount DECIMAL(10,2), update_time STRING)"))...)
	if got := d.exits(1, append(bad, "--offline", "hive://ods.typed", "--engine", "spark")...); got != want || !strings.Contains(got, "line 2: column amount") {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
