package core

// Blocks calls visit with each block that e holds directly, in the order in which they are written.
func Blocks(e Expr, visit func(*Block)) {
	switch e := e.(type) {
	case *If:
		visit(e.Then)
		visit(e.Else)
	case *Match:
		for _, arm := range e.Arms {
			visit(arm.Body)
		}
		if e.Default != nil {
			visit(e.Default)
		}
	case *Join:
		visit(e.Body)
		visit(e.Target)
	case *Try:
		visit(e.Body)
		visit(e.Then)
		visit(e.Handler)
	}
}

// Operands calls visit with each atom that e reads itself, leaving out its blocks.
func Operands(e Expr, visit func(Atom)) {
	var atoms []Atom
	switch e := e.(type) {
	case *Select:
		visit(e.Tuple)
	case *If:
		visit(e.Test)
	case *Match:
		visit(e.Subject)
	case *Raise:
		visit(e.Exception)
	case *Construct:
		atoms = e.Args
	case *Primitive:
		atoms = e.Args
	case *Call:
		atoms = e.Args
	case *Request:
		atoms = e.Args
	case *Jump:
		atoms = e.Args
	case *Join, *Try:
	case *Control:
		Calls(e, func(call *Call) { Operands(call, visit) })
	case Atom: // last, since it is slower to test for an interface
		visit(e)
	}
	for _, a := range atoms {
		visit(a)
	}
}

// Calls calls visit with e if it is a Call, and with the calls that it holds if it is a Control.
func Calls(e Expr, visit func(*Call)) {
	switch e := e.(type) {
	case *Call:
		visit(e)
	case *Control:
		visit(e.Body)
		if e.Otherwise != nil {
			visit(e.Otherwise)
		}
	}
}

// Walk calls visit with every expression in b, each before those that it holds.
func (b *Block) Walk(visit func(Expr)) {
	inner := func(inner *Block) { inner.Walk(visit) }
	for _, let := range b.Lets {
		visit(let.Value)
		Blocks(let.Value, inner)
	}
	visit(b.Result)
	Blocks(b.Result, inner)
}

// PlaceOf returns where e came from, or nil if that is not recorded.
func PlaceOf(e Expr) *Place {
	switch e := e.(type) {
	case *Primitive:
		return e.Place
	case *Call:
		return e.Place
	case *Request:
		return e.Place
	case *Raise:
		return e.Place
	case *Control:
		return e.Place
	}
	return nil
}
