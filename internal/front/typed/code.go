package typed

import (
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/slab"
)

// A Code describes a piece of text that can be copied: a Fun, or the value of a definition.
//
// A definition is a name for a function, or for a generic value. It has no value of its own at run time: each use
// makes it again from the variables that it mentions. So a closure captures data and parameters, never the functions
// that it calls by name, and top-level functions are no special case.
type Code struct {
	Fun      *Fun   // nil for a generic value that is no function
	Name     string // as the user knows it; an anonymous function has that of its surroundings
	Mentions []*Var // that are bound outside it, but for the library's top-level values
	Library  bool

	// Of a definition:
	Var    *Var   // its name, unless it binds a larger pattern
	Around *Group // the nearest generic one that encloses it, or nil

	serial int32
}

// TopLevelName is what a stack calls the code outside any named definition.
const TopLevelName = "the top level"

// A Reader finishes the tree, by filling in the fields that say how its parts lie within one another. They depend on
// the text alone, so for the library this is done once.
type Reader struct {
	codes    slab.Of[Code]
	mentions slab.Of[*Var]
	serial   int32 // of the latest Code

	budget   *diag.Budget
	library  bool
	name     string
	around   *Group
	open     []*Code
	defining []*Group // the open recursive groups
}

// Read finishes a top-level group. It may share parts with one that has been read, if they lie in it just as deep.
func (r *Reader) Read(budget *diag.Budget, g *Group, library bool) {
	r.budget, r.library, r.name, r.around, r.open, r.defining = budget, library, TopLevelName, nil, r.open[:0], r.defining[:0]
	r.group(g, true)
}

// Reset ends the life of all that r has made.
func (r *Reader) Reset() {
	slab.Reset(&r.codes, &r.mentions)
	clear(r.open[:cap(r.open)])
	clear(r.defining[:cap(r.defining)])
	r.serial, r.budget, r.name, r.around = 0, nil, "", nil
}

func (r *Reader) bind(v *Var) { v.depth = int32(len(r.open)) + 1 }

func (r *Reader) group(g *Group, top bool) {
	name, around, defining := r.name, r.around, len(r.defining)
	if g.Recursive {
		r.defining = append(r.defining, g)
	}
	if len(g.Generic) > 0 {
		r.around = g
	}
	for i := range g.Bindings {
		EachVar(g.Bindings[i].Pattern, func(v *Var) {
			if v.Binding = &g.Bindings[i]; !top {
				r.bind(v)
			}
		})
	}
	for i := range g.Bindings {
		b := &g.Bindings[i]
		v, defines := NameOf(b.Pattern), g.Defines(b)
		r.name = name
		if v != nil && top {
			r.name = v.Path
		} else if v != nil && !r.library && defines {
			r.name = v.Name
		}
		if defines {
			b.Code = r.code(b.Value)
			b.Code.Var, b.Code.Around = v, around
		} else {
			r.expr(b.Value)
		}
	}
	r.name, r.around, r.defining = name, around, r.defining[:defining]
}

func (r *Reader) code(e Expr) *Code {
	r.serial++
	c := r.codes.New(Code{Name: r.name, Library: r.library, serial: r.serial})
	r.open = append(r.open, c)
	if fun, ok := e.(*Fun); ok {
		c.Fun, fun.Code, e = fun, c, fun.Body
		for _, param := range fun.Params {
			r.bind(param)
		}
	}
	r.expr(e)
	r.open = r.open[:len(r.open)-1]
	return c
}

func (r *Reader) use(e *Use) {
	v := e.Var
	e.Recursive = slices.Contains(r.defining, v.Group)
	if v.External != nil || v.Library && !v.Local() {
		return
	}
	// An open code that began before the last mention of v was open then too, and so has it already.
	for _, c := range slices.Backward(r.open[max(0, v.depth-1):]) {
		if c.serial <= v.mentioned {
			break
		}
		r.budget.Spend(1)
		c.Mentions = r.mentions.Append(c.Mentions, v)
	}
	v.mentioned = r.serial
}

func (r *Reader) expr(e Expr) {
	r.budget.Spend(1)
	switch e := e.(type) {
	case *Use:
		r.use(e)
		return
	case *Fun:
		r.code(e)
		return
	case *Block:
		for _, g := range e.Steps {
			r.group(g, false)
		}
		r.expr(e.Result)
		return
	case *Match:
		for _, arms := range [][]Arm{e.Arms, e.Handlers} {
			for _, arm := range arms {
				EachVar(arm.Pattern, r.bind)
			}
		}
	}
	EachChild(e, r.expr)
}
