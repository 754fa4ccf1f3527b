package theory

import "math"

const unlimited = math.MaxInt

// quote returns v's normal form, with all past so many nodes left out.
func (m *machine) quote(v *value, room int) *term {
	q := quoter{m, room, map[*value]int{}}
	return q.quote(v)
}

type quoter struct {
	*machine
	room   int
	levels map[*value]int // of the variables that are open
}

func spelt(text string, args ...*term) *term {
	return &term{shape: canonical, tag: &symbol{name: text}, args: args}
}

func (q *quoter) quote(v *value) *term {
	if q.room--; q.room < 0 {
		return spelt("...")
	}
	q.descend()
	var t *term
	if v.form == closure {
		t = q.abstraction(v)
	} else {
		t = q.normalForm(q.force(v))
	}
	q.depth--
	return t
}

func (q *quoter) abstraction(c *value) *term {
	variables := q.fresh(c)
	t := &term{shape: abstraction, names: make([]string, len(variables))}
	written := c
	for written.term == nil && written.link != nil {
		written = written.link
	}
	for i, v := range variables {
		if t.names[i] = "x"; written.term != nil {
			t.names[i] = written.term.names[i]
		}
		q.levels[v] = len(q.levels)
	}
	t.head = q.quote(q.apply(c, variables))
	for _, v := range variables {
		delete(q.levels, v)
	}
	return t
}

func (q *quoter) normalForm(v *value) *term {
	switch {
	case v == top:
		return spelt("type")
	case v.form == sort:
		return &term{shape: universe, index: int(v.level)}
	case v.form == free:
		if level, bound := q.levels[v]; bound {
			return &term{shape: variable, index: len(q.levels) - 1 - level}
		}
		return spelt(v.term.names[v.level])
	case v.form == stuck && v.head.form == closure:
		return &term{shape: reference, text: v.head.spec().name, args: q.fields(v)}
	case v.form == stuck:
		head := q.quote(v.head)
		if v.head.form <= stopped {
			head = &term{shape: radical, head: head, args: []*term{q.quote(v.head.typ)}}
		}
		return &term{shape: elimination, head: head, tag: v.term.tag, args: q.fields(v)}
	case v.rule == nil || v.rule.tag == nil || v.term != nil && v.term.shape == literal:
		return v.term
	}
	if n := q.numeral(v); n != nil {
		return n
	}
	return &term{shape: canonical, tag: v.rule.tag, args: q.fields(v)}
}

// numeral counts a run of suc in a loop. It returns nil if there is none.
func (q *quoter) numeral(v *value) *term {
	suc, count := v.rule.tag, 0
	for v.form == going && v.rule != nil && v.rule.tag == suc && suc.name == "suc" && len(v.fields) == 1 &&
		v.fields[0].form != closure {
		if sucs, ok := v.fields[0].unpeeled(); ok && v.rule.fields[0].recursive {
			v, count = q.chk(v.fields[0].term.head, env{}, v.typ), count+1+sucs
			break
		}
		q.step()
		v, count = q.force(v.fields[0]), count+1
	}
	if count == 0 {
		return nil
	}
	return &term{shape: numeral, index: count, tag: suc, head: q.quote(v)}
}

func (q *quoter) fields(v *value) []*term {
	args := make([]*term, len(v.fields))
	for i, f := range v.fields {
		args[i] = q.quote(f)
	}
	return args
}
