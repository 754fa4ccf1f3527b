package flatten

import (
	"github.com/tarry/tarry/internal/front/typed"
)

// A code is something that can be copied and called: a Fun, or a builtin. It also describes a generic value's text.
type code struct {
	*typed.Code // nil for a builtin
	id          int
	arity       int

	captured []*typed.Var // see captures
	settled  bool         // captured is complete

	builtin  *builtin
	external *typed.Var // that the builtin is, if any
}

// codeOf returns what this compilation knows of a piece of text.
func (f *flattener) codeOf(text *typed.Code) *code {
	c := f.codes[text]
	if c == nil {
		c = f.kept.codes.New(code{Code: text, id: f.nextSerial()})
		if text.Fun != nil {
			c.arity = len(text.Fun.Params)
		}
		f.codes[text] = c
	}
	return c
}

// variables returns those that p binds.
func variables(p typed.Pattern) (vars []*typed.Var) {
	typed.EachVar(p, func(v *typed.Var) { vars = append(vars, v) })
	return vars
}

// captures returns the variables whose values c needs: those that it mentions, directly or by way of definitions.
func (f *flattener) captures(c *code) []*typed.Var {
	if c.settled {
		return c.captured
	}
	seen := map[*typed.Var]bool{}
	pending, passed := append(make([]*typed.Var, 0, 16), c.Mentions...), make([]*code, 0, 8)
	for ; len(pending) > 0; pending = pending[1:] {
		f.budget.Spend(1)
		v := pending[0]
		if !v.Local() && len(f.carried) == 0 || seen[v] {
			continue
		}
		seen[v] = true
		if text := v.Definition(); text == nil {
			if v.Local() || f.carried[v] {
				c.captured = f.kept.varLists.Append(c.captured, v)
			}
		} else if d := f.codeOf(text); d.settled {
			pending = append(pending, d.captured...)
		} else {
			pending, passed = append(pending, d.Mentions...), append(passed, d)
		}
	}
	if c.settled = true; c.captured == nil {
		for _, d := range passed { // which spares a long chain from being followed again at every link
			d.settled = true
		}
	}
	return c.captured
}

// settleCaptures works out what a definition captures. Done in order of definition, each builds on those before it.
func (f *flattener) settleCaptures(definition *typed.Code) {
	if definition.Var != nil {
		f.captures(f.codeOf(definition))
	}
}
