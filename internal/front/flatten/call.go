package flatten

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// apply gives fn its arguments, which may be fewer or more than it takes.
func (b *builder) apply(fn value, args []value, at *core.Place) value {
	for len(args) > 0 {
		c := fn.fn
		if c == nil {
			return value{atom: b.dispatch(fn.atom, b.storeAll(args), at)}
		}
		wanted := c.code.arity - c.given
		if len(args) < wanted {
			return b.close(b.with(c, args))
		}
		fn, args = b.enter(b.with(c, args[:wanted]), at), args[wanted:]
	}
	return fn
}

// enter runs a closure that has all of its arguments.
func (b *builder) enter(c *closure, at *core.Place) value {
	if c.code.builtin != nil {
		return c.code.builtin.emit(b, c.parts, at)
	}
	if c.recursive {
		// A function that hands itself a new wrapper around another function would be copied for every order in
		// which its wrappers can nest.
		for i, part := range c.parts {
			if part.fn != nil && part.fn.fresh && slices.ContainsFunc(part.fn.parts, b.isFunction) {
				c.parts[i] = value{atom: b.store(part)}
			}
		}
	}
	leaves := b.leaves(c)
	return value{atom: b.call(b.copyFor(c, leaves), at, leaves...)}
}

func (b *builder) isFunction(v value) bool { return v.fn != nil || isFunction(b.fn.TypeOf(v.atom)) }

// copyFor returns the copy of c's code for its shape. It takes c's leaves as parameters.
func (b *builder) copyFor(c *closure, leaves []core.Atom) *core.Func {
	key := c.shape(make([]byte, 0, 32))
	b.budget.Spend(len(key))
	if fn := b.copies[string(key)]; fn != nil {
		return fn
	}
	b.budget.Spend(32)
	code := c.code
	fn := b.newFunc(code.Name, b.typesOf(leaves), b.mono(code.Fun.Body.Where().Type, c.scope))
	if !code.Library {
		fn.Span = code.Fun.Span
	} else if code.Var != nil {
		fn.Summary, _ = code.Var.Binding.Attribute("summary")
	}
	b.copies[string(key)] = fn
	inside := b.over(c, new(core.Var))
	if b.shapes != nil {
		b.shapes[fn] = inside
	}
	if op, ordered := core.OpNamed(fn.Summary); ordered {
		b.enqueueOrdered(fn, inside, op)
	} else {
		b.schedule(writing{fn: fn, blame: b.blame, copy: inside})
	}
	return fn
}

// copyBody writes the body of the copy for c, whose leaves are its parameters.
func (b *builder) copyBody(c *closure) core.Expr {
	if b.scope = c.scope; c.code.Library {
		b.library = b.out.places.New(core.Place{Func: c.code.Name})
	}
	parts := c.parts
	for _, vars := range [][]*typed.Var{b.captures(c.code), c.code.Fun.Params} {
		for _, v := range vars {
			b.bind(v, parts[0])
			b.nameLeaves(parts[0].fn)
			parts = parts[1:]
		}
	}
	return b.atom(c.code.Fun.Body)
}

// nameLeaves gives the parameters that stand for what c captured the names that the user gave them.
func (b *builder) nameLeaves(c *closure) {
	if c == nil || c.code.builtin != nil {
		return
	}
	for i, v := range b.captures(c.code) {
		if leaf, ok := c.parts[i].atom.(core.Var); ok && !v.Library {
			b.fn.Vars[leaf].Name = v.Name
		}
		b.nameLeaves(c.parts[i].fn)
	}
}

func (b *builder) typesOf(atoms []core.Atom) []*core.Type {
	types := b.temp.typeLists.Make(len(atoms))
	for i, a := range atoms {
		types[i] = b.fn.TypeOf(a)
	}
	return types
}
