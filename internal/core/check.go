package core

import (
	"fmt"
	"slices"
)

// MaxDepth is the deepest that blocks may nest in a function, and that one type may nest in another.
const MaxDepth = 200_000

// Check returns the first way in which a sealed program is not well formed. A program that passes may raise or fault,
// but no machine will meet an unbound variable, a value of the wrong type or a jump to nowhere in it.
//
// It reads each part once. It does not look at effects, which passes run without; Load checks those too.
func Check(p *Program) (err error) {
	defer catch(&err)
	c := checker{Program: p}
	c.types()
	for i, x := range p.Externals {
		c.external(i, x)
	}
	for i, g := range p.Globals {
		c.require(g != nil && g.ID == i && c.hasFunc(g.Init) && g.Init.Arity == 0, "a global is malformed")
	}
	for i, f := range p.Funcs {
		c.signature(i, f)
	}
	for _, f := range p.Funcs {
		c.body(f)
	}
	c.globalOrder()
	c.entries()
	return nil
}

// A refusal unwinds the checker or the decoder to catch.
type refusal struct{ error }

func catch(err *error) {
	if r := recover(); r != nil {
		refused, ok := r.(refusal)
		if !ok {
			panic(r)
		}
		*err = refused.error
	}
}

type checker struct {
	*Program
	plain []bool // by Type.ID
	where string // the part being checked
}

func (c *checker) failf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if c.where != "" {
		message = "in " + c.where + ": " + message
	}
	panic(refusal{fmt.Errorf("malformed core: %s", message)})
}

func (c *checker) require(holds bool, otherwise string) {
	if !holds {
		c.failf("%s", otherwise)
	}
}

func listed[T comparable](list []T, id int, item T) bool {
	return 0 <= id && id < len(list) && list[id] == item
}

func (c *checker) hasType(t *Type) bool  { return t != nil && listed(c.Types, t.ID, t) }
func (c *checker) hasFunc(f *Func) bool  { return f != nil && listed(c.Funcs, f.ID, f) }
func (c *checker) hasPlain(t *Type) bool { return c.hasType(t) && c.plain[t.ID] }

func (c *checker) enter(f *Func) { c.where = fmt.Sprintf("function %d (%.80s)", f.ID, f.Name) }

func (c *checker) external(id int, x *External) {
	c.where = fmt.Sprintf("external %d", id)
	c.require(x != nil && x.ID == id, "it is misnumbered")
	c.where += fmt.Sprintf(" (%.80s)", x.Name)
	c.require(x.Service < serviceCount && x.Service != Test, "its service is unknown")
	c.require(x.Retry >= 0 && x.Backoff >= 0 && x.Timeout >= 0, "its policy is negative")
	for _, t := range append([]*Type{x.Result}, x.Params...) {
		c.require(c.hasPlain(t) || x.Service == Cancel && c.hasType(t), "it carries more than plain data")
	}
	c.require(x.suitsService(), "its type does not suit its service")
}

func (x *External) suitsService() bool {
	is := func(param, result *Type) bool { return slices.Equal(x.Params, []*Type{param}) && x.Result == result }
	switch x.Service {
	case Print, PrintError, Log:
		return is(StringType, UnitType)
	case Sleep, SleepUntil:
		return is(IntType, UnitType)
	case Now:
		return is(UnitType, IntType)
	case Random:
		return is(IntType, IntType)
	case RunID:
		return is(UnitType, StringType)
	case Status, Restart:
		return len(x.Params) == 1 && x.Result == UnitType
	case Cancel:
		return len(x.Params) == 1 && x.Params[0].Kind == FiberKind && x.Result == UnitType
	}
	return true
}

// signature checks all that a caller of f relies on.
func (c *checker) signature(id int, f *Func) {
	c.where = ""
	c.require(f != nil && f.ID == id, "a function is misnumbered")
	c.enter(f)
	c.require(0 <= f.Arity && f.Arity <= len(f.Vars), "it has more parameters than variables")
	c.require(c.hasType(f.Result), "the type of its result is not in the program")
	c.require(f.Effect <= Flow, "its effect is unknown")
	for i, v := range f.Vars {
		if !c.hasType(v.Type) {
			c.failf("the type of variable %d is not in the program", i)
		}
	}
}

// globalOrder checks that no global needs itself or a later one, through any chain of calls.
func (c *checker) globalOrder() {
	needs := make([]int, len(c.Funcs)) // how many globals must have been computed
	for _, group := range c.Groups(c.Funcs) {
		most := 0
		for _, f := range group {
			f.Body.Walk(func(e Expr) {
				Calls(e, func(call *Call) { most = max(most, needs[call.Func.ID]) })
				Operands(e, func(a Atom) {
					if g, ok := a.(*Global); ok {
						most = max(most, g.ID+1)
					}
				})
			})
		}
		for _, f := range group {
			needs[f.ID] = most
		}
	}
	c.where = ""
	for _, g := range c.Globals {
		if last := needs[g.Init.ID] - 1; last >= g.ID {
			c.failf("global %d (%s) reads global %d (%s), which is not earlier", g.ID, g.Name, last, c.Globals[last].Name)
		}
	}
}

func (c *checker) entries() {
	names := map[string]bool{}
	checked := map[*Func]bool{}
	for _, e := range c.Entries {
		c.require(e != nil && c.hasFunc(e.Func), "an entry's function is not in the program")
		c.where = "entry " + e.Name
		c.require(!names[e.Name], "another has its name")
		c.require(e.Cost == nil || e.Cost.fits(e.Func), "its certificate does not fit it")
		names[e.Name] = true
		if checked[e.Func] {
			continue
		}
		checked[e.Func] = true
		c.require(c.hasPlain(e.Func.Result), "its result is not plain data")
		for _, param := range e.Func.Params() {
			c.require(c.hasPlain(param.Type), "a parameter is not plain data")
		}
	}
}
