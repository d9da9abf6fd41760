//go:build real

// Package servers starts real servers for a test: on loopback, on free ports, and gone when the test ends.
// realtest/setup.sh installs them. A server that is missing fails the test.
package servers

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience is how long a server may take to start, on a machine that is busy with other work.
const patience = 3 * time.Minute

// Installed returns the path of something that realtest/setup.sh installed.
func Installed(t testing.TB, elem ...string) string {
	t.Helper()
	cache := os.Getenv("DAYCLOSE_CACHE")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache", "dayclose")
	}
	path := filepath.Join(append([]string{cache}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run realtest/setup.sh", err)
	}
	return path
}

// JavaSource returns the path of a file under realtest/java.
func JavaSource(elem ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "..", "java"}, elem...)...)
}

// Java returns a command for the JVM on the PATH, with the jars of realtest/java/NAME/pom.xml.
func Java(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	return jvm("java", classpath(t, name), args)
}

// Java8 is Java for programs that are too old for the JVM on the PATH.
// It first compiles a source file of realtest/java/NAME, since Java 8 cannot run one as it is.
func Java8(t testing.TB, name, source string, args ...string) *exec.Cmd {
	t.Helper()
	classes := t.TempDir()
	Run(t, exec.Command(Installed(t, "jdk8", "bin", "javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none",
		"-cp", classpath(t, name), "-d", classes, JavaSource(name, source)))
	return jvm(Installed(t, "jdk8", "bin", "java"), classes+":"+classpath(t, name), args)
}

func classpath(t testing.TB, name string) string {
	t.Helper()
	return JavaSource(name) + ":" + Installed(t, name) + "/*"
}

func jvm(java, classpath string, args []string) *exec.Cmd {
	// These JVMs are short-lived: a quick start matters more than peak speed.
	small := []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8",
		"-Djava.net.preferIPv4Stack=true", "-cp", classpath,
	}
	return exec.Command(java, append(small, args...)...)
}

// Process is a program that runs beside a test.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	stdin  io.Writer
	log    string
	exited chan struct{}
}

// Start runs cmd until Stop or the end of the test.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output.log"))
	check(t, err)
	t.Cleanup(func() { _ = log.Close() })
	stdin, err := cmd.StdinPipe()
	check(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	// A test binary that panics or times out runs no cleanups.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(t, cmd.Start())
	p := &Process{t: t, cmd: cmd, stdin: stdin, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(p.Stop)
	return p
}

// Stop kills the program and waits until it is gone. Its data is of no further use, so nothing is flushed.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Output is what the program has printed so far.
func (p *Process) Output() string {
	out, _ := os.ReadFile(p.log)
	return string(out)
}

// Await polls until ready, and fails the test with the program's output if it exits or takes too long.
func (p *Process) Await(what string, ready func() bool) {
	p.t.Helper()
	deadline := time.After(patience)
	for !ready() {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-p.exited:
		case <-deadline:
		}
		out := p.Output()
		p.t.Fatalf("gave up waiting for %s:\n%s", what, out[max(0, len(out)-8000):])
	}
}

// AwaitOutput waits until the program has printed text.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	p.Await(strconv.Quote(text), func() bool { return strings.Contains(p.Output(), text) })
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Run runs cmd to its end, and fails the test with the output if cmd fails.
func Run(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, out)
	}
}
