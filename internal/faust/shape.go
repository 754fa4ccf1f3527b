package faust

// The shape check makes every recursion end, and keeps the number of different calls in it polynomial: the first
// argument of a recursive call is strictly inside the first parameter, and every other is a constant or a part of
// its own parameter. A selector, which neither recurses nor builds, can only return such a part or a constant.

// An origin says what is known of where a value comes from.
type origin struct {
	kind  originKind
	param int
}

type originKind uint8

const (
	built    originKind = iota // nothing is known
	constant                   // a constructor without arguments, or selectors applied to some
	whole                      // the parameter itself
	inside                     // strictly inside the parameter
	selected                   // the parameter, a part of it, or a constant
)

// A recursion is what the calls within one group do to their arguments.
type recursion struct {
	branches bool         // some path makes more than one such call
	changes  map[int]bool // the positions where some call passes anything but the parameter
}

// shapes is what the shape check finds, and the tier check needs whether or not the shapes are allowed.
type shapes struct {
	report
	recursions map[*group]*recursion

	selector []bool // by function
	current  *function
	origins  []origin // by variable
	builds   bool     // the current function is no selector
}

func findShapes(p *program) *shapes {
	s := &shapes{recursions: map[*group]*recursion{}, selector: make([]bool, len(p.functions))}
	for _, g := range p.groups {
		r := &recursion{changes: map[int]bool{}}
		s.recursions[g] = r
		for _, f := range g.functions {
			s.current, s.origins, s.builds = f, make([]origin, f.variables), g.recursive
			for i := range f.params {
				s.origins[i] = origin{whole, i}
			}
			_, calls := s.trace(f.body)
			r.branches = r.branches || calls > 1
			s.selector[f.id] = !s.builds
		}
	}
	return s
}

// trace returns the origin of e, and the most recursive calls on any one path through it.
func (s *shapes) trace(e expr) (from origin, calls int) {
	switch e := e.(type) {
	case *use:
		return s.origins[e.variable.id], 0
	case *construct:
		if len(e.args) == 0 {
			return origin{kind: constant}, 0
		}
		s.builds = true
		_, calls = s.traceAll(e.args)
	case *call:
		return s.call(e)
	case *choice:
		calls = s.choice(e)
	case *block:
		for _, b := range e.bindings {
			value, n := s.trace(b.value)
			s.origins[b.variable.id], calls = value, calls+n
		}
		result, n := s.trace(e.result)
		return result, calls + n
	}
	return origin{}, calls
}

func (s *shapes) traceAll(args []expr) (origins []origin, calls int) {
	for _, arg := range args {
		from, n := s.trace(arg)
		origins, calls = append(origins, from), calls+n
	}
	return origins, calls
}

func (s *shapes) choice(e *choice) (most int) {
	before := 0
	for _, test := range e.tests {
		subject, n := s.trace(test.subject)
		before += n
		part := subject
		if part.kind == whole {
			part.kind = inside
		}
		for _, a := range test.arms {
			for _, v := range a.variables {
				if s.origins[v.id] = part; a.constructor == nil {
					s.origins[v.id] = subject
				}
			}
			_, n := s.trace(a.body)
			most = max(most, before+n)
		}
	}
	return most
}

func (s *shapes) call(e *call) (from origin, calls int) {
	args, calls := s.traceAll(e.args)
	if e.callee.group == s.current.group {
		s.recursiveCall(e, args)
		return origin{}, calls + 1
	}
	if !s.selector[e.callee.id] {
		s.builds = true
		return origin{}, calls
	}
	from = origin{kind: constant}
	for _, arg := range args {
		switch {
		case arg.kind == constant:
		case arg.kind == built || from.kind == selected && from.param != arg.param:
			return origin{}, calls
		default:
			from = origin{selected, arg.param}
		}
	}
	return from, calls
}

func (s *shapes) recursiveCall(e *call, args []origin) {
	for i, arg := range args {
		if arg != (origin{whole, i}) {
			s.recursions[s.current.group].changes[i] = true
		}
	}
	params := s.current.params
	switch {
	case len(args) != len(params):
		s.add(e.Span, "recursion-shape", "Give them the same parameters, in the same order.",
			"`%s` and `%s` call each other, but take different numbers of arguments.", s.current.name.Text, e.callee.name.Text)
		return
	case len(args) == 0:
		s.add(e.Span, "recursion-shape", "Give the function a parameter to recurse on.",
			"This recursive call has no argument that could get smaller.")
		return
	case args[0] != origin{inside, 0}:
		s.add(e.args[0].Where(), "recursion-shape", "Match on the first parameter, and pass a variable of the pattern.",
			"The first argument of a recursive call must be strictly inside the parameter `%s`.", params[0].name.Text)
	}
	for i := 1; i < len(args); i++ {
		if arg := args[i]; arg.kind == built || arg.kind != constant && arg.param != i {
			s.add(e.args[i].Where(), "recursion-shape",
				"Only selectors may be applied to it: functions that do not recurse and build nothing but constants.",
				"Argument %d of a recursive call must be the parameter `%s`, a part of it, or a constant.",
				i+1, params[i].name.Text)
		}
	}
}
