// Package transcript runs the commands that a page of the docs shows, for tests.
//
// A block of kind sh is only run. In a block of kind console, a line that starts with "$ " is
// a command, and the lines below it are its whole standard output. Three dots stand for any
// text within a line, or alone for any lines. A command may fail only before "echo $?".
package transcript

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

type command struct{ text, shown string }

var (
	block = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```$")
	// installs are the lines that get a binary, which the test has done in its own way.
	installs = regexp.MustCompile(`^(make|git|go|sudo|install|cd dayclose$)\b`)
)

func parse(page string) (commands []command) {
	for _, match := range block.FindAllStringSubmatch(page, -1) {
		var own []command
		for line := range strings.Lines(match[2]) {
			last := len(own) - 1
			switch text, prompted := strings.CutPrefix(line, "$ "); {
			case last >= 0 && own[last].shown == "" && isOpen(own[last].text):
				own[last].text += line
			case prompted || match[1] == "sh" || last < 0:
				own = append(own, command{text: text})
			default:
				own[last].shown += line
			}
		}
		for _, c := range own {
			if text := strings.TrimSpace(c.text); text != "" && !installs.MatchString(text) {
				commands = append(commands, c)
			}
		}
	}
	return commands
}

func isOpen(text string) bool {
	return strings.HasSuffix(text, "\\\n") || strings.Contains(text, "<<'EOF'") && !strings.HasSuffix(text, "\nEOF\n")
}

func pattern(shown string) *regexp.Regexp {
	text := "(?-s)^"
	for line := range strings.Lines(shown) {
		if strings.TrimSpace(line) == "..." {
			text += `(.*\n)*`
		} else {
			text += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return regexp.MustCompile(text + "$")
}

// Run runs a page's commands in one shell in dir, with binary as dayclose, and returns how many there were.
func Run(t *testing.T, page, binary, dir string) int {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.Symlink(binary, filepath.Join(bin, "dayclose")); err != nil {
		t.Fatal(err)
	}
	const separator = "\x1e"
	commands, script := parse(string(content)), ""
	for _, c := range commands {
		script += fmt.Sprintf("%sstatus=$?; printf '%s%%d%s' $status; (exit $status)\n", c.text, separator, separator)
	}
	var stderr strings.Builder
	shell := exec.Command("sh", "-c", script)
	shell.Dir, shell.Stderr, shell.Env = dir, &stderr, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"))
	output, _ := shell.Output() // each command's status is in it
	results := strings.Split(string(output), separator)
	if len(results) != 2*len(commands)+1 {
		t.Fatalf("%s: the shell ended early:\n%s", page, &stderr)
	}
	for i, c := range commands {
		got, status := results[2*i], results[2*i+1]
		if status != "0" && (i+1 == len(commands) || commands[i+1].text != "echo $?\n") {
			t.Fatalf("%s: $ %sexits %s:\n%s", page, c.text, status, &stderr)
		}
		if c.shown != "" && !pattern(c.shown).MatchString(got) {
			t.Errorf("%s: $ %sprints:\n%sand the page shows:\n%s", page, c.text, got, c.shown)
		}
	}
	return len(commands)
}
