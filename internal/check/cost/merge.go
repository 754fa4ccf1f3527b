package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// Branches that meet again would multiply the paths, so most are merged into one. A part of the result that is the
// same in every arm passes through. If the arms only add to what they were given, the largest stands for them all.
// Otherwise they become the paths of a new function, which is summarised like any other.
//
// Merging forgets how the arms differ, so where that matters they are kept apart, until the code that follows would
// be explored more than so many times.
const (
	recursiveWidth = 16 // for arms that make recursive calls
	integerWidth   = 32 // for arms that differ in an integer that matters
	preciseWidth   = 8  // for any arms in a short recursive function

	maxOutcomes          = 32 // of one expression
	maxRecursiveOutcomes = 192
	maxContext           = 12 // facts from before the arms that their function is told
)

// A fork is where some outcomes parted.
type fork struct {
	trail
	mark variable
}

func (x *explorer) forkAt(t trail) fork { return fork{t, x.mark()} }

// thin returns outcomes that cover some of one kind, and are few enough for each to be continued.
func (x *explorer) thin(base fork, arms []outcome, matters bool) []outcome {
	if len(arms) <= 1 {
		return x.narrow(base, arms, matters, 1)
	}
	return x.narrow(base, arms, matters, x.widthFor(base, arms, matters))
}

func (x *explorer) narrow(base fork, arms []outcome, matters bool, width int) []outcome {
	if len(arms) > 1 && base.width*len(arms) > width {
		recursive, plain := x.partition(base, arms)
		if base.width*(len(recursive)+min(len(plain), 1)) > recursiveWidth {
			recursive, plain = nil, arms
		}
		if len(plain) > 1 {
			plain = append(plain[:0], x.merge(base, plain, matters))
		}
		arms = append(append(arms[:0], recursive...), plain...)
	}
	for i := range arms {
		arms[i].width = base.width * len(arms)
	}
	return arms
}

// recursed reports whether an outcome has made a recursive call since the fork.
func (base fork) recursed(o outcome) bool { return o.recursive > base.recursive }

func (x *explorer) partition(base fork, arms []outcome) (recursive, plain []outcome) {
	for _, o := range arms {
		if base.recursed(o) {
			recursive = x.scratch.outcomes.Append(recursive, o)
		} else {
			plain = x.scratch.outcomes.Append(plain, o)
		}
	}
	return recursive, plain
}

// widthFor says how much it is worth to keep arms apart.
func (x *explorer) widthFor(base fork, arms []outcome, matters bool) int {
	if x.thorough {
		return integerWidth
	}
	values := arms[0].values
	decides := len(values) == 0 || values[0].typ == core.BoolType
	width := 1
	for _, o := range arms {
		for i, v := range o.values {
			if matters && x.tellsApart(v, values[i]) || decides && v.tracked && v.number.mentions(variable.signed) {
				return integerWidth
			}
			if x.precise && v != values[i] && (!v.typ.Scalar() || decides) {
				width = preciseWidth
			}
		}
		for s := o.last; s != base.last; s = s.previous {
			x.Spend(1)
			switch e := s.event.(type) {
			case test:
				if decides && e.mentions(variable.signed) {
					return integerWidth
				}
			case assumption, wait, choice:
				if x.precise || decides && x.group.recursive {
					width = preciseWidth
				}
			}
		}
	}
	return width
}

// tellsApart reports whether something is known of a, and matters, that would be lost by merging it with b.
func (x *explorer) tellsApart(a, b *value) bool {
	switch {
	case a == b:
		return false
	case a.typ.Kind == core.IntKind:
		return a.tracked != b.tracked || !a.number.equal(b.number)
	case !a.layout.flat:
		return a.tracked || b.tracked || a.tag != b.tag || len(a.parts) > 0
	}
	for i, part := range a.parts {
		if x.relevance.field(a.typ, 0, i) && x.tellsApart(part, b.parts[i]) {
			return true
		}
	}
	return false
}

// mergeByExit merges the outcomes that end alike. If sparing, it leaves the recursive ones be while it can. It
// overwrites those that it is given.
func (x *explorer) mergeByExit(base fork, outcomes []outcome, matters, sparing bool) (merged []outcome) {
	x.Spend(len(outcomes))
	if sparing && slices.ContainsFunc(outcomes, base.recursed) {
		if recursive, plain := x.partition(base, outcomes); len(recursive) <= maxRecursiveOutcomes {
			merged, outcomes = recursive, plain
		}
	}
	for len(outcomes) > 0 {
		var arms []outcome
		x.Spend(len(outcomes))
		outcomes, arms = x.take(outcomes, 0, outcomes[0].exit, outcomes[0].label)
		if len(arms) > 1 || !sparing {
			arms[0] = x.merge(base, arms, matters || arms[0].exit == jumps)
		}
		merged = append(merged, arms[0])
	}
	return merged
}

// A merger finds what the values of some arms have in common.
type merger struct {
	*explorer
	base        fork
	old         func(variable) bool
	differences []difference
	made        []*value
}

// A difference is a slot of the merged value, and what each arm has there.
type difference struct {
	key   key
	forms []form
	into  *form
}

// merge returns one outcome that covers some of one kind.
func (x *explorer) merge(base fork, arms []outcome, matters bool) outcome {
	m := merger{explorer: x, base: base, old: x.olderThan(base.mark)}
	merged := outcome{exit: arms[0].exit, label: arms[0].label}
	for i := range arms[0].values {
		column := projectIn(&x.store.lists, arms, func(o outcome) *value { return o.values[i] })
		merged.values = x.store.lists.Append(merged.values, m.unify(column, matters))
	}
	paths := projectIn(&x.scratch.paths, arms, func(o outcome) path { return path{steps: x.stepsOf(o.trail, base.trail), spent: o.spent} })
	unified, simple := x.mark(), false
	if merged.trail, simple = m.takeLargest(paths); !simple {
		merged.trail = m.callArms(paths, merged.exit == stops)
	}
	for _, v := range m.made {
		if v.born = x.mark(); v.number.lone() >= unified {
			x.tie(v)
		}
	}
	for _, o := range arms {
		merged.grown = merged.grown.or(o.grown)
	}
	return merged
}

func project[From, To any](items []From, part func(From) To) []To {
	parts := make([]To, len(items))
	for i, item := range items {
		parts[i] = part(item)
	}
	return parts
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// unify returns the merged value, whose differences are filled in later.
func (m *merger) unify(values []*value, matters bool) *value {
	m.Spend(len(values))
	first := values[0]
	if first.born <= m.base.mark && all(values, func(v *value) bool { return v == first }) {
		return first
	}
	merged := m.opaque(first.typ)
	m.made = m.store.lists.Append(m.made, merged)
	switch {
	case first.layout.flat:
		for i := range first.parts {
			parts := project(values, func(v *value) *value { return v.parts[i] })
			merged.parts = append(merged.parts, m.unify(parts, matters && m.relevance.field(first.typ, 0, i)))
		}
	case first.typ.Kind == core.IntKind:
		if all(values, func(v *value) bool { return len(v.sizes) > 0 }) {
			merged.sizes, matters = make([]form, 1), true
			m.unifyForms(&merged.sizes[0], core.IntType, project(values, func(v *value) form { return v.sizes[0] }))
		}
		if merged.tracked = matters; matters {
			m.unifyForms(&merged.number, nil, project(values, m.numberOf))
		}
	default:
		if all(values, func(v *value) bool { return v.tag == first.tag && len(v.parts) == 0 }) {
			merged.tag = first.tag
		}
		merged.sizes = make([]form, len(first.sizes))
		for i, k := range first.layout.keys {
			m.unifyForms(&merged.sizes[i], k, project(values, func(v *value) form { return v.sizes[i] }))
		}
		if all(values, func(v *value) bool { return v.room != nil }) {
			merged.room = new(form)
			m.unifyForms(merged.room, roomKey, m.roomsOf(values))
		}
	}
	return merged
}

func (m *merger) unifyForms(into *form, k key, forms []form) {
	if forms[0].over(m.old) && all(forms, forms[0].equal) {
		*into = forms[0]
		return
	}
	if k != nil {
		forms = project(forms, m.loosened)
	}
	m.differences = append(m.differences, difference{k, forms, into})
}

// takeLargest merges arms that call nothing, and whose sizes are no more than one arm's but for a constant.
func (m *merger) takeLargest(arms []path) (trail, bool) {
	largest := make([]form, len(m.differences))
	for i, d := range m.differences {
		for _, size := range d.forms {
			largest[i] = largest[i].covering(size)
		}
		// Two sizes of one kind may trade what they hold, which only a bound on their sum can say.
		traded := !all(d.forms, largest[i].parallel) &&
			slices.ContainsFunc(m.differences[:i], func(other difference) bool { return other.key == d.key })
		if d.key == nil || !largest[i].over(m.old) || !largest[i].isConstant() &&
			(traded || !slices.ContainsFunc(d.forms, largest[i].parallel)) {
			return trail{}, false
		}
	}
	var dearest form
	var place *core.Place
	for _, arm := range arms {
		cost := constant(arm.spent - m.base.spent)
		for _, s := range arm.steps {
			m.Spend(1)
			switch e := s.event.(type) {
			case *call, wait:
				return trail{}, false
			case charge:
				cost, place = cost.plus(e.form), s.place
			}
		}
		if dearest = dearest.covering(cost); !dearest.over(m.old) {
			return trail{}, false
		}
	}
	for i, d := range m.differences {
		*d.into = m.upTo(largest[i])
	}
	return m.charge(m.base.trail, dearest, place), true
}

// callArms makes a function of the arms, over the variables that they read, and returns the trail that has called it.
func (m *merger) callArms(arms []path, stopped bool) trail {
	f := m.store.functions.New(function{receives: m.fn.receives})
	c := &call{callee: f}
	if stopped {
		c.exit = stops
	}
	var place *core.Place
	recursive := false
	for i := range arms {
		arm := &arms[i]
		arm.exit, arm.spent = c.exit, arm.spent-m.base.spent
		arm.results = project(m.differences, func(d difference) form { return d.forms[i] })
		for _, s := range arm.steps {
			if inner, ok := s.event.(*call); ok {
				recursive = recursive || m.group.has(inner.callee)
			}
			if s.place != nil {
				place = s.place
			}
		}
	}
	f.params = m.readBy(arms)
	f.paths, f.context, f.prepaid = arms, m.context(f), m.base.spent
	c.args = project(f.params, func(param slot) form { return param.variable.form() })
	for _, d := range m.differences {
		result := slot{m.newSize(d.key).lone(), d.key}
		if d.key == nil {
			result.variable = m.newSigned()
		}
		f.results[returns] = append(f.results[returns], result)
	}
	if recursive {
		m.group.add(f)
	} else {
		m.newGroup(false, f).summarise()
	}
	t, results := m.addCall(m.base.trail, c, place)
	for i, d := range m.differences {
		*d.into = results[i]
	}
	return t
}

// readBy returns the old variables that the arms depend on, in order.
func (m *merger) readBy(arms []path) []slot {
	var read []variable
	m.eachVariable(arms, m.old, func(v variable) {
		if v != m.largestReply && m.old(v) {
			read = append(read, v)
		}
	})
	slices.Sort(read)
	return project(read, func(v variable) slot { return slot{variable: v} })
}

// eachVariable visits each variable of some paths once, with those of their axioms unless they are given.
func (a *analysis) eachVariable(paths []path, given func(variable) bool, visit func(variable)) {
	seen := map[variable]bool{}
	var pending []variable
	note := func(f form) {
		a.Spend(1 + len(f.terms))
		for _, t := range f.terms {
			if !seen[t.variable] {
				seen[t.variable] = true
				pending = append(pending, t.variable)
			}
		}
	}
	for _, p := range paths {
		for _, s := range p.steps {
			s.eachForm(note)
		}
		for _, result := range p.results {
			note(result)
		}
	}
	for i := 0; i < len(pending); i++ {
		visit(pending[i])
		if defined := a.about(pending[i]).axiom; defined != nil && !given(pending[i]) {
			eachFact(defined.facts, note)
		}
	}
}

// context returns the latest facts about f's parameters, without which `if c then tail else list` would have the size
// of both.
func (m *merger) context(f *function) (facts []fact) {
	consider := func(known ...fact) {
		for _, k := range known {
			if len(facts) < maxContext && k.mentions(f.isParam) {
				facts = append(facts, k)
			}
		}
	}
	for s := range m.base.recent {
		m.Spend(1)
		switch e := s.event.(type) {
		case test:
			consider(e.fact)
		case assumption:
			consider(e.facts...)
		case *call:
			if slices.ContainsFunc(e.results, f.isParam) && len(e.callee.requires) == 0 && !e.detached {
				consider(m.plainFacts(e)...)
			}
		}
	}
	return facts
}

// plainFacts returns what a call's summary says without the help of gaps or products.
func (a *analysis) plainFacts(c *call) (facts []fact) {
	s := a.bindArguments(c)
	for _, b := range c.bindResults(&s) {
		if b.higher == nil && b.linear.over(s.binds) {
			facts = append(facts, atLeastZero(s.apply(b.linear)))
		}
	}
	return facts
}
