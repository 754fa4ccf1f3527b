package theory

import "slices"

// Admission makes seven checks on a block of rules.
//
//  1. Patterns hold only tags and distinct names, and `where` equates two parameters.
//  2. Coverage: one rule for each former and eliminator, and one beta for each constructor; `beta _` serves the rest.
//  3. Order: a block mentions only itself and earlier blocks, and a finished type gains no constructors.
//  4. Predicativity: a type's fields are no larger than the type.
//  5. Positivity: a type occurs in its own constructors only strictly positively (positive.go).
//  6. Descent: an eliminator calls itself only on a part of its target.
//  7. Typed reducts: each beta's body has the type that the eliminator promises.
//
// The first two make redexes independent, which gives confluence. With the last, reduction preserves types. The
// others give termination. Terms within rules are checked generically: by the ordinary checker, with each field an
// unknown of its declared type.

// admit adds a block to the theory, or else leaves the theory as it was.
func (c *checker) admit(block []*rule) {
	c.block = block
	failed := attempt(func() {
		if block[0].kind == eliminator {
			c.admitEliminators()
		} else {
			c.admitTypes()
		}
	})
	if failed == nil {
		return
	}
	for _, r := range block {
		this := func(other *rule) bool { return other == r }
		r.tag.constructors = slices.DeleteFunc(r.tag.constructors, this)
		r.tag.eliminators = slices.DeleteFunc(r.tag.eliminators, this)
		if r.kind == eliminator && r.former != nil {
			r.former.eliminators = slices.DeleteFunc(r.former.eliminators, this)
		}
		if r.tag.former == r {
			r.tag.former = nil
		}
	}
	panic(*failed)
}

func (c *checker) admitTypes() {
	c.failing = "predicativity"
	formers := slices.DeleteFunc(slices.Clone(c.block), func(r *rule) bool { return r.kind != former })
	for _, r := range formers {
		for _, s := range []*value{top, small} {
			c.checkFields(c.node(going, s, r, len(r.fields)), s)
		}
	}
	for _, r := range formers {
		c.requireUnused(r.tag, r.span)
		if r.tag.former = r; len(r.fields) == 0 {
			r.shared = &value{form: going, typ: small, rule: r}
		}
	}
	constructors := slices.DeleteFunc(slices.Clone(c.block), func(r *rule) bool { return r.kind != constructor })
	for _, r := range constructors {
		c.resolveType(r.pattern, false)
		if r.former = r.pattern.former; !slices.Contains(formers, r.former) {
			panic(refuse("order", r.span, "The type `%s` is finished, and can gain no constructor.", r.former.tag.name).
				hint("A type's constructors come straight after its formation rule."))
		}
		c.requirePositive(r, formers)
		for _, s := range []*value{top, small} {
			typ := c.genericType(r.pattern, s, nil)
			c.checkWhere(r, typ)
			c.checkFields(c.node(going, typ, r, len(r.fields)), s)
		}
	}
	for _, r := range constructors {
		if len(r.tag.constructors) == 0 {
			c.requireUnused(r.tag, r.span)
		} else if r.tag.constructorOf(r.former) != nil {
			panic(refuse("coverage", r.span, "`%s` already has a constructor `%s`.", r.former.tag.name, r.tag.name))
		}
		r.index = len(r.former.constructors)
		r.former.constructors, r.tag.constructors = append(r.former.constructors, r), append(r.tag.constructors, r)
	}
	if len(formers) == 1 {
		markPositiveParameters(formers[0])
	}
}

// checkFields checks that the types in frame's rule belong to the sort s, and gives frame generic fields.
func (c *checker) checkFields(frame, s *value) {
	for i, f := range frame.rule.fields {
		var bound *binding
		for _, binder := range f.binders {
			c.checkSize(binder, env{frame, bound}, s)
			bound = &binding{c.constant("_", c.delay(binder, env{frame, bound}, top)), bound}
		}
		if f.typ != nil {
			c.checkSize(f.typ, env{frame, bound}, s)
		} else if frame.rule.kind == constructor {
			panic(refuse("predicativity", f.span, "A constructor cannot hold a type, as `%s` does.", f.name).
				hint("Make it a parameter of the type instead."))
		}
		frame.fields[i] = c.generic(frame, i)
	}
}

func (c *checker) checkSize(t *term, e env, s *value) {
	if s == top {
		c.check(t, e, s)
	} else if failed := attempt(func() { c.check(t, e, s) }); failed != nil {
		if failed.cause == nil && failed.Code == c.failing {
			failed.Hint = "A type belongs to `U0` when its parameters do, so all that it holds must belong there too."
		}
		panic(*failed)
	}
}

// generic returns an unknown for a field of owner.
func (c *checker) generic(owner *value, i int) *value {
	f := owner.rule.fields[i]
	if len(f.binders) > 0 {
		return &value{form: closure, head: owner, level: int32(i)}
	}
	return c.constant(f.name, c.fieldType(owner, f, nil))
}

// genericType returns the most general type, of sort s, that fits p and has the same value for each pair in where.
func (c *checker) genericType(p *pattern, s *value, where [][2]int) *value {
	if p.former.shared != nil {
		return p.former.shared
	}
	first := make([]int, len(p.args)) // of the parameters that each is equal to
	for i := range first {
		first[i] = i
	}
	for _, pair := range where {
		low, high := min(first[pair[0]], first[pair[1]]), max(first[pair[0]], first[pair[1]])
		for i := range first {
			if first[i] == high {
				first[i] = low
			}
		}
	}
	typ := c.node(going, s, p.former, len(p.args))
	for i, arg := range p.args {
		switch {
		case first[i] != i:
			typ.fields[i] = typ.fields[first[i]]
		case arg.former != nil:
			typ.fields[i] = c.genericType(arg, s, nil)
		default:
			if typ.fields[i] = c.generic(typ, i); typ.fields[i].form == free {
				typ.fields[i].term.names[0] = arg.name.name
			}
		}
	}
	return typ
}

func (c *checker) checkWhere(r *rule, typ *value) {
	for _, pair := range r.where {
		if a, b := typ.fields[pair[0]], typ.fields[pair[1]]; a.form == closure || b.form == closure ||
			!c.convertible(a.typ, b.typ) {
			panic(refuse("patterns", r.span, "`where` can only equate parameters that have one type and bind nothing."))
		}
	}
}

// resolveType finds the formers in a pattern, and reports whether there are several.
func (c *checker) resolveType(p *pattern, mayNest bool) (nested bool) {
	if p.former = p.name.former; p.former == nil {
		panic(c.unknownName(&term{tag: p.name, span: p.span}))
	}
	requireArity(p, p.former)
	constrained := slices.ContainsFunc(p.former.constructors, func(r *rule) bool { return len(r.where) > 0 })
	for i, arg := range p.args {
		f := p.former.fields[i]
		if !arg.isTag(f) {
			continue
		}
		if !mayNest || constrained || f.typ != nil || len(f.binders) > 0 || arg.name.former == nil {
			panic(refuse("patterns", arg.span, "This parameter can only be named, and `%s` is a tag.", arg.name.name).
				hint("Only an eliminator's pattern may nest, and only type formers, as in `List(Nat)`."))
		}
		c.resolveType(arg, true)
		nested = true
	}
	return nested
}

// isTag reports whether p, which stands for f, is more than a name for it.
func (p *pattern) isTag(f *field) bool {
	return len(p.args) > 0 || p.name.name != f.name && (p.name.former != nil || len(p.name.constructors) > 0)
}

func requireArity(p *pattern, r *rule) {
	if len(p.args) != len(r.fields) {
		panic(refuse("patterns", p.span, "This pattern names %d of the fields of `%s`, which has %d.",
			len(p.args), r.tag.name, len(r.fields)))
	}
}

func (c *checker) admitEliminators() {
	c.failing = "typed-reducts"
	for _, r := range c.block {
		c.checkSignature(r)
		if r.former.primitive {
			panic(refuse("coverage", r.span, "`%s` is primitive, so no list of beta rules can cover it.", r.former.tag.name))
		}
	}
	for _, r := range c.block {
		c.register(r)
	}
	c.smaller = map[*value]bool{}
	reducts := make([][]*term, len(c.block))
	for i, r := range c.block {
		var rest *term
		reducts[i], rest = cover(r)
		if rest != nil {
			c.checkReduct(r, c.constant("self", c.genericType(r.pattern, top, nil)), rest)
		}
		for k, body := range reducts[i] {
			if body == nil {
				reducts[i][k] = rest
			} else {
				c.checkReduct(r, c.genericTarget(r, r.former.constructors[k]), body)
			}
		}
	}
	// Only now may they compute: until each is known to descend, evaluating it might not end.
	for i, r := range c.block {
		r.reducts = reducts[i]
		markExposing(r)
	}
}

func (c *checker) checkSignature(r *rule) {
	r.nested = c.resolveType(r.pattern, true)
	r.former = r.pattern.former
	frame := c.node(stuck, nil, r, len(r.fields))
	frame.head = c.constant("self", c.genericType(r.pattern, top, nil))
	c.checkFields(frame, top)
	c.check(r.result, env{frame: frame}, top)
}

func (c *checker) register(r *rule) {
	if r.tag.eliminatorOf(r.former) != nil {
		panic(refuse("coverage", r.span, "`%s` already has an eliminator `%s`.", r.former.tag.name, r.tag.name))
	}
	r.former.eliminators, r.tag.eliminators = append(r.former.eliminators, r), append(r.tag.eliminators, r)
}

// cover returns the body of r's beta rule for each constructor that has its own, and that of `beta _` for the rest.
func cover(r *rule) (bodies []*term, rest *term) {
	bodies = make([]*term, len(r.former.constructors))
	for i, b := range r.written {
		p := b.pattern
		k := p.name.constructorOf(r.former)
		if k == nil && p.name.name == "_" && len(p.args) == 0 && i == len(r.written)-1 {
			return bodies, b.body
		}
		if k == nil {
			panic(refuse("coverage", p.span, "`%s` is not a constructor of `%s`.", p.name.name, r.former.tag.name))
		}
		requireArity(p, k)
		for i, arg := range p.args {
			if arg.isTag(k.fields[i]) {
				panic(refuse("patterns", arg.span, "A beta rule only names its constructor's fields, and `%s` is a tag.",
					arg.name.name).hint("Look inside a field with another eliminator."))
			}
		}
		if bodies[k.index] != nil {
			panic(refuse("coverage", p.span, "`%s` already has a beta rule for `%s`.", r.tag.name, p.name.name))
		}
		bodies[k.index] = b.body
	}
	if k := slices.Index(bodies, nil); k >= 0 {
		panic(refuse("coverage", r.span, "`%s` has no beta rule for `%s`.", r.tag.name, r.former.constructors[k].tag.name))
	}
	return bodies, nil
}

// genericTarget returns the most general target of r that k builds.
func (c *checker) genericTarget(r, k *rule) *value {
	self := c.node(going, c.genericType(r.pattern, top, k.where), k, len(k.fields))
	for i := range k.fields {
		self.fields[i] = c.generic(self, i)
	}
	return self
}

func (c *checker) checkReduct(r *rule, self *value, body *term) {
	frame := c.node(stuck, nil, r, len(r.fields))
	frame.head = self
	for i := range r.fields {
		frame.fields[i] = c.generic(frame, i)
	}
	c.check(body, env{frame: frame}, c.delay(r.result, env{frame: frame}, top))
}

// requireDescent refuses a call of the block's own eliminators on anything but a part of the target. It marks the
// frame of an elimination of such a part, so that the fields which that exposes count as parts too.
func (c *checker) requireDescent(frame *value, t *term, e env) {
	switch head := t.head; {
	case head.shape == reference && head.source == targetField, head.shape == variable && c.smaller[c.lookUp(head, e)]:
		c.smaller[frame] = true
	case slices.Contains(c.block, frame.rule):
		panic(refuse("descent", t.span, "`%s` might never end: this target is not a part of the one it was given.", t.tag.name).
			hint("An eliminator may call itself only on a field of the constructor that its beta rule matched."))
	}
}

// markExposing recognises a case analysis: an eliminator whose every beta hands some of the constructor's fields to
// one of its arguments, and does nothing else.
func markExposing(r *rule) {
	for _, body := range r.reducts {
		if body.shape != reference || body.source != ownField || slices.ContainsFunc(body.args, func(arg *term) bool {
			return arg.shape != reference || arg.source != targetField || len(arg.args) > 0
		}) {
			return
		}
	}
	for _, body := range r.reducts {
		i := body.path[0]
		this := func(t *term) bool { return t.refersTo(ownField, i) }
		inTypes := r.result.mentions(this) || slices.ContainsFunc(r.fields, func(f *field) bool { return f.mentions(this) })
		r.fields[i].exposes = !inTypes
	}
}
