//go:build real

package servers

import (
	"database/sql"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	_ "github.com/go-sql-driver/mysql" // Registers the driver.
)

// MySQL is a server with its row binlog on, whose clock shows China's time. Its root has no password.
type MySQL struct {
	*Process
	Port string
	DB   *sql.DB
}

// StartMySQL starts a server without databases.
func StartMySQL(t testing.TB) *MySQL {
	t.Helper()
	me, err := user.Current()
	check(t, err)
	dir, mysqld := t.TempDir(), Installed(t, "mysql", "bin", "mysqld")
	m := &MySQL{Port: FreePort(t)}
	args := []string{
		"--no-defaults", "--user=" + me.Username, "--datadir=" + filepath.Join(dir, "data"),
		"--bind-address=127.0.0.1", "--port=" + m.Port, "--socket=" + filepath.Join(dir, "s"), "--mysqlx=OFF",
		"--default-authentication-plugin=mysql_native_password", "--default-time-zone=+08:00",
		"--server-id=1", "--log-bin=mysql-bin", "--binlog-format=ROW", "--sync-binlog=0",
		"--performance-schema=OFF", "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0",
	}
	if out, err := exec.Command(mysqld, append(args, "--initialize-insecure")...).CombinedOutput(); err != nil {
		t.Fatalf("initializing MySQL: %v\n%s", err, out)
	}
	m.Process = Start(t, exec.Command(mysqld, args...))
	m.DB, err = sql.Open("mysql", "root@tcp(127.0.0.1:"+m.Port+")/?multiStatements=true")
	check(t, err)
	t.Cleanup(func() { _ = m.DB.Close() })
	m.Await("MySQL", func() bool { return m.DB.Ping() == nil })
	return m
}
