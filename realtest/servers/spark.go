//go:build real

package servers

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

//go:embed spark_sql.py
var sparkSQLScript []byte

const quickJVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8 -Djava.net.preferIPv4Stack=true"

var sparkEnv = []string{"TZ=Asia/Shanghai", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost"}

// sparkSettings keep Spark on loopback, and its scratch files in dir.
func sparkSettings(dir string) []string {
	return []string{
		"spark.driver.host=127.0.0.1", "spark.driver.bindAddress=127.0.0.1", "spark.ui.enabled=false",
		"spark.local.dir=" + dir, "spark.hadoop.hive.exec.scratchdir=" + filepath.Join(dir, "scratch"),
	}
}

// SparkSubmit returns a spark-submit command for a local Spark in Asia/Shanghai, with a
// Hive metastore of its own. args are further options, then a script and its arguments.
func SparkSubmit(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	bin, dir := Installed(t, "spark", "bin"), t.TempDir()
	options := []string{"--master", "local[2]", "--driver-memory", "768m", "--driver-java-options", quickJVM}
	for _, setting := range append(sparkSettings(dir),
		"spark.log.level=ERROR", "spark.sql.shuffle.partitions=2", "spark.sql.catalogImplementation=hive",
		"spark.hadoop.javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true",
	) {
		options = append(options, "--conf", setting)
	}
	cmd := exec.Command(filepath.Join(bin, "spark-submit"), append(options, args...)...)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), sparkEnv...), "PATH="+bin+":"+os.Getenv("PATH"), "PYSPARK_PYTHON="+filepath.Join(bin, "python"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// A SparkResult is a statement's rows. Each value is cast to a string, or hexadecimal if it is binary; nil is NULL.
type SparkResult [][]*string

// SparkSQL runs statements in one session, and returns a result for each. Starting Spark
// takes far longer than most statements, so a test should call this once.
func SparkSQL(t testing.TB, statements ...string) []SparkResult {
	t.Helper()
	dir := t.TempDir()
	script, input, output := filepath.Join(dir, "spark_sql.py"), filepath.Join(dir, "in.json"), filepath.Join(dir, "out.json")
	encoded, err := json.Marshal(statements)
	check(t, err)
	check(t, os.WriteFile(script, sparkSQLScript, 0o600))
	check(t, os.WriteFile(input, encoded, 0o600))
	Run(t, SparkSubmit(t, script, input, output))
	encoded, err = os.ReadFile(output)
	check(t, err)
	var results []SparkResult
	check(t, json.Unmarshal(encoded, &results))
	return results
}
