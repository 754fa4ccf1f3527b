package theory

// This file is reduction as the rules state it, by substitution and with no regard for speed. The evaluator is
// tested against it.

// A reducer makes one parallel step: it contracts those of the redexes visible in a term that fire chooses, parts
// first, and leaves alone any that this creates. The step that fires them all is the term's development.
type reducer struct {
	*machine
	fire func() bool
}

// normalise develops t until nothing is left to do, and shows each term on the way.
func (m *machine) normalise(t *term, show func(*term)) *term {
	for {
		show(t)
		fired := false
		r := reducer{m, func() bool { fired = true; return true }}
		if t = r.construction(t); !fired {
			return m.withoutIdleAnnotations(t)
		}
	}
}

// rewrite returns t with each of its parts replaced. The parts of an abstraction are under its names.
func (m *machine) rewrite(t *term, part func(*term) *term) *term {
	if t.shape == numeral || t.head == nil && len(t.args) == 0 {
		return t
	}
	m.descend()
	result := *t
	if t.head != nil {
		result.head = part(t.head)
	}
	result.args = make([]*term, len(t.args))
	for i, arg := range t.args {
		result.args[i] = part(arg)
	}
	m.depth--
	return &result
}

// construction reduces t where a construction is expected, which is where upsilon applies.
func (r reducer) construction(t *term) *term {
	if t.shape == radical && r.fire() {
		r.descend()
		t = r.construction(t.head)
		r.depth--
		return t
	}
	return r.computation(t)
}

func (r reducer) computation(t *term) *term {
	switch {
	case t.shape == name && t.tag.definition.body != nil && r.fire():
		return annotate(t.tag.definition.body, t.tag.definition.typ)
	case t.shape != elimination:
		return r.rewrite(t, r.construction)
	}
	first := true
	reduced := r.rewrite(t, func(part *term) *term {
		if first {
			first = false
			return r.computation(part)
		}
		return r.construction(part)
	})
	if redex(t) != nil && r.fire() {
		return r.contract(redex(reduced))
	}
	return reduced
}

func annotate(t, typ *term) *term { return &term{shape: radical, head: t, args: []*term{typ}} }

// A match is a rule with the terms that its fields stand for.
type match struct {
	rule *rule
	term *term
	of   *match // a constructor's type, or an eliminator's target
}

// redex returns the match of an elimination that beta applies to, or nil. It looks at outer layers alone.
func redex(t *term) *match {
	if t.head.shape != radical {
		return nil
	}
	built, typ := t.head.head.expand(), t.head.args[0]
	if typ.shape != canonical || !typ.tag.former.fits(typ.args) {
		return nil
	}
	r := t.tag.eliminatorOf(typ.tag.former)
	if !r.fits(t.args) || !r.pattern.fits(typ) {
		return nil
	}
	subject := &match{term: built, of: &match{rule: r.former, term: typ}}
	switch {
	case r.compute != nil:
		for i, operand := range append([]*term{built}, t.args...) {
			if operand.shape != literal || i == 0 && operand.tag != typ.tag || i > 0 && operand.tag != r.fields[i-1].typ.tag {
				return nil
			}
		}
	case built.shape != canonical || r.reducts == nil:
		return nil
	default:
		if subject.rule = built.tag.constructorOf(r.former); !subject.rule.fits(built.args) {
			return nil
		}
	}
	return &match{r, t, subject}
}

func (p *pattern) fits(typ *term) bool {
	if p.former == nil {
		return true
	}
	if typ.shape != canonical || typ.tag.former != p.former || !p.former.fits(typ.args) {
		return false
	}
	for i, arg := range p.args {
		if !arg.fits(typ.args[i]) {
			return false
		}
	}
	return true
}

func (m *machine) contract(at *match) *term {
	typ := m.fillIn(at.rule.result, at, 0)
	if at.rule.compute != nil {
		return annotate(m.calculate(at.rule, append([]*term{at.of.term}, at.term.args...)), typ)
	}
	return annotate(m.fillIn(at.rule.reducts[at.of.rule.index], at, 0), typ)
}

// fillIn replaces the references in t, a term of at's rule that stands under so many of the rule's own binders.
func (m *machine) fillIn(t *term, at *match, depth int) *term {
	if t.shape == reference {
		filled, _ := m.fillReference(t, at, depth, false)
		return filled
	}
	isTarget := t.shape == elimination && t.head.shape == reference
	return m.rewrite(t, func(part *term) *term {
		if isTarget {
			isTarget = false
			return annotate(m.fillReference(part, at, depth, true))
		}
		return m.fillIn(part, at, depth+len(t.names))
	})
}

// fillReference returns what a reference stands for and, if it is wanted, its declared type.
func (m *machine) fillReference(t *term, at *match, depth int, wantType bool) (filled, typ *term) {
	owner := at
	switch t.source {
	case target:
		return m.shift(at.of.term, 0, depth), m.shift(at.of.of.term, 0, depth)
	case ownParameter, targetField:
		owner = at.of
	case targetParameter:
		owner = at.of.of
	}
	last := len(t.path) - 1
	for _, i := range t.path[:last] {
		inner := owner.term.args[i]
		owner = &match{rule: inner.tag.former, term: inner}
	}
	f, arg := owner.rule.fields[t.path[last]], owner.term.args[t.path[last]]
	var radicals []*term
	declared := func(typ *term) *term { return m.substitute(m.fillIn(typ, owner, depth+len(radicals)), radicals, 0) }
	for i, given := range t.args {
		radicals = append(radicals, annotate(m.fillIn(given, at, depth), declared(f.binders[i])))
	}
	if wantType {
		typ = declared(f.typ)
	}
	return m.substitute(m.shift(arg, 0, depth).body(), radicals, 0), typ
}

// shift adds to the index of each variable that is not bound within t or by the innermost `bound` around it.
func (m *machine) shift(t *term, bound, by int) *term {
	switch {
	case by == 0:
		return t
	case t.shape == variable && t.index >= bound:
		return &term{shape: variable, index: t.index + by}
	}
	return m.rewrite(t, func(part *term) *term { return m.shift(part, bound+len(t.names), by) })
}

// substitute removes the binders, outermost first, that lie just outside the innermost `bound`.
func (m *machine) substitute(t *term, radicals []*term, bound int) *term {
	switch outward := t.index - bound; {
	case len(radicals) == 0:
		return t
	case t.shape != variable || outward < 0:
		return m.rewrite(t, func(part *term) *term { return m.substitute(part, radicals, bound+len(t.names)) })
	case outward < len(radicals):
		return m.shift(radicals[len(radicals)-1-outward], 0, bound)
	}
	return &term{shape: variable, index: t.index - len(radicals)}
}

// withoutIdleAnnotations drops the types around computations, which neither beta nor upsilon can remove.
func (m *machine) withoutIdleAnnotations(t *term) *term {
	if t = m.rewrite(t, m.withoutIdleAnnotations); t.shape == radical && t.head.computation() {
		return t.head
	}
	return t
}
