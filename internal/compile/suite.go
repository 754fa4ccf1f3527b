package compile

import (
	"context"

	"github.com/tarry/tarry/internal/core/simplify"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
)

// Suite compiles the definitions in a file that have a mark, "test" or "verify", or else options.Entries. They need no
// cost certificate. The error is as Source's.
func Suite(ctx context.Context, name string, src []byte, mark string, options Options) (*flatten.Suite, diag.List, error) {
	c := compilation{ctx: ctx, options: options, main: diag.NewFile(name, string(src)), size: len(src)}
	suite, warnings, err := c.suite(mark)
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	return suite, warnings, err
}

func (c *compilation) suite(mark string) (*flatten.Suite, diag.List, error) {
	source, warnings, err := c.typeCheck()
	if err != nil {
		return nil, nil, err
	}
	suite, err := flatten.ProgramSuite(c.budget(), source, flatten.Options{File: c.main, Entries: c.options.Entries}, mark)
	if err == nil {
		err = c.simplify(suite.Program, simplify.Graph)
	}
	if err == nil {
		_, err = c.check(suite.Program) // which chooses what to memoise, as it would for a run
	}
	return suite, warnings, err
}
