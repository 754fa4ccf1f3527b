package theory

// A numeral stands for up to 2^31 constructors, so it is spelt out only as far as it is looked at. Its thunk keeps the
// term as it was written, and counts in level the sucs that have been peeled off.

// unpeeled returns how many sucs v is, if it is a thunk of a numeral.
func (v *value) unpeeled() (sucs int, ok bool) {
	if v.form != delayed || v.term == nil || v.term.shape != numeral {
		return 0, false
	}
	return v.term.index - int(v.level), true
}

// keptSucs is the longest chain of peeled sucs that a numeral remembers. Whatever holds one would otherwise hold all of
// it that has ever been looked at.
const keptSucs = 1 << 10

// forgets reports whether v, which is delayed, ends such a chain, and so is peeled afresh each time.
func (v *value) forgets() bool { return v.level%keptSucs == keptSucs-1 }

// peel evaluates a thunk of a numeral without making any term. It returns nil unless the thunk's type has a suc that
// takes that same type.
func (m *machine) peel(thunk *value) *value {
	sucs, ok := thunk.unpeeled()
	if !ok {
		return nil
	}
	t, typ := thunk.term, m.force(thunk.typ)
	if sucs == 0 {
		return m.construct(thunk, t.head, env{}, typ)
	}
	r := checkRule(typ, t.tag)
	if r == nil || len(r.fields) != 1 || !r.fields[0].recursive || len(r.fields[0].binders) > 0 {
		return nil
	}
	m.step()
	m.furnish(thunk, typ, r, 1).fields[0] = &value{form: delayed, typ: typ, term: t, level: thunk.level + 1}
	thunk.form, thunk.term, thunk.env = going, nil, env{}
	return thunk
}
