package compile

import (
	"context"
	"io/fs"
	"strings"

	"github.com/tarry/tarry/internal/check/effect"
	"github.com/tarry/tarry/internal/core/simplify"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/flatten"
)

// Claims are a file's laws, compiled twice, and in the same order. Laws need no cost certificate.
type Claims struct {
	Testing  *flatten.Laws // can run
	Proving  *flatten.Laws // keeps the shape of the source, with nothing inlined
	Warnings diag.List

	main   *diag.File
	folder fs.FS
}

// Laws compiles the laws in the file of that name, whose other modules are in folder. The error is as Source's.
func Laws(ctx context.Context, name string, src []byte, folder fs.FS) (*Claims, error) {
	c := compilation{ctx: ctx, options: Options{FS: folder}, main: diag.NewFile(name, string(src)), size: len(src)}
	claims, err := c.laws()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return claims, err
}

func (c *compilation) laws() (*Claims, error) {
	source, warnings, err := c.typeCheck()
	if err != nil {
		return nil, err
	}
	claims := &Claims{Warnings: warnings, main: c.main, folder: c.options.FS}
	if claims.Testing, err = flatten.ProgramLaws(c.budget(), source, c.main, flatten.Testing); err != nil {
		return nil, err
	}
	if err := c.simplify(claims.Testing.Program, simplify.Graph); err != nil {
		return nil, err
	}
	if misplaced := effect.Infer(claims.Testing.Program); misplaced.Failed() {
		return nil, misplaced
	}
	if claims.Proving, err = flatten.ProgramLaws(c.budget(), source, c.main, flatten.Proving); err != nil {
		return nil, err
	}
	_ = effect.Infer(claims.Proving.Program) // what is wrong with the program has been reported already
	return claims, nil
}

// With returns the file's claims as they would be with one more law just before that one, or nil if it would then not
// compile.
func (c *Claims) With(ctx context.Context, definition string, before *flatten.Law) *Claims {
	source := c.main.Text
	at := max(0, strings.LastIndex(source[:before.Span.Start], "let"))
	claims, _ := Laws(ctx, c.main.Name, []byte(source[:at]+definition+"\n"+source[at:]), c.folder)
	return claims
}
