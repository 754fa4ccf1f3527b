package types

import (
	"slices"

	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// hints reads the [@@by ...] of a law whose value has that type.
func (c *checker) hints(b *syntax.Binding, lawType *typed.Type) (hints []typed.Hint) {
	by := attribute(b.Attributes, "by")
	if by == nil || attribute(b.Attributes, "law") == nil {
		return nil
	}
	written := []syntax.Expr{by.Payload}
	if block, ok := by.Payload.(*syntax.Block); ok {
		written = nil
		for _, step := range block.Steps {
			var e syntax.Expr
			if eval, ok := step.(*syntax.Eval); ok {
				e = eval.Expr
			}
			written = append(written, e)
		}
		written = append(written, block.Result)
	}
	for _, e := range written {
		more := c.hint(e, b, lawType)
		if len(more) == 0 {
			c.fail(by.Span, "bad-attribute", "A hint is `induct x`, `cases (e)` or `use law`.").Hint =
				"Separate several with `;`, as in `[@@by induct xs; use rev_snoc]`."
			return nil
		}
		hints = append(hints, more...)
	}
	return hints
}

// hint returns one hint for each argument of e, or none if e is malformed.
func (c *checker) hint(e syntax.Expr, law *syntax.Binding, lawType *typed.Type) (hints []typed.Hint) {
	call, ok := e.(*syntax.Apply)
	if !ok {
		return nil
	}
	verb, ok := call.Func.(*syntax.Var)
	if !ok {
		return nil
	}
	fun, _ := law.Body.(*syntax.Fun)
	for _, arg := range call.Args {
		hint := typed.Hint{Verb: verb.Path.String(), Span: arg.Value.Where()}
		name, isName := arg.Value.(*syntax.Var)
		switch {
		case hint.Verb == "cases" && fun != nil && len(call.Args) == 1:
			hint.Subject = c.overParameters(fun, lawType, arg.Value)
		case (hint.Verb == "induct" || hint.Verb == "use") && isName:
			hint.Name = name.Path.String()
		default:
			return nil
		}
		hints = append(hints, hint)
	}
	return hints
}

// overParameters types body as a function of the same parameters as fun, whose type is t.
func (c *checker) overParameters(fun *syntax.Fun, t *typed.Type, body syntax.Expr) typed.Expr {
	spine, want := c.arrows(t), c.fresh()
	for _, arrow := range slices.Backward(spine[:min(len(spine), len(fun.Params))]) {
		want = c.arrow(arrow.Label(), arrow.Args[0], want)
	}
	return c.check(&syntax.Fun{Node: syntax.Node{Span: body.Where()}, Params: fun.Params, Body: body}, goal{typ: want})
}
