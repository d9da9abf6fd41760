//go:build real

package install

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"dayclose/internal/transcript"
)

func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	command := exec.Command(words[0], words[1:]...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", words, err, output)
	}
	return string(output)
}

func TestBinariesRunTheTutorial(t *testing.T) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	t.Run("make dist", func(t *testing.T) {
		dist := filepath.Join(t.TempDir(), "dist")
		run(t, repository, "make", "dist", "DIST="+dist, "VERSION=1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		run(t, dist, "sha256sum", "-c", "SHA256SUMS")
		binary := filepath.Join(dist, "dayclose-"+runtime.GOOS+"-"+runtime.GOARCH)
		if version := run(t, dist, binary, "--version"); !strings.HasSuffix(version, " 1.2.3\n") {
			t.Errorf("the version is %q", version)
		}
		transcript.Run(t, repository+"/docs/tutorial.md", binary, t.TempDir())
	})
	t.Run("git clone", func(t *testing.T) {
		clone := t.TempDir()
		run(t, clone, "git", "clone", "--quiet", "file://"+repository, ".")
		run(t, clone, "make", "build")
		transcript.Run(t, clone+"/docs/tutorial.md", clone+"/bin/dayclose", t.TempDir())
	})
}
