package core

import "slices"

// Doings is a set of the things that code may do besides compute. Unlike an Effect, it can hold a forbidden mixture.
type Doings uint8

// The doings.
const (
	DoesStm Doings = 1 << iota
	DoesFlow
	DoesWait
	DoesMake // makes a variable, which both a transaction and a fiber may do
)

// Effect returns the effect of a function that does d.
func (d Doings) Effect() Effect {
	switch {
	case d&DoesFlow != 0:
		return Flow
	case d&(DoesStm|DoesMake) != 0:
		return Stm
	}
	return Pure
}

// DoingsOf returns what e does, leaving out its blocks, given what each function does.
func DoingsOf(e Expr, callee func(*Func) Doings) Doings {
	switch e := e.(type) {
	case *Call:
		return callee(e.Func)
	case *Primitive:
		return e.Op.Info().Does
	case *Request:
		if service := e.External.Service; service.Suspends() {
			return DoesFlow | DoesWait
		} else if service.Effect() == Flow {
			return DoesFlow
		}
	case *Control:
		if e.Form == OrElse {
			return DoesStm
		}
		// Each of the others may block its fiber, or hand work to another.
		return DoesFlow | DoesWait
	}
	return 0
}

// Doings returns what each function of a sealed program does, by its ID. This is the least solution: the functions
// of a recursive group reach one another, and so share all that any of them does.
func (p *Program) Doings() []Doings {
	all := make([]Doings, len(p.Funcs))
	if !slices.ContainsFunc(p.Funcs, func(f *Func) bool { return f.acts }) {
		return all
	}
	for _, group := range p.Groups(p.Funcs) {
		var does Doings
		for _, f := range group {
			if f.acts {
				f.Body.Walk(func(e Expr) { does |= DoingsOf(e, func(callee *Func) Doings { return all[callee.ID] }) })
				continue
			}
			for _, callee := range f.callees {
				does |= all[callee.ID]
			}
		}
		for _, f := range group {
			all[f.ID] = does
		}
	}
	return all
}

// marked returns the most that f's Effect and Waits admit.
func (f *Func) marked() Doings {
	does := [...]Doings{Pure: 0, Stm: DoesStm | DoesMake, Flow: DoesFlow | DoesMake}[f.Effect]
	if f.Waits {
		does |= DoesWait
	}
	return does
}
