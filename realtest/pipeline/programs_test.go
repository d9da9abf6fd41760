//go:build real

package pipeline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dayclose/realtest/servers"
)

// Hadoop's and Canal's JVMs run in the database's zone, as they do in a warehouse.
const jvmZone = "-Duser.timezone=Asia/Shanghai"

// startMaxwell returns once Maxwell follows the binlog. Each instance needs its own id.
func (b *bank) startMaxwell(id int, options ...string) *servers.Process {
	maxwell := servers.Start(b.t, servers.Java8(b.t, "maxwell", "BinlogClock.java", append([]string{
		"-Duser.timezone=UTC", // In another zone it shifts TIME columns.
		"com.zendesk.maxwell.Maxwell", "--host=127.0.0.1", "--port=" + b.Port, "--user=etl", "--password=etl",
		fmt.Sprint("--schema_database=maxwell", id), fmt.Sprint("--replica_server_id=", 6000+id),
		"--filter=exclude: *.*, include: bank.*",
	}, options...)...))
	maxwell.AwaitOutput("Binlog connected")
	return maxwell
}

// An extract is one run of Sqoop.
type extract struct {
	table, target string
	options       []string
	// alphabetical leaves the order of columns to Sqoop, which gets them sorted by name from MySQL 8.
	alphabetical bool
}

// sqoop runs the nightly query with Hadoop's local job runner. hadoop holds Hadoop's generic options.
func (b *bank) sqoop(hadoop []string, extracts ...extract) {
	dir := b.t.TempDir()
	var commands strings.Builder
	for i, e := range extracts {
		words := slices.Concat([]string{
			"import", "-Dhadoop.tmp.dir=" + dir, "-Dmapreduce.jobtracker.staging.root.dir=" + filepath.Join(dir, "staging"),
			"-Dmapreduce.client.completion.pollinterval=50", "-Dmapreduce.client.progressmonitor.pollinterval=50",
		}, hadoop, e.options, []string{
			"--connect", "jdbc:mysql://127.0.0.1:" + b.Port + "/bank?useSSL=false", "--username", "root",
			"--table", e.table, "--where", "date(create_time) = '2019-07-31' or date(update_time) = '2019-07-31'",
			"--target-dir", e.target, "--num-mappers", "2",
			"--class-name", fmt.Sprint(e.table, i), "--outdir", dir, "--bindir", dir,
			"--hadoop-mapred-home", servers.Installed(b.t, "sqoop"),
		})
		if !e.alphabetical {
			words = append(words, "--columns", b.columns(e.table))
		}
		if e.table == "all_types" {
			// Left alone, Sqoop fails on an unsigned BIGINT past 2^63, and makes a boolean of any BIT.
			words = append(words, "--map-column-java", "c_ubigint=String,c_bits=Integer,c_year=Integer")
		}
		commands.WriteString(strings.Join(words, "\t") + "\n")
	}
	cmd := servers.Java8(b.t, "sqoop", "Imports.java", jvmZone, "Imports")
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(commands.String())
	servers.Run(b.t, cmd)
}

func (b *bank) columns(table string) (list string) {
	check(b.session.QueryRowContext(b.t.Context(), `SELECT group_concat(column_name ORDER BY ordinal_position)
		FROM information_schema.columns WHERE table_schema = 'bank' AND table_name = ?`, table).Scan(&list))
	return list
}
