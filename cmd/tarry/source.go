package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/run"
)

const mainEntry = "main"

// sourceFlags say how a file is compiled, and what is allowed of it.
type sourceFlags struct {
	entry            string
	static           []string
	unbounded, naive bool
	stdin            io.Reader
}

func (f *sourceFlags) registerEntry(flags *pflag.FlagSet) {
	flags.StringVar(&f.entry, "entry", "", "the function to start from, by `NAME` (default main)")
	flags.StringArrayVar(&f.static, "static", nil, "fix a parameter, as `NAME=ARG`, and compile the entry for that value")
}

func (f *sourceFlags) register(flags *pflag.FlagSet) {
	f.registerEntry(flags)
	flags.BoolVar(&f.unbounded, "unbounded", false, "allow an entry whose steps have no certified bound")
	flags.BoolVar(&f.naive, "naive", false, "like --unbounded, and memoise nothing")
}

// compile finds other modules beside the file.
func (f *sourceFlags) compile(
	ctx context.Context, path string, src []byte, options compile.Options,
) (*compile.Result, error) {
	options.FS, options.Naive = os.DirFS(filepath.Dir(path)), f.naive
	if len(f.static) > 0 {
		return f.specialize(ctx, path, src, options)
	}
	return compile.Source(ctx, path, src, options)
}

// compileEntry compiles one entry and those that it starts as child runs, all of which must be allowed to run.
func (f *sourceFlags) compileEntry(
	ctx context.Context, c *console, path string, src []byte, name string,
) (*core.Program, *core.Entry, error) {
	result, err := f.compile(ctx, path, src, compile.Options{Entries: []string{name}})
	if err != nil {
		return nil, nil, err
	}
	c.show(result.Warnings)
	lineage, err := run.Lineage(result.Program, result.Program.Entry(name))
	if err != nil {
		return nil, nil, err
	}
	if refused := f.refusals(result, lineage...); refused != nil {
		return nil, nil, refused
	}
	return result.Program, lineage[0], nil
}

// refusals explains each of these entries that may not run.
func (f *sourceFlags) refusals(result *compile.Result, entries ...*core.Entry) (refused diag.List) {
	for _, entry := range entries {
		if entry.Cost != nil && entry.Cost.Verdict == core.Uncertified && !f.unbounded && !f.naive {
			refused = append(refused, result.Refusals[entry.Name])
		}
	}
	return refused
}

// readSource stops just past the limit on source, which the parser then reports.
func readSource(path string) ([]byte, error) { return readFile(path, syntax.MaxSource+1) }

func readFile(path string, most int64) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		var text bytes.Buffer
		if info, err := file.Stat(); err == nil {
			text.Grow(int(min(info.Size(), most)) + bytes.MinRead)
		}
		_, err = text.ReadFrom(io.LimitReader(file, most))
		data = text.Bytes()
		_ = file.Close() // it was only read
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, annotated{error: fmt.Errorf("cannot read %s: %w", path, failure.Err), code: "unreadable-file"}
	}
	return data, err
}
