package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var (
	fenced   = regexp.MustCompile("(?ms)^```(ocaml|console)\n(.*?)^```$")
	fileName = regexp.MustCompile(`^\(\* (\w+\.ml) \*\)\n`)
)

// A page's programs must compile, and its commands must print what it says, where ... stands for any text. A program
// that begins with its file's name is saved under that name for the commands.
func TestManual(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are a POSIX shell's")
	}
	for _, page := range []string{
		"README.md", "docs/tutorial.md", "docs/ocaml-for-go.md", "docs/for-models.md", "docs/language.md",
		"docs/specializing.md", "docs/lambda.md", "docs/laws.md",
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile("../../" + page)
			folder := t.TempDir()
			if err == nil {
				err = os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../../examples"))
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
				if block[1] == "console" {
					followTranscript(t, folder, block[2])
				} else {
					compileSnippet(t, folder, block[2])
				}
			}
		})
	}
}

func shell(folder, command string) (string, error) {
	sh := exec.Command("sh", "-c", command)
	sh.Dir = folder
	out, err := sh.CombinedOutput()
	return string(out), err
}

func compileSnippet(t *testing.T, folder, source string) {
	name := "snippet.ml"
	if named := fileName.FindStringSubmatch(source); named != nil {
		name = named[1]
	}
	if err := os.WriteFile(filepath.Join(folder, name), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := shell(folder, "tarry check --unbounded "+name); err != nil {
		t.Errorf("%s\n%s", source, out)
	}
}

func followTranscript(t *testing.T, folder, transcript string) {
	for _, step := range strings.Split("\n"+transcript, "\n$ ")[1:] {
		command, want, _ := strings.Cut(step, "\n")
		got, err := shell(folder, command)
		pattern := strings.NewReplacer("\\.\\.\\.\n", ".*", `\.\.\.`, ".*").Replace(regexp.QuoteMeta(strings.TrimSpace(want)))
		mayFail := strings.Contains(want, "error") || strings.Contains(want, "refuted")
		if !regexp.MustCompile("(?s)^"+pattern+"$").MatchString(strings.TrimSpace(got)) || err != nil && !mayFail {
			t.Errorf("$ %s\n%s(%v), but the page says\n%s", command, got, err, want)
		}
	}
}

// Each example certifies, passes its tests, and has no law that fails.
func TestExamples(t *testing.T) {
	for _, name := range []string{"order", "billing", "approval", "agent", "printing", "pricing"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			commands := []string{"check", "test"}
			if name == "pricing" {
				commands = append(commands, "prove")
			}
			for _, command := range commands {
				tarry := exec.Command("tarry", command, filepath.Join("../../examples", name, name+".ml"))
				if out, err := tarry.CombinedOutput(); err != nil {
					t.Errorf("%s: %v\n%s", command, err, out)
				}
			}
		})
	}
}
