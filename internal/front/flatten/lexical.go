package flatten

import (
	"slices"

	"github.com/tarry/tarry/internal/front/typed"
)

// A definition is a name for a function, or for a generic value. It has no value of its own at run time: each use
// makes it again from the variables that it mentions. So a closure captures data and parameters, never the functions
// that it calls by name, and top-level functions are no special case.
type definition struct {
	typed.Binding
	group  *typed.Group
	around []*typed.Type // the variables of the nearest generic definition that encloses it
	code   *code
}

// A code is something that can be copied and called: a Fun, or a builtin. It also describes a generic value's text.
type code struct {
	id    int
	arity int
	name  string // as the user knows it; an anonymous function has that of its surroundings

	fun      *typed.Fun
	library  bool
	summary  string
	mentions []*typed.Var // that are bound outside it
	captured []*typed.Var // see captures
	settled  bool         // captured is complete

	builtin  *builtin
	external *typed.Var // that the builtin is, if any
}

// lexical is what is known about the text of the top-level bindings read so far.
type lexical struct {
	codes       map[*typed.Fun]*code
	definitions map[*typed.Var]*definition
	level       map[*typed.Var]int // of a local variable: the codes open where it is bound
	recursive   map[*typed.Use]bool
	read        map[*typed.Group]bool
	generic     map[*typed.Group][]*typed.Use // the uses of generic values in each generic top-level group of the user's
}

func newLexical() lexical {
	return lexical{
		codes:       map[*typed.Fun]*code{},
		definitions: map[*typed.Var]*definition{},
		level:       map[*typed.Var]int{},
		recursive:   map[*typed.Use]bool{},
		read:        map[*typed.Group]bool{},
		generic:     map[*typed.Group][]*typed.Use{},
	}
}

// definitionOf returns the binding that gives v its value directly, or else an empty one.
func definitionOf(v *typed.Var) typed.Binding {
	for _, b := range v.Group.Bindings {
		if nameOf(b.Pattern) == v {
			return b
		}
	}
	return typed.Binding{}
}

// nameOf returns the variable of a pattern that is just a name, or else nil.
func nameOf(p typed.Pattern) *typed.Var {
	if bind, ok := p.(*typed.Bind); ok && bind.Pattern == (typed.Any{}) {
		return bind.Var
	}
	return nil
}

// variables appends those that p binds.
func variables(into []*typed.Var, p typed.Pattern) []*typed.Var {
	switch p := p.(type) {
	case *typed.Bind:
		return variables(append(into, p.Var), p.Pattern)
	case *typed.Either:
		return variables(into, p.Alternatives[0])
	}
	for _, part := range typed.Parts(p) {
		into = variables(into, part)
	}
	return into
}

// defines reports whether a binding of g makes definitions, and so does nothing when it is reached.
func defines(g *typed.Group, b typed.Binding) bool {
	_, isFun := b.Value.(*typed.Fun)
	return len(g.Generic) > 0 || isFun && nameOf(b.Pattern) != nil
}

// definition returns v's, or nil if v is an ordinary variable.
func (f *flattener) definition(v *typed.Var) *definition {
	if _, local := f.level[v]; !local && v.Group != nil {
		f.readTopLevel(v.Group, v.Library)
	}
	return f.definitions[v]
}

func (f *flattener) readTopLevel(g *typed.Group, library bool) {
	if !f.read[g] {
		f.read[g] = true
		r := reader{flattener: f, library: library, name: topLevelName, mentioned: map[mention]bool{}, top: g}
		r.group(g, true)
	}
}

// captures returns the variables whose values c needs: those that it mentions, directly or by way of definitions.
func (f *flattener) captures(c *code) []*typed.Var {
	if c.settled {
		return c.captured
	}
	seen := map[*typed.Var]bool{}
	for pending := slices.Clone(c.mentions); len(pending) > 0; pending = pending[1:] {
		f.budget.Spend(1)
		v := pending[0]
		_, local := f.level[v]
		if seen[v] || !local && (v.Library || len(f.carried) == 0) {
			continue
		}
		seen[v] = true
		switch d := f.definition(v); {
		case d == nil && (local || f.carried[v]):
			c.captured = append(c.captured, v)
		case d != nil && d.code.settled:
			pending = append(pending, d.code.captured...)
		case d != nil:
			pending = append(pending, d.code.mentions...)
		}
	}
	c.settled = true
	return c.captured
}

// settleCaptures works out what a definition captures. Done in order of definition, each builds on those before it.
func (f *flattener) settleCaptures(b typed.Binding) {
	if v := nameOf(b.Pattern); v != nil {
		f.captures(f.definition(v).code)
	}
}

// topLevelName is what a stack calls the code outside any named definition.
const topLevelName = "the top level"

// A reader walks one top-level group, and records its codes and definitions.
type reader struct {
	*flattener
	library   bool
	name      string
	open      []*code
	around    []*typed.Type
	defining  []*typed.Group // the open recursive groups
	mentioned map[mention]bool
	top       *typed.Group
}

type mention struct {
	by *code
	of *typed.Var
}

func (r *reader) bind(vars []*typed.Var) {
	for _, v := range vars {
		r.level[v] = len(r.open)
	}
}

func (r *reader) group(g *typed.Group, top bool) {
	name, around, defining := r.name, r.around, r.defining
	defer func() { r.name, r.around, r.defining = name, around, defining }()
	if g.Recursive {
		r.defining = append(r.defining, g)
	}
	if len(g.Generic) > 0 {
		r.around = g.Generic
	}
	for _, b := range g.Bindings {
		if !top {
			r.bind(variables(nil, b.Pattern))
		}
	}
	for _, b := range g.Bindings {
		r.name = name
		if v := nameOf(b.Pattern); v != nil && top {
			r.name = v.Path
		} else if v != nil && !r.library && defines(g, b) {
			r.name = v.Name
		}
		if !defines(g, b) {
			r.expr(b.Value)
			continue
		}
		d := &definition{Binding: b, group: g, around: around, code: r.code(b.Value)}
		for _, attribute := range b.Attributes {
			if r.library && attribute.Name == "summary" {
				d.code.summary = attribute.Payload
			}
		}
		for _, v := range variables(nil, b.Pattern) {
			r.definitions[v] = d
		}
	}
}

func (r *reader) code(e typed.Expr) *code {
	c := &code{id: r.nextSerial(), name: r.name, library: r.library}
	r.open = append(r.open, c)
	if fun, ok := e.(*typed.Fun); ok {
		c.fun, c.arity, r.codes[fun] = fun, len(fun.Params), c
		r.bind(fun.Params)
		e = fun.Body
	}
	r.expr(e)
	r.open = r.open[:len(r.open)-1]
	return c
}

func (r *reader) use(e *typed.Use) {
	v := e.Var
	if len(e.TypeArgs) > 0 && len(r.top.Generic) > 0 && !r.library {
		r.generic[r.top] = append(r.generic[r.top], e)
	}
	if v.External != nil {
		return
	}
	if slices.Contains(r.defining, v.Group) {
		r.recursive[e] = true
	}
	for _, c := range slices.Backward(r.open[r.level[v]:]) {
		if r.mentioned[mention{c, v}] {
			break
		}
		r.budget.Spend(1)
		r.mentioned[mention{c, v}] = true
		c.mentions = append(c.mentions, v)
	}
}

func (r *reader) expr(e typed.Expr) {
	r.budget.Spend(1)
	switch e := e.(type) {
	case *typed.Use:
		r.use(e)
	case *typed.Fun:
		r.code(e)
	case *typed.Apply:
		r.expr(e.Func)
		r.exprs(e.Args)
	case *typed.Block:
		for _, g := range e.Steps {
			r.group(g, false)
		}
		r.expr(e.Result)
	case *typed.If:
		for _, clause := range e.Clauses {
			r.expr(clause.Test)
			r.expr(clause.Then)
		}
		r.expr(e.Else)
	case *typed.Match:
		r.expr(e.Subject)
		for _, arm := range slices.Concat(e.Arms, e.Handlers) {
			r.bind(variables(nil, arm.Pattern))
			if arm.Guard != nil {
				r.expr(arm.Guard)
			}
			r.expr(arm.Body)
		}
	case *typed.Select:
		r.expr(e.Record)
	case *typed.Tuple:
		r.exprs(e.Items)
	case *typed.Construct:
		r.exprs(e.Args)
	case *typed.Sequence:
		r.exprs(e.Items)
	case *typed.Concat:
		r.exprs(e.Parts)
	}
}

func (r *reader) exprs(list []typed.Expr) {
	for _, e := range list {
		r.expr(e)
	}
}
