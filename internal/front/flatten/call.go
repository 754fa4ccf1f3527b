package flatten

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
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
			return b.close(c.with(args))
		}
		fn, args = b.enter(c.with(args[:wanted]), at), args[wanted:]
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
	leaves := c.leaves(nil)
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
	fn := newFunc(code.name, b.typesOf(leaves), b.mono(code.fun.Body.Where().Type, c.scope))
	fn.Summary = code.summary
	if !code.library {
		fn.Span = code.fun.Span
	}
	b.copies[string(key)] = fn
	if b.shapes != nil {
		b.shapes[fn] = c
	}
	b.unwritten = append(b.unwritten, b.writer(fn, c.scope, func(b *builder) core.Expr {
		if code.library {
			b.library = &core.Place{Func: code.name}
		}
		parts := c.over(new(core.Var)).parts
		for i, v := range slices.Concat(b.captures(code), code.fun.Params) {
			b.bind(v, parts[i])
			b.nameLeaves(parts[i].fn)
		}
		return b.atom(code.fun.Body)
	}))
	return fn
}

// nameLeaves gives the parameters that stand for what c captured the names that the user gave them.
func (b *builder) nameLeaves(c *closure) {
	if c == nil || c.code.fun == nil {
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
	types := make([]*core.Type, len(atoms))
	for i, a := range atoms {
		types[i] = b.fn.TypeOf(a)
	}
	return types
}
