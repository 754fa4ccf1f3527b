package theory

// cast returns v, which is forced, with no more power than typ gives. On a well-typed term it changes nothing that
// can be seen. Otherwise it stops the value, or the part of it, that does not fit.
func (m *machine) cast(v, typ *value) *value {
	if v.form > sort || v.typ == typ {
		return v
	}
	from, to := v.typ, m.force(typ)
	switch {
	case v.form == sort && m.within(v.level, to), m.below(from, to), m.same(from, to):
		return v
	case from.form == going && to.form == going && from.rule == to.rule:
		return m.rebuild(v, to)
	}
	inert := *v
	inert.form, inert.typ, inert.link = stopped, to, nil
	if v.form == sort {
		inert.term = &term{shape: universe, index: int(v.level)}
	}
	return &inert
}

// rebuild casts each of v's fields to its type under typ. A closure casts its inputs the other way.
func (m *machine) rebuild(v, typ *value) *value {
	w := m.node(going, typ, v.rule, len(v.fields))
	for i, f := range v.rule.fields {
		if len(f.binders) == 0 {
			w.fields[i] = m.delayCast(v.fields[i], m.fieldType(w, f, nil))
		} else {
			m.step()
			w.fields[i] = &value{form: closure, head: w, level: int32(i), link: v.fields[i]}
		}
	}
	return w
}

func (m *machine) delayCast(v, typ *value) *value {
	v, typ = v.settled(), typ.settled()
	if from := v.typ.settled(); from == typ || v.form == free || v.form == stuck || m.below(from, typ) {
		return v
	}
	m.step()
	return &value{form: delayed, typ: typ, head: v}
}

// same reports whether two types are plainly one: the same former over the same types, with no dependency. It may
// say no of types that are equal.
func (m *machine) same(s, t *value) bool {
	if s, t = m.force(s), m.force(t); s == t {
		return true
	}
	if s.form == sort && t.form == sort {
		return s.level == t.level
	}
	if s.form != going || t.form != going || s.rule != t.rule {
		return false
	}
	m.descend()
	same := true
	for i := 0; same && i < len(s.fields); i++ {
		x, y := s.fields[i], t.fields[i]
		switch f := s.rule.fields[i]; {
		case f.typ != nil:
			same = x.settled() == y.settled()
		case len(f.binders) == 0:
			same = m.same(x, y)
		default:
			x, y = m.constantType(x), m.constantType(y)
			same = x != nil && y != nil && m.same(x, y)
		}
	}
	m.depth--
	return same
}

// constantType returns the type that a family gives whatever its arguments, or nil if it may look at them.
func (m *machine) constantType(c *value) *value {
	if c.term == nil || !c.term.constant {
		return nil
	}
	if c.room[0] == nil {
		bound := c.env.bound
		for range c.term.names {
			bound = &binding{outer: bound}
		}
		c.room[0] = m.delay(c.term.head, env{c.env.frame, bound}, c.head.typ)
	}
	return c.room[0]
}
