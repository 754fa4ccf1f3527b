package typed

// EachChild calls visit with each expression that e holds directly, in the order in which they are written.
func EachChild(e Expr, visit func(Expr)) {
	var list []Expr
	switch e := e.(type) {
	case *Fun:
		visit(e.Body)
	case *Apply:
		visit(e.Func)
		list = e.Args
	case *Block:
		for _, g := range e.Steps {
			for _, b := range g.Bindings {
				visit(b.Value)
			}
		}
		visit(e.Result)
	case *If:
		for _, clause := range e.Clauses {
			visit(clause.Test)
			visit(clause.Then)
		}
		visit(e.Else)
	case *Match:
		visit(e.Subject)
		for _, arms := range [][]Arm{e.Arms, e.Handlers} {
			for _, arm := range arms {
				if arm.Guard != nil {
					visit(arm.Guard)
				}
				visit(arm.Body)
			}
		}
	case *Select:
		visit(e.Record)
	case *Tuple:
		list = e.Items
	case *Construct:
		list = e.Args
	case *Sequence:
		list = e.Items
	case *Concat:
		list = e.Parts
	}
	for _, child := range list {
		visit(child)
	}
}

// Parts returns the patterns that p has for the parts of a value.
func Parts(p Pattern) []Pattern {
	switch p := p.(type) {
	case *Fields:
		return p.Items
	case *Case:
		return p.Args
	case *Elements:
		return p.Items
	}
	return nil
}

// EachVar calls visit with each variable that p binds.
func EachVar(p Pattern, visit func(*Var)) {
	switch p := p.(type) {
	case *Bind:
		visit(p.Var)
		EachVar(p.Pattern, visit)
	case *Either:
		EachVar(p.Alternatives[0], visit)
	default:
		for _, part := range Parts(p) {
			EachVar(part, visit)
		}
	}
}

// IsAny reports whether p is the wildcard.
func IsAny(p Pattern) bool {
	_, ok := p.(Any)
	return ok
}

// NameOf returns the variable of a pattern that is nothing but a name, or else nil.
func NameOf(p Pattern) *Var {
	if b, ok := p.(*Bind); ok && IsAny(b.Pattern) {
		return b.Var
	}
	return nil
}
