package tarry_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// The README's program is built as a user would build it: in a module of its own.
func TestReadmeProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a module")
	}
	readme, err1 := os.ReadFile("README.md")
	sums, err2 := os.ReadFile("go.sum")
	here, err3 := os.Getwd()
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	const module = "github.com/tarry/tarry"
	folder := t.TempDir()
	for name, text := range map[string][]byte{
		"main.go": regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(readme)[1],
		"go.mod":  fmt.Appendf(nil, "module shop\n\ngo 1.26.0\n\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", module, here),
		"go.sum":  sums,
	} {
		if err := os.WriteFile(filepath.Join(folder, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := exec.Command("go", "run", "-mod=mod", ".")
	run.Dir, run.Stderr = folder, t.Output()
	if out, err := run.Output(); err != nil || string(out) != "1000 <nil>\n" {
		t.Errorf("got %q and %v", out, err)
	}
}
