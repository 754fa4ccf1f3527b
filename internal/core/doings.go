package core

// Doings is a set of the things that code may do besides compute. Unlike an Effect, it can hold a forbidden mixture.
type Doings uint8

// The doings.
const (
	DoesStm Doings = 1 << iota
	DoesFlow
	DoesWait
)

// Effect returns the effect of a function that does d.
func (d Doings) Effect() Effect {
	switch {
	case d&DoesFlow != 0:
		return Flow
	case d&DoesStm != 0:
		return Stm
	}
	return Pure
}

// DoingsOf returns what e does, leaving out its blocks, given what each function does.
func DoingsOf(e Expr, callee func(*Func) Doings) Doings {
	switch e := e.(type) {
	case *Call:
		return callee(e.Func)
	case *Request:
		if service := e.External.Service; service.Waits() {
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

// marked returns what f's Effect and Waits say that it does.
func (f *Func) marked() Doings {
	does := [...]Doings{Pure: 0, Stm: DoesStm, Flow: DoesFlow}[f.Effect]
	if f.Waits {
		does |= DoesWait
	}
	return does
}
