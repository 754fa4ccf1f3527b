package types_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/front/types"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

var update = flag.Bool("update", false, "rewrite the snapshots")

// A program is a main file, and the files beside it.
type program struct {
	name, text string
	beside     fstest.MapFS
}

// check types p, with a budget that is linear in its size.
func (p program) check() (*typed.Program, diag.List) {
	budget := diag.NewBudget(context.Background(), 1_000_000+20*int64(len(p.text)))
	return types.Check(budget, diag.NewFile(p.name, p.text), func(module string) (*diag.File, error) {
		name := strings.ToLower(module) + ".ml"
		if file := p.beside[name]; file != nil {
			return diag.NewFile(name, string(file.Data)), nil
		}
		return nil, nil
	})
}

func source(text string) program { return program{name: "main.ml", text: text} }

// programs reads an archive, in which NAME.ml is a program and NAME/ holds the files beside it.
func programs(t testing.TB, file string) (*txtar.Archive, []program) {
	archive, err := txtar.ParseFile(path.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	var list []program
	for _, f := range archive.Files {
		if folder, name := path.Split(f.Name); folder != "" {
			list[len(list)-1].beside[name] = &fstest.MapFile{Data: f.Data}
		} else if path.Ext(name) == ".ml" {
			list = append(list, program{name, string(f.Data), fstest.MapFS{}})
		}
	}
	return archive, list
}

// snapshots compares what show makes of each program NAME.ml with NAME.out.
func snapshots(t *testing.T, file string, show func(*testing.T, program) string) {
	archive, list := programs(t, file)
	outputs, want := map[string]string{}, map[string]string{}
	for _, f := range archive.Files {
		want[f.Name] = string(f.Data)
	}
	outName := func(name string) string { return strings.TrimSuffix(name, ".ml") + ".out" }
	for _, p := range list {
		outputs[p.name] = want[outName(p.name)]
		t.Run(p.name, func(t *testing.T) {
			if outputs[p.name] = show(t, p); !*update && outputs[p.name] != want[outName(p.name)] {
				t.Errorf("got:\n%s\nwant:\n%s", outputs[p.name], want[outName(p.name)])
			}
		})
	}
	if !*update {
		return
	}
	fresh := &txtar.Archive{Comment: archive.Comment}
	for _, f := range archive.Files {
		if path.Ext(f.Name) == ".ml" {
			fresh.Files = append(fresh.Files, f)
		}
		if output, ok := outputs[f.Name]; ok {
			fresh.Files = append(fresh.Files, txtar.File{Name: outName(f.Name), Data: []byte(output)})
		}
	}
	if err := os.WriteFile(path.Join("testdata", file), txtar.Format(fresh), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestAccepted(t *testing.T) {
	snapshots(t, "accepted.txtar", func(t *testing.T, p program) string {
		checked, diagnostics := p.check()
		if len(diagnostics) > 0 {
			t.Fatal(diagnostics)
		}
		var out strings.Builder
		for _, export := range checked.Exports {
			fmt.Fprintf(&out, "%s : %s\n", export.Name, types.Show(export.Var.Type))
		}
		return out.String()
	})
}

func TestRefused(t *testing.T) {
	snapshots(t, "refused.txtar", func(t *testing.T, p program) string {
		checked, diagnostics := p.check()
		if len(diagnostics) == 0 || diagnostics.Failed() != (checked == nil) {
			t.Fatalf("got the program %p with the diagnostics %v", checked, diagnostics)
		}
		var out strings.Builder
		for _, d := range diagnostics {
			diag.Render(&out, d, false)
		}
		return out.String()
	})
}

func TestBehaviour(t *testing.T) {
	snapshots(t, "behaviour.txtar", func(t *testing.T, p program) string {
		compiled, err := compile.Source(t.Context(), p.name, []byte(p.text), compile.Options{FS: p.beside})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		m := reference.New(compiled.Program, state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory}, nil)
		unit := state.SupplyFunc(func(state.Heap, []state.Word) error { return nil })
		stop, err := m.Start(t.Context(), compiled.Program.Entry("main").Func, unit)
		if err == nil {
			_, err = (&run.Host{Program: compiled.Program, Stdout: &out}).Finish(t.Context(), m, compiled.Program.Entries[0].Func, stop)
		}
		if err != nil {
			t.Fatal(err)
		}
		return out.String()
	})
}

func TestUnreadableFile(t *testing.T) {
	_, diagnostics := types.Check(diag.NewBudget(t.Context(), 1000), diag.NewFile("main.ml", "let a = Rates.a + Rates.b"),
		func(string) (*diag.File, error) { return nil, errors.New("permission denied") })
	if want := "main.ml:1:9: The module `Rates` cannot be read: permission denied."; diagnostics.Error() != want {
		t.Errorf("got %q, want %q", diagnostics.Error(), want)
	}
}

func FuzzCheck(f *testing.F) {
	for _, file := range []string{"accepted.txtar", "refused.txtar", "behaviour.txtar"} {
		_, list := programs(f, file)
		for _, p := range list {
			f.Add(p.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		checked, diagnostics := source(text).check()
		if diagnostics.Failed() != (checked == nil) {
			t.Fatalf("got the program %p with the diagnostics %v", checked, diagnostics)
		}
		for _, d := range diagnostics {
			if d.Span.File == nil || d.Span.File.Name != "main.ml" || d.Span.Start > d.Span.End {
				t.Errorf("misplaced: %v", d)
			}
		}
	})
}
