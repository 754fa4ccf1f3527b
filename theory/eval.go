package theory

// The evaluator is normalisation by evaluation, on terms that need not be well typed. A construction is evaluated at
// a type, and goes only if that type has a rule for it. An elimination computes only if its target is going, at the
// types that the target's own type dictates. Wherever a computation meets a type it is cast (cast.go), so a value
// never has more power than the place that holds it. Types are well-founded trees, level by level, and every call
// goes down the syntax, down a type or down a value. So it halts.
//
// Everything is delayed until it is needed, and then remembered. Speed comes from making equal types the same
// pointer, for then a cast is nothing and needs no thunk.

// chk evaluates t at typ.
func (m *machine) chk(t *term, e env, typ *value) *value { return m.chkInto(nil, t, e, typ) }

// chkInto is chk for the sake of a thunk, which becomes the result if that is newly built. It loops on a reduct that
// needs no cast.
func (m *machine) chkInto(thunk *value, t *term, e env, typ *value) *value {
	for t.shape == elimination {
		m.descend()
		call := m.call(t, e)
		t, e = call.reduct(), env{frame: call}
		if t == nil || call.typ.settled() != typ.settled() {
			v := m.cast(m.reduce(call), typ)
			m.depth--
			return v
		}
		m.depth--
	}
	if t.computation() {
		return m.cast(m.syn(t, e), typ)
	}
	return m.construct(thunk, t.expand(), e, m.force(typ))
}

func (m *machine) construct(thunk *value, t *term, e env, typ *value) *value {
	switch t.shape {
	case universe:
		if m.within(int32(t.index), typ) {
			return &value{form: sort, level: int32(t.index), typ: typ}
		}
	case literal:
		if typ.form == going && typ.rule.primitive && typ.rule == t.tag.former {
			return &value{form: going, typ: typ, term: t}
		}
	default:
		if r := checkRule(typ, t.tag); r.fits(t.args) {
			if r.shared != nil {
				return r.shared
			}
			if thunk == nil {
				return m.fill(m.node(going, typ, r, len(t.args)), t.args, e)
			}
			// It stays a thunk until it is whole, since a guess may be cut short.
			m.fill(m.furnish(thunk, typ, r, len(t.args)), t.args, e)
			thunk.form, thunk.term, thunk.env = going, nil, env{}
			return thunk
		}
	}
	return m.powerless(stopped, t, e, typ)
}

// checkRule returns the rule by which typ accepts tag, or nil.
func checkRule(typ *value, tag *symbol) *rule {
	switch typ.form {
	case sort:
		return tag.former
	case going:
		return tag.constructorOf(typ.rule)
	}
	return nil
}

// elimRule returns the rule for that eliminator of typ, or nil.
func (m *machine) elimRule(typ *value, tag *symbol) *rule {
	if typ.form != going {
		return nil
	}
	r := tag.eliminatorOf(typ.rule)
	if r != nil && r.nested && !m.matches(r.pattern, typ) {
		return nil
	}
	return r
}

func (m *machine) matches(p *pattern, typ *value) bool {
	if p.former == nil {
		return true
	}
	if typ = m.force(typ); typ.form != going || typ.rule != p.former {
		return false
	}
	for i, arg := range p.args {
		if !m.matches(arg, typ.fields[i]) {
			return false
		}
	}
	return true
}

// fill gives v the arguments as its fields, each at the type that v's rule gives it.
func (m *machine) fill(v *value, args []*term, e env) *value {
	for i, f := range v.rule.fields {
		v.fields[i] = m.argument(v, i, f, args[i], e)
	}
	return v
}

func (m *machine) argument(owner *value, i int, f *field, arg *term, e env) *value {
	if len(f.binders) == 0 {
		return m.delay(arg, e, m.fieldType(owner, f, nil))
	}
	// A recursor hands its own arguments on at every turn. Wrapping them each time would take quadratic time, and
	// is not needed: no value holds them, and a closure casts its inputs itself.
	if passed := arg.forwarded(); passed != nil && owner.rule.kind == eliminator {
		return m.lookUp(passed, e)
	}
	m.step()
	return &value{form: closure, head: owner, level: int32(i), term: arg, env: e}
}

// powerless returns t with its arguments evaluated at the unknown type.
func (m *machine) powerless(f form, t *term, e env, typ *value) *value {
	inert := &rule{kind: constructor, tag: t.tag}
	for _, arg := range t.args {
		binders := make([]*term, len(arg.names))
		for i := range binders {
			binders[i] = unknown.term
		}
		inert.fields = append(inert.fields, &field{binders: binders, typ: unknown.term})
	}
	v := m.fill(m.node(f, typ, inert, len(t.args)), t.args, e)
	v.term = t
	return v
}

// fieldType returns the type of one of owner's fields, given values for its binders.
func (m *machine) fieldType(owner *value, f *field, bound *binding) *value {
	switch {
	case f.recursive, f.typ == nil && owner.rule.kind == former:
		return owner.typ
	case f.typ == nil:
		return top
	}
	return m.delay(f.typ, env{owner, bound}, top)
}

// syn evaluates a computation.
func (m *machine) syn(t *term, e env) *value {
	m.descend()
	var v *value
	switch t.shape {
	case elimination:
		v = m.reduce(m.call(t, e))
	case radical:
		v = m.chk(t.head, e, m.delay(t.args[0], e, top))
	case reference, variable, name:
		if v = m.lookUp(t, e); v.form == closure {
			v = m.instantiate(v, t.args, e)
		}
		v = m.force(v)
	default:
		v = m.chk(t, e, unknown)
	}
	m.depth--
	return v
}

// call returns an elimination as if it were stuck.
func (m *machine) call(t *term, e env) *value {
	subject := m.syn(t.head, e)
	r := m.elimRule(m.force(subject.typ), t.tag)
	if !r.fits(t.args) {
		v := m.powerless(stuck, t, e, unknown)
		v.head = subject
		return v
	}
	v := m.node(stuck, nil, r, len(t.args))
	v.head, v.term = subject, t
	v.typ = m.delay(r.result, env{frame: m.fill(v, t.args, e)}, top)
	return v
}

// reduct returns the body of the beta rule for a call, or nil if there is none.
func (v *value) reduct() *term {
	if v.head.form != going || v.rule.reducts == nil {
		return nil
	}
	return v.rule.reducts[v.head.rule.index]
}

func (m *machine) reduce(call *value) *value {
	if body := call.reduct(); body != nil {
		return m.chk(body, env{frame: call}, call.typ)
	}
	if call.head.form == going && call.rule.compute != nil {
		return m.compute(call)
	}
	return call
}

// lookUp returns what a variable, a name or a reference stands for, without forcing it.
func (m *machine) lookUp(t *term, e env) *value {
	switch t.shape {
	case name:
		return t.tag.definition.value
	case variable:
		b := e.bound
		for range t.index {
			b = b.outer
		}
		return b.value
	}
	v := e.frame
	switch t.source {
	case ownField:
		return v.fields[t.path[0]]
	case targetField: // dropping a spent thunk halves a long value that is walked again
		part := &v.head.fields[t.path[0]]
		*part = (*part).settled()
		return *part
	case target:
		return v.head
	case targetParameter:
		v = v.head
	}
	v = v.typ
	for _, i := range t.path {
		v = m.force(v).fields[i]
	}
	return v
}

// delay returns t at typ, to be evaluated when it is needed. It does at once what is quicker than putting it off.
func (m *machine) delay(t *term, e env, typ *value) *value {
	switch t.shape {
	case variable, name, reference:
		v := m.lookUp(t, e)
		if v.form != closure {
			return m.delayCast(v, typ)
		}
		if v.term != nil && v.spec().typ == nil {
			return m.delayCast(m.instantiate(v, t.args, e), typ)
		}
	case canonical, universe:
		if typ = typ.settled(); typ.form == sort && len(t.args) == 0 {
			return m.construct(nil, t, e, typ)
		}
	}
	m.step()
	return &value{form: delayed, typ: typ, term: t, env: e}
}

func (m *machine) force(v *value) *value {
	if v.form < delayed {
		return v
	}
	return m.run(v)
}

func (m *machine) run(v *value) *value {
	if v.form != delayed {
		return v.head
	}
	if v.forgets() {
		v = new(*v)
	}
	m.descend()
	var result *value
	if v.term == nil {
		result = m.cast(m.force(v.head), v.typ)
	} else if result = m.peel(v); result == nil {
		result = m.chkInto(v, v.term, v.env, v.typ)
	}
	if m.depth--; result != v {
		v.form, v.head, v.env = forced, result, env{}
	}
	return result
}

// binderType returns the type of a closure's next variable, when bound holds the i before it.
func (m *machine) binderType(c *value, i int, bound *binding) *value {
	return m.delay(c.spec().binders[i], env{c.head, bound}, top)
}

// instantiate gives a closure terms for its variables. If it is a type family, the result may be delayed.
//
// A closure remembers its last result if it is a family, or if its argument was a variable in context. So the two
// sides of a comparison often turn out to be one pointer.
func (m *machine) instantiate(c *value, args []*term, e env) *value {
	family := c.term != nil && c.spec().typ == nil
	if family && c.term.constant && c.room[0] != nil {
		return c.room[0]
	}
	m.descend()
	bound := c.env.bound
	for i, arg := range args {
		bound = &binding{m.delay(arg, e, m.binderType(c, i, bound)), bound}
	}
	var v *value
	switch {
	case c.term != nil && len(args) == 1 && c.link == bound.value:
		v = c.room[0]
	case family:
		v = m.delay(c.term.head, env{c.env.frame, bound}, m.fieldType(c.head, c.spec(), bound))
		c.link, c.room[0] = bound.value, v
	case c.term != nil && bound.value.inContext:
		v = m.enter(c, bound)
		c.link, c.room[0] = bound.value, v
	default:
		v = m.enter(c, bound)
	}
	m.depth--
	return v
}

// apply gives a closure values for its variables.
func (m *machine) apply(c *value, args []*value) *value {
	m.descend()
	bound := c.env.bound
	for i, arg := range args {
		bound = &binding{m.delayCast(arg, m.binderType(c, i, bound)), bound}
	}
	v := m.enter(c, bound)
	m.depth--
	return v
}

// enter runs a closure whose variables are the innermost of bound.
func (m *machine) enter(c *value, bound *binding) *value {
	f := c.spec()
	typ := m.fieldType(c.head, f, bound)
	if c.term != nil {
		return m.chk(c.term.head, env{c.env.frame, bound}, typ)
	}
	args := make([]*value, len(f.binders))
	for i := len(args) - 1; i >= 0; i-- {
		args[i], bound = bound.value, bound.outer
	}
	if c.link != nil {
		return m.cast(m.apply(c.link, args), typ)
	}
	return &value{form: stuck, typ: typ, head: c, fields: args}
}
