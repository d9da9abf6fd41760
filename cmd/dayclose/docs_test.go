package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dayclose/internal/transcript"
	"dayclose/jobs/night"
)

const repository = "../.."

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDocs_CommandsPrintWhatIsShown(t *testing.T) {
	binary, err := exec.LookPath("dayclose")
	check(t, err)
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/quickstart.zh.md"} {
		t.Run(page, func(t *testing.T) {
			dir := t.TempDir()
			if page == "README.md" { // its reader is in a checkout, and has built the binary
				check(t, os.CopyFS(dir+"/testdata/demo", os.DirFS(repository+"/testdata/demo")))
				check(t, os.Mkdir(dir+"/bin", 0o777))
				check(t, os.Symlink(binary, dir+"/bin/dayclose"))
			}
			if transcript.Run(t, filepath.Join(repository, page), binary, dir) == 0 && page != "README.md" {
				t.Error("the page has no commands")
			}
		})
	}
}

func TestDocs_TheFileOfRunIsValid(t *testing.T) {
	page, err := os.ReadFile(repository + "/docs/run.md")
	check(t, err)
	path := filepath.Join(t.TempDir(), "tables.yaml")
	check(t, os.WriteFile(path, regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1], 0o666))
	_, err = night.Load(path)
	check(t, err)
}

func output(t *testing.T, args ...string) string {
	var out strings.Builder
	if status := run(t.Context(), args, &out, &out); status != 0 {
		t.Fatalf("dayclose %v exits %d: %s", args, status, &out)
	}
	return out.String()
}

const referenceHead = `# Reference

Every command and flag, as ` + "`--help`" + ` prints them. The flags of the first block apply to all commands.
To write this page anew, run ` + "`go test ./cmd/dayclose -run Reference -update`" + `.
`

func TestDocs_ReferenceEqualsHelp(t *testing.T) {
	want := referenceHead + "\n```\n" + output(t, "--help") + "```\n"
	for _, command := range newRoot(&process{}).Commands() {
		if command.Hidden {
			continue
		}
		if !strings.Contains(command.Example, "dayclose "+command.Name()+" ") {
			t.Errorf("the help of %s has no example", command.Name())
		}
		help, _, _ := strings.Cut(output(t, command.Name(), "--help"), "\nGlobal Flags:")
		want += "\n## " + command.Name() + "\n\n```\n" + help + "```\n"
	}
	const path = repository + "/docs/reference.md"
	if *update {
		check(t, os.WriteFile(path, []byte(want), 0o666))
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Error("docs/reference.md differs from --help; run go test ./cmd/dayclose -run Reference -update")
	}
}

func TestVersionAndCompletion(t *testing.T) {
	for args, want := range map[string]string{
		"--version":            "dayclose version dev\n",
		"completion bash":      "__start_dayclose",
		"__complete run --dry": "--dry-run\t",
	} {
		if got := output(t, strings.Fields(args)...); !strings.Contains(got, want) {
			t.Errorf("dayclose %s prints %q", args, got)
		}
	}
}
