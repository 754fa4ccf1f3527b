package lambda

// A simpleType is a function type. The base type o is nil.
type simpleType struct{ from, to *simpleType }

// numeralType is N, the type of Church numerals.
var numeralType = &simpleType{&simpleType{}, &simpleType{}}

// numericType returns the type of a function from so many numerals to a numeral.
func numericType(inputs int) *simpleType {
	t := numeralType
	for range inputs {
		t = &simpleType{numeralType, t}
	}
	return t
}

func (t *simpleType) params() (params []*simpleType) {
	for ; t != nil; t = t.to {
		params = append(params, t.from)
	}
	return params
}

func (t *simpleType) equal(other *simpleType) bool {
	for pending := [][2]*simpleType{{t, other}}; len(pending) > 0; {
		a, b := pending[len(pending)-1][0], pending[len(pending)-1][1]
		if pending = pending[:len(pending)-1]; a == b {
			continue
		}
		if a == nil || b == nil {
			return false
		}
		pending = append(pending, [2]*simpleType{a.from, b.from}, [2]*simpleType{a.to, b.to})
	}
	return true
}

// inputs returns k if t is numericType(k), and otherwise -1.
func (t *simpleType) inputs() int {
	if k := len(t.params()) - 2; k >= 0 && t.equal(numericType(k)) {
		return k
	}
	return -1
}

// text takes steps, because an inferred type may be exponentially larger as a tree.
func (t *simpleType) text(steps *budget) string {
	var text []byte
	var after []*simpleType // what follows each open parenthesis
	for {
		steps.Spend(2)
		switch last := len(after) - 1; {
		case t != nil && t.from == nil:
			text, t = append(text, "o -> "...), t.to
		case t != nil:
			text, after, t = append(text, '('), append(after, t.to), t.from
		case last >= 0:
			text, t, after = append(text, "o) -> "...), after[last], after[:last]
		default:
			return string(text) + "o"
		}
	}
}

// readType reads a type over o and N.
func (s *scanner) readType() *simpleType {
	open := [][]*simpleType{nil} // the parts so far, within each pair of parentheses
	for {
		for s.accept("(") {
			open = append(open, nil)
		}
		var t *simpleType
		if s.accept("N") {
			t = numeralType
		} else if !s.accept("o") {
			s.expected("a type: `o`, `N`, or `(`")
		}
		for !s.accept("->") && !s.accept("→") {
			parts := open[len(open)-1]
			for i := len(parts) - 1; i >= 0; i-- {
				t = &simpleType{parts[i], t}
			}
			if open = open[:len(open)-1]; len(open) == 0 {
				return t
			}
			s.expect(")")
		}
		open[len(open)-1] = append(open[len(open)-1], t)
	}
}

// A typing is the type of each node of a term, and the position of each variable's λ.
type typing struct {
	types   []*simpleType
	binders []int32
}

// A unifier solves equations between types, of which the first few are those of a term's nodes. It merges before it
// looks inside, so it ends even if the solution is infinite, and one search for a cycle stands for all occurs checks.
type unifier struct {
	types []unknownType
	steps *budget
}

type unknownType struct {
	same, from, to int32
	shape          shape
}

type shape uint8

const (
	undecided shape = iota
	base
	arrow
)

func (u *unifier) add(s shape, from, to int32) int32 {
	u.types = append(u.types, unknownType{int32(len(u.types)), from, to, s})
	return int32(len(u.types) - 1)
}

func (u *unifier) find(t int32) int32 {
	for u.types[t].same != t {
		u.types[t].same = u.types[u.types[t].same].same
		t = u.types[t].same
	}
	return t
}

// unify fails only if it meets o and an arrow, and so only on an expected type.
func (u *unifier) unify(a, b int32) bool {
	for pending := []int32{a, b}; len(pending) > 0; {
		u.steps.Spend(1)
		a, b = u.find(pending[len(pending)-2]), u.find(pending[len(pending)-1])
		pending = pending[:len(pending)-2]
		if u.types[b].shape == undecided {
			a, b = b, a
		}
		x, y := u.types[a], u.types[b]
		if a != b && x.shape == arrow {
			pending = append(pending, x.from, y.from, x.to, y.to)
		}
		if u.types[a].same = b; x.shape != undecided && x.shape != y.shape {
			return false
		}
	}
	return true
}

// adopt adds a known type.
func (u *unifier) adopt(t *simpleType) int32 {
	type job struct {
		t  *simpleType
		as int32
	}
	root := u.add(base, 0, 0)
	for pending := []job{{t, root}}; len(pending) > 0; pending = pending[1:] {
		if j := pending[0]; j.t != nil {
			from, to := u.add(base, 0, 0), u.add(base, 0, 0)
			u.types[j.as] = unknownType{j.as, from, to, arrow}
			pending = append(pending, job{j.t.from, from}, job{j.t.to, to})
		}
	}
	return root
}

// cycle returns a type that holds itself, or -1.
func (u *unifier) cycle() int32 {
	const entered, left = 1, 2
	marks := make([]uint8, len(u.types))
	for root := range u.types {
		for path := []int32{u.find(int32(root))}; len(path) > 0; {
			t := path[len(path)-1]
			if marks[t] != 0 || u.types[t].shape != arrow {
				marks[t], path = left, path[:len(path)-1]
				continue
			}
			marks[t] = entered
			for _, part := range [...]int32{u.find(u.types[t].from), u.find(u.types[t].to)} {
				if marks[part] == entered {
					return part
				}
				if marks[part] == 0 {
					path = append(path, part)
				}
			}
		}
	}
	return -1
}

// infer returns the most general typing in which t has the expected type, if that is not nil, with o for every
// type that is left open.
func (t *Term) infer(expected *simpleType, steps *budget) (typing, error) {
	u, binders := unifier{steps: steps}, make([]int32, len(t.code))
	for range t.code {
		u.add(undecided, 0, 0)
	}
	params := make([]int32, len(t.code)) // of each λ
	var scope, depths []int32            // the open λs, and how many were open at each waiting operand
	for i, n := range t.code {
		switch here := int32(i); {
		case n == abstraction:
			params[i], scope = u.add(undecided, 0, 0), append(scope, here)
			u.unify(here, u.add(arrow, params[i], here+1))
		case n.isApplication():
			depths = append(depths, int32(len(scope)))
			u.unify(here+1, u.add(arrow, n.operand(), here))
		default:
			binders[i] = scope[len(scope)-1-int(n)]
			u.unify(here, params[binders[i]])
			if last := len(depths) - 1; last >= 0 {
				scope, depths = scope[:depths[last]], depths[:last]
			}
		}
	}
	if endless := u.cycle(); endless >= 0 {
		culprit := int32(0)
		for i := len(t.code) - 1; i >= 0; i-- {
			if t.code[i].isVariable() && u.find(int32(i)) == endless {
				culprit = int32(i)
			}
		}
		return typing{}, errorAt(t.span(culprit), "no-simple-type",
			"The term has no simple type: the type of this part would have to hold itself.",
			"The engines `need` and `unp`, and untyped LLL, take any term.")
	}
	if expected != nil && !u.unify(0, u.adopt(expected)) {
		return typing{}, errorAt(t.span(0), "wrong-type", "This term does not have the type `"+expected.text(steps)+"`.", "")
	}

	solved := make([]simpleType, len(u.types))
	solution := func(of int32) *simpleType {
		if of = u.find(of); u.types[of].shape == arrow {
			return &solved[of]
		}
		return nil
	}
	types := make([]*simpleType, len(t.code))
	for i, known := range u.types {
		if known.shape == arrow {
			solved[i] = simpleType{solution(known.from), solution(known.to)}
		}
		if i < len(types) {
			types[i] = solution(int32(i))
		}
	}
	return typing{types, binders}, nil
}
