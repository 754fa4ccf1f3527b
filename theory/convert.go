package theory

// convertible reports whether two values of one type have the same normal form. There is no eta.
func (m *machine) convertible(a, b *value) bool {
	if a, b = m.open(a, b); a == b || a.link == b {
		return true
	}
	m.descend()
	equal := m.compare(a, b)
	m.depth--
	// A value is a graph, and may be exponentially larger as a tree.
	if equal && len(a.fields) > 0 {
		a.link = b
	}
	return equal
}

// compare loops on the last field, so that a long list or numeral takes no stack.
func (m *machine) compare(a, b *value) bool {
	for guessed := false; a != b && a.link != b; {
		m.step()
		if a.form != b.form || a.rule != b.rule {
			return false
		}
		switch a.form {
		case sort:
			return a.level == b.level
		case stuck:
			if a.head != b.head && (a.head.form == closure || !m.convertible(a.head, b.head)) {
				return false
			}
		case going:
			if a.rule == nil {
				return sameLiteral(a.term, b.term)
			}
		default:
			return false
		}
		last := len(a.fields) - 1
		for i := range last {
			if !m.convertible(a.fields[i], b.fields[i]) {
				return false
			}
		}
		if last < 0 {
			return true
		}
		a, b = a.fields[last], b.fields[last]
		if left, ok := a.unpeeled(); ok {
			if right, ok := b.unpeeled(); ok {
				return left == right
			}
		}
		if !guessed && m.allowed-m.left >= max(firstGuess, m.nextGuess) && twins(a, b) {
			if m.guess(a, b) {
				return true
			}
			guessed = m.floor > 0 // within a guess, once is enough
		}
		a, b = m.open(a, b)
	}
	return true
}

// open forces two fields, or applies them to the same new variables if they are closures.
func (m *machine) open(a, b *value) (*value, *value) {
	if a.form != closure {
		return m.force(a), m.force(b)
	}
	variables := m.fresh(a)
	return m.apply(a, variables), m.apply(b, variables)
}

// peek forces v without remembering the result, so that what a comparison has passed over can be collected.
func (m *machine) peek(v *value) *value {
	if v.form == delayed {
		scratch := *v
		v = &scratch
	}
	return m.force(v)
}

// fresh returns new variables for a closure's binders.
func (m *machine) fresh(c *value) []*value {
	variables := make([]*value, len(c.spec().binders))
	var bound *binding
	for i := range variables {
		variables[i] = &value{form: free, typ: m.binderType(c, i, bound), term: c.term, level: int32(i)}
		bound = &binding{variables[i], bound}
	}
	return variables
}

// firstGuess is the steps that an item takes before its first guess.
const firstGuess = 1 << 17

// guess reports whether two thunks are equal for a reason that spares evaluating them: they are the same part of a beta
// rule, and it was given equal targets and arguments. Those may well differ where the results do not, or be dearer to
// compare. So a guess gets an eighth of the steps taken so far, and after a wrong one the next waits for twice as many.
func (m *machine) guess(a, b *value) (equal bool) {
	if m.floor > 0 {
		return m.sameCall(a.env.frame, b.env.frame)
	}
	taken, depth := m.allowed-m.left, m.depth
	m.floor = max(1, m.left-taken/8)
	_ = attempt(func() { equal = m.sameCall(a.env.frame, b.env.frame) }) // a real limit is met again at the next poll
	if m.floor, m.depth = 0, depth; !equal {
		m.nextGuess = 2 * taken
	}
	return equal
}

// twins reports whether a and b are thunks of one term of a beta rule, outside its binders.
func twins(a, b *value) bool {
	computed := func(v *value) bool { // the checker's own frames have no type
		return v.form == delayed && v.env.bound == nil && v.env.frame != nil && v.env.frame.form == stuck && v.env.frame.typ != nil
	}
	return a.term == b.term && computed(a) && computed(b) && a.env.frame.rule == b.env.frame.rule
}

func (m *machine) sameCall(a, b *value) bool {
	equal := m.convertible(a.head.typ, b.head.typ) && m.convertible(a.head, b.head)
	for i := 0; equal && i < len(a.fields); i++ {
		equal = m.convertible(a.fields[i], b.fields[i])
	}
	return equal
}
