// Package tarrytest runs a program's let[@test] and let[@verify] cases from go test, each as a subtest.
//
//	func TestOrder(t *testing.T) {
//		tarrytest.Run(t, os.DirFS("workflows"), "order_test.ml")
//		tarrytest.Verify(t, os.DirFS("workflows"), "order_test.ml", tarrytest.Options{})
//	}
//
// No task is run and no database is touched: the cases give their tasks stand-ins, and the clock is virtual.
package tarrytest

import (
	"context"
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/verify"
)

// Run runs the let[@test] cases in the file of that name, as tarry test does. Other modules are found beside it.
// A file that has no such case is a failure.
func Run(t *testing.T, files fs.FS, name string) {
	t.Helper()
	each(t, files, name, "test", (*verify.Case).Test)
}

// Options say what Verify lets happen. The zero value does what tarry verify does.
type Options struct {
	AnyOrder bool // any ready fiber may move, and not only the first in its queue
	Cancel   bool // a run that a case has started may be cancelled from outside
	FailUndo bool // a task may fail within an undo entry too

	// MaxFaults is the most failures, repeats and cancellations in one schedule. If it is nil there may be any number.
	MaxFaults *int
	// MaxStates is how many states are visited before random schedules are tried instead. The default is 200,000.
	MaxStates int
}

// Verify explores the let[@verify] cases in the file of that name, as tarry verify does. A case fails if it has a
// problem, and logs why if its search was not complete. A file that has no such case is a failure.
func Verify(t *testing.T, files fs.FS, name string, options Options) {
	t.Helper()
	search := verify.Options{
		AnyOrder: options.AnyOrder, Cancel: options.Cancel, FailUndo: options.FailUndo,
		MaxFaults: -1, MaxStates: options.MaxStates,
	}
	if options.MaxFaults != nil {
		search.MaxFaults = *options.MaxFaults
	}
	if options.MaxStates < 0 {
		t.Fatal("Options.MaxStates cannot be negative")
	}
	each(t, files, name, "verify", func(c *verify.Case, ctx context.Context) (*verify.Report, error) {
		return c.Verify(ctx, search)
	})
}

func each(t *testing.T, files fs.FS, name, mark string, check func(*verify.Case, context.Context) (*verify.Report, error)) {
	t.Helper()
	program, err := load(t.Context(), files, name, mark)
	if err != nil {
		t.Fatal(err)
	}
	if len(program.Cases) == 0 {
		t.Fatalf("%s has no let[@%s] case", name, mark)
	}
	for _, entry := range program.Cases {
		t.Run(entry.Name, func(t *testing.T) {
			c, err := program.Case(entry, nil)
			if err != nil {
				t.Fatal(err)
			}
			report, err := check(c, t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if len(report.Bounds) > 0 {
				t.Logf("the search was not complete: %s", strings.Join(report.Bounds, "; "))
			}
			for _, problem := range report.Problems {
				t.Errorf("\n%s", problem)
			}
		})
	}
}

func load(ctx context.Context, files fs.FS, name, mark string) (*verify.Program, error) {
	src, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	folder, err := fs.Sub(files, path.Dir(name))
	if err != nil {
		return nil, err
	}
	return verify.Compile(ctx, name, src, mark, compile.Options{FS: folder}, state.Limits{})
}
