package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// branches explores an expression that holds blocks.
func (x *explorer) branches(f *frame, e core.Expr, matters bool, t trail, out []outcome) []outcome {
	base, first := x.forkAt(t), len(out)
	switch e := e.(type) {
	case *core.If:
		out = x.conditional(f, e, matters, t, out)
	case *core.Match:
		out = x.match(f, e, matters, t, out)
	case *core.Join:
		out = x.rejoin(f, e, matters, base, out)
	case *core.Try:
		out = x.try(f, e, matters, base, out)
	}
	if len(out)-first > maxOutcomes {
		out = append(out[:first], x.mergeByExit(base, out[first:], matters, true)...)
	}
	return out
}

func (x *explorer) conditional(f *frame, e *core.If, matters bool, t trail, out []outcome) []outcome {
	condition := x.atom(f, e.Test)
	for tag, b := range [...]*core.Block{e.Else, e.Then} {
		if taken, possible := x.decide(t, condition, tag); possible {
			out = x.block(f, b, matters, taken, out)
		}
	}
	return out
}

func (x *explorer) rejoin(f *frame, e *core.Join, matters bool, base fork, out []outcome) []outcome {
	first := len(out)
	out, jumped := x.take(x.block(f, e.Body, matters, base.trail, out), first, jumps, e.Label)
	needed := slices.ContainsFunc(e.Params, func(param core.Var) bool { return x.relevance.local(f.fn, param) })
	for _, o := range x.thin(base, jumped, needed) {
		out = x.block(f, e.Target, matters, x.bind(f, o, e.Params...), out)
	}
	return out
}

func (x *explorer) try(f *frame, e *core.Try, matters bool, base fork, out []outcome) []outcome {
	first, needed := len(out), x.relevance.local(f.fn, e.Value)
	x.trying++
	out = x.block(f, e.Body, needed, base.trail, out)
	x.trying--
	out, returned := x.take(out, first, returns, 0)
	out, raised := x.take(out, first, raises, 0)
	for _, o := range x.thin(base, returned, needed) {
		out = x.block(f, e.Then, matters, x.bind(f, o, e.Value), out)
	}
	for _, o := range x.thin(base, raised, false) {
		out = x.block(f, e.Handler, matters, x.bind(f, o, e.Exception), out)
	}
	return out
}

// decide returns the trail on which a bool has that tag, if it can.
func (x *explorer) decide(t trail, condition *value, tag int) (trail, bool) {
	if known, ok := t.finding(condition); ok {
		return t, known.tag == tag
	}
	if x.precise {
		t = t.then(finding{subject: condition, tag: tag}, nil)
	}
	t = t.answered(condition, tag)
	n, holds := condition.number, (tag == 1) != condition.negated
	switch {
	case !condition.tracked:
		return t, true
	case holds:
		return t.then(test{fact{n, condition.exact}}, nil), true
	case !condition.exact:
		return t.then(test{atLeastZero(n.negation())}, nil), true
	}
	return t.then(choice{cases: [][]fact{{below(form{}, n)}, {below(n, form{})}}, tests: true}, nil), true
}

func (x *explorer) match(f *frame, e *core.Match, matters bool, t trail, out []outcome) []outcome {
	subject, first := x.atom(f, e.Subject), len(out)
	known, isKnown := t.finding(subject)
	for _, arm := range e.Arms {
		if isKnown && arm.Tag != known.tag {
			continue
		}
		taken, fields, possible := t, known.fields, true
		if !isKnown {
			needed := func(i int) bool { return x.relevance.local(f.fn, arm.Fields[i]) }
			taken, fields, possible = x.open(t, subject, arm.Tag, needed)
		}
		if possible {
			out = x.block(f, arm.Body, matters, x.bind(f, outcome{trail: taken, values: fields}, arm.Fields...), out)
		}
		if isKnown {
			return out
		}
	}
	if e.Default != nil {
		taken, possible := t, true
		if !isKnown {
			taken, possible = x.exclude(t, subject, e.Arms)
		}
		if possible {
			out = x.block(f, e.Default, matters, taken, out)
		}
	}
	if len(out) == first {
		out = append(out, t.stopping())
	}
	return out
}

// open takes a value apart as one case. Each of its sizes is the sum of its fields', with one for itself.
func (x *explorer) open(t trail, subject *value, tag int, matters func(field int) bool) (trail, []*value, bool) {
	declared := subject.typ.FieldsOf(tag)
	fields := x.store.lists.Make(len(declared))
	for i := range declared {
		fields[i] = x.shapedIn(field{subject.typ, tag, i}, matters(i), func(k key) form {
			if k != subject.typ && x.holders(k, declared) == 1 {
				return subject.size(k)
			}
			return x.newSize(k)
		})
		fields[i].markSource(subject.source)
	}
	facts := x.scratch.facts.Make(len(subject.sizes))
	for i, k := range subject.layout.keys {
		facts[i] = equals(subject.sizes[i], totalSize(k, fields).shifted(ownCount(k, subject.typ, len(fields))))
	}
	t, possible := t.assuming(nil, facts...)
	return t.answered(subject, tag).then(finding{subject, tag, fields}, nil), fields, possible
}

// holders counts the leaves among some fields that have a size for a key.
func (x *explorer) holders(k key, fields []core.Field) (count int) {
	x.Spend(len(fields))
	for _, field := range fields {
		l := x.layoutOf(field.Type)
		switch {
		case !slices.Contains(l.keys, k):
		case l.flat:
			count += x.holders(k, field.Type.Fields)
		default:
			count++
		}
	}
	return count
}

// exclude returns the trail on which a value has none of the arms' cases.
func (x *explorer) exclude(t trail, subject *value, arms []core.Arm) (trail, bool) {
	cases := subject.typ.Cases
	left, withFields, last := len(cases)-len(arms), subject.layout.casesWithFields, 0
	for _, arm := range arms {
		if withFields -= min(len(arm.Fields), 1); arm.Tag == last {
			last++
		}
	}
	var facts []fact
	switch {
	case left == 1:
		t, _, possible := x.open(t, subject, last, func(i int) bool { return x.relevance.field(subject.typ, last, i) })
		return t, possible
	case withFields == 0:
		for _, size := range subject.sizes {
			facts = append(facts, equals(size, form{}))
		}
	case withFields == left && x.isKey(subject.typ):
		facts = append(facts, below(form{}, subject.size(subject.typ)))
	}
	return t.assuming(nil, facts...)
}
