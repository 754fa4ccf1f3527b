// Package compile is the pipeline from source text to checked core.
package compile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/check/cost"
	"github.com/tarry/tarry/internal/check/effect"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/core/simplify"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/front/types"
)

// Options say what to compile.
type Options struct {
	FS      fs.FS    // the folder of the file, where other modules are found; nil if there are none
	Entries []string // by default, every top-level function over plain data
	Naive   bool     // memoise nothing
	Survey  bool     // fill in Result.Functions
}

// A Result is a program that compiled.
type Result struct {
	Program   *core.Program
	Warnings  diag.List
	Functions []Function
	Refusals  map[string]*diag.Diagnostic // why each uncertified entry is so
}

// Each stage may do a fixed amount of work, and more for each byte of source. So a short program that explodes is
// refused within a second or so, and a long one that does not is never refused.
const (
	baseWork    = 4_000_000
	workPerByte = 24
)

// ErrInternal is wrapped by the error for a mistake of the compiler's own.
var ErrInternal = errors.New("the compiler failed, which is a fault in Tarry and not in the program")

// contain, deferred, keeps a program that trips the compiler from taking its host down.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", ErrInternal, cause)
	}
}

// Source compiles the file of that name. The error is a diag.List, the context's, or ErrInternal.
func Source(ctx context.Context, name string, src []byte, options Options) (_ *Result, err error) {
	defer contain(&err)
	c := compilation{ctx: ctx, options: options, main: diag.NewFile(name, string(src)), size: len(src)}
	result, err := c.run()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, err
}

type compilation struct {
	ctx     context.Context
	options Options
	main    *diag.File
	size    int // of the files read so far
}

func (c *compilation) budget() *diag.Budget {
	return diag.NewBudget(c.ctx, baseWork+workPerByte*int64(c.size))
}

func (c *compilation) typeCheck() (source *typed.Program, warnings diag.List, err error) {
	budget := c.budget()
	source, diagnostics := types.Check(budget, c.main, func(module string) (*diag.File, error) {
		file, err := c.find(module)
		if file != nil {
			budget.Grant(workPerByte * int64(len(file.Text)))
		}
		return file, err
	})
	if diagnostics.Failed() {
		return nil, nil, diagnostics
	}
	return source, diagnostics, c.ctx.Err()
}

func (c *compilation) run() (*Result, error) {
	source, diagnostics, err := c.typeCheck()
	if err != nil {
		return nil, err
	}
	program, err := c.lower(source)
	if err != nil {
		return nil, err
	}
	if len(c.options.Entries) == 0 {
		dropTransactional(program)
	}
	result, err := c.check(program)
	if err != nil {
		return nil, err
	}
	result.Warnings = diagnostics
	if c.options.Survey {
		result.Functions, err = c.survey(source, program)
	}
	return result, err
}

// dropTransactional takes out the entries that nobody asked for, and that only a transaction may call.
func dropTransactional(p *core.Program) {
	does, before := p.Doings(), len(p.Entries)
	p.Entries = slices.DeleteFunc(p.Entries, func(e *core.Entry) bool {
		return e.Name != "main" && does[e.Func.ID]&(core.DoesStm|core.DoesFlow) == core.DoesStm
	})
	if len(p.Entries) < before {
		p.Seal()
	}
}

// check infers a program's effects and certifies its entries.
func (c *compilation) check(program *core.Program) (*Result, error) {
	if misplaced := effect.Infer(program); misplaced.Failed() {
		return nil, misplaced
	}
	refusals, err := cost.Certify(c.ctx, program, !c.options.Naive)
	return &Result{Program: program, Refusals: refusals}, err
}

func (c *compilation) lower(source *typed.Program) (*core.Program, error) {
	program, err := flatten.Program(c.budget(), source, flatten.Options{File: c.main, Entries: c.options.Entries})
	if err != nil {
		return nil, err
	}
	if !c.options.Survey {
		source.Release()
	}
	return program, c.simplify(program, simplify.Tree)
}

func (c *compilation) simplify(program *core.Program, shape simplify.Shape) error {
	finished, err := diag.Guard(func() { simplify.Program(c.budget(), program, shape) })
	if err == nil && !finished {
		err = diag.List{flatten.TooLarge(diag.Span{File: c.main})}
	}
	return err
}

// find returns the file of a module: pricing.ml for Pricing, or else Pricing.ml.
func (c *compilation) find(module string) (*diag.File, error) {
	if c.options.FS == nil {
		return nil, nil
	}
	for _, name := range []string{strings.ToLower(module[:1]) + module[1:] + ".ml", module + ".ml"} {
		if name == filepath.Base(c.main.Name) {
			return nil, nil // a file does not see itself, so list.ml can use List
		}
		text, err := readAtMost(c.options.FS, name, syntax.MaxSource-c.size)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		c.size += len(text)
		return diag.NewFile(filepath.Join(filepath.Dir(c.main.Name), name), string(text)), nil
	}
	return nil, nil
}

func readAtMost(folder fs.FS, name string, limit int) ([]byte, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(text) > limit {
		err = fmt.Errorf("with %s, the program's files pass the limit of %d MiB of source", name, syntax.MaxSource>>20)
	}
	return text, errors.Join(err, file.Close())
}
