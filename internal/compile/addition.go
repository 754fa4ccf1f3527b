package compile

import (
	"context"

	"github.com/tarry/tarry/internal/core/simplify"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/front/typed"
)

// Addition compiles earlier and then more as one file, for an interactive session. It returns the values that more
// defines. Those over plain data are the program's entries; the warnings are those about more.
func Addition(ctx context.Context, name, earlier, more string, options Options) (*Result, []typed.Export, error) {
	c := compilation{ctx: ctx, options: options, main: diag.NewFile(name, earlier+more), size: len(earlier) + len(more)}
	isNew := func(at diag.Span) bool { return at.File == c.main && int(at.Start) >= len(c.main.Text)-len(more) }
	source, warnings, err := c.typeCheck()
	if err != nil {
		return nil, nil, err
	}
	var defined []typed.Export
	names := []string{""} // with no names at all, every function would be an entry
	for _, export := range source.Exports {
		if isNew(export.Var.Span) {
			defined, names = append(defined, export), append(names, export.Name)
		}
	}
	program, err := flatten.Program(c.budget(), source, flatten.Options{File: c.main, Entries: names, IfPlain: true})
	if err == nil {
		err = c.simplify(program, simplify.Tree)
	}
	if err != nil {
		return nil, nil, err
	}
	result, err := c.check(program)
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range warnings {
		if isNew(warning.Span) {
			result.Warnings = append(result.Warnings, warning)
		}
	}
	return result, defined, nil
}
