//go:build real

package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Spark is a Spark installation in Asia/Shanghai, configured as a user's would be.
type Spark struct {
	// Env is the environment in which spark-sql finds it.
	Env []string

	t    testing.TB
	home string
	dir  string
}

func newSpark(t testing.TB, settings func(dir string) []string) *Spark {
	t.Helper()
	homes, _ := filepath.Glob(Installed(t, "spark") + "/lib/*/site-packages/pyspark")
	if len(homes) == 0 {
		t.Fatal("no pyspark: run realtest/setup.sh")
	}
	s := &Spark{t: t, home: homes[0], dir: t.TempDir()}
	defaults := append(settings(s.dir), sparkSettings(s.dir)...)
	defaults = append(defaults, "spark.driver.memory=768m", "spark.driver.extraJavaOptions="+quickJVM, "spark.executor.extraJavaOptions="+quickJVM)
	check(t, os.WriteFile(filepath.Join(s.dir, "spark-defaults.conf"), []byte(strings.Join(defaults, "\n")), 0o600))
	s.Env = append(append(os.Environ(), sparkEnv...), "SPARK_HOME="+s.home, "SPARK_CONF_DIR="+s.dir, "LC_ALL=C.UTF-8",
		"SPARK_DAEMON_MEMORY=256m", "SPARK_DAEMON_JAVA_OPTS="+quickJVM)
	return s
}

// SparkWithMetastore runs in one process, and has a Hive metastore that lasts from one session to the next.
func SparkWithMetastore(t testing.TB) *Spark {
	t.Helper()
	return newSpark(t, func(dir string) []string {
		return []string{
			"spark.master=local[2]", "spark.sql.warehouse.dir=" + filepath.Join(dir, "warehouse"),
			"spark.hadoop.javax.jdo.option.ConnectionURL=jdbc:derby:" + filepath.Join(dir, "metastore") + ";create=true",
		}
	})
}

// StartSparkCluster starts a standalone master and two workers of one core each.
func StartSparkCluster(t testing.TB) *Spark {
	t.Helper()
	port := FreePort(t)
	url := "spark://127.0.0.1:" + port
	s := newSpark(t, func(string) []string {
		return []string{
			"spark.master=" + url, "spark.master.rest.enabled=false", "spark.executor.memory=512m",
			"spark.scheduler.minRegisteredResourcesRatio=1", "spark.cores.max=2", "spark.shuffle.io.maxRetries=0",
			"spark.hadoop.javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true",
		}
	})
	master := s.daemon("master.Master", "--port", port)
	master.AwaitOutput("I have been elected leader")
	for range 2 {
		s.daemon("worker.Worker", "--cores", "1", "--memory", "512m", "--work-dir", t.TempDir(), url)
	}
	master.Await("two workers", func() bool { return strings.Count(master.Output(), "Registering worker") >= 2 })
	return s
}

func (s *Spark) daemon(class string, args ...string) *Process {
	s.t.Helper()
	cmd := s.command("spark-class", append([]string{"org.apache.spark.deploy." + class, "--host", "127.0.0.1", "--webui-port", FreePort(s.t)}, args...)...)
	return Start(s.t, cmd)
}

func (s *Spark) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.home, "bin", name), args...)
	cmd.Dir, cmd.Env = s.dir, s.Env
	return cmd
}

// Run runs a script in a session of its own.
func (s *Spark) Run(script string) {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "script.sql")
	check(s.t, os.WriteFile(file, []byte(script), 0o600))
	Run(s.t, s.command("spark-sql", "-f", file))
}
