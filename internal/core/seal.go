package core

// Seal lists and numbers the functions, types, externals and families that p's entries and globals reach, and
// weighs each function. A pass that changes a program seals it again.
func (p *Program) Seal() {
	s := sealer{Program: p, funcs: map[*Func]bool{}, types: map[*Type]bool{}, externals: map[*External]bool{}}
	p.Types, p.Funcs, p.Externals, p.Families = append([]*Type(nil), BasicTypes[:]...), nil, nil, nil
	s.addType(p.Exn)
	for i, g := range p.Globals {
		g.ID = i
		s.addFunc(g.Init)
	}
	for _, e := range p.Entries {
		s.addFunc(e.Func)
	}
	// Both lists grow as they are read.
	for i := 0; i < len(p.Funcs); i++ {
		s.readFunc(p.Funcs[i])
	}
	for i := len(BasicTypes); i < len(p.Types); i++ {
		p.Types[i].Parts(s.addType)
		for _, arg := range p.Types[i].Args {
			s.addType(arg)
		}
	}
}

type sealer struct {
	*Program
	funcs     map[*Func]bool
	types     map[*Type]bool
	externals map[*External]bool
}

func (s *sealer) addFunc(f *Func) {
	if !s.funcs[f] {
		s.funcs[f], f.ID = true, len(s.Funcs)
		s.Funcs = append(s.Funcs, f)
	}
}

func (s *sealer) addType(t *Type) {
	if t.Kind > StringKind && !s.types[t] {
		s.types[t], t.ID = true, len(s.Types)
		s.Types = append(s.Types, t)
	}
}

func (s *sealer) addExternal(x *External) {
	if s.externals[x] {
		return
	}
	s.externals[x], x.ID = true, len(s.Externals)
	s.Externals = append(s.Externals, x)
	for _, param := range x.Params {
		s.addType(param)
	}
	s.addType(x.Result)
}

func (s *sealer) readFunc(f *Func) {
	for _, v := range f.Vars {
		s.addType(v.Type)
	}
	s.addType(f.Result)
	f.Body.Walk(func(e Expr) {
		Calls(e, func(call *Call) { s.addFunc(call.Func) })
		switch e := e.(type) {
		case *Construct:
			s.addType(e.Type)
		case *Primitive:
			s.addType(e.Type)
			if family, ok := e.family(); ok && s.FamilyNamed(family.Name) < 0 {
				s.Families = append(s.Families, family)
			}
		case *Control:
			s.addType(e.Type)
		case *Request:
			s.addExternal(e.External)
		}
	})
	f.Weight = 1 + f.Body.longestPath()
}

// family returns the one that e names, if it is a well-formed VarTable.
func (e *Primitive) family() (Family, bool) {
	if e.Op != VarTable || len(e.Args) != 2 {
		return Family{}, false
	}
	name, literal := e.Args[0].(String)
	initial, global := e.Args[1].(*Global)
	return Family{string(name), initial}, literal && global
}

// longestPath counts the operations on the longest way through b. An array written out counts its elements too,
// since its type does not limit their number.
func (b *Block) longestPath() int64 {
	length := longestPath(b.Result)
	for _, let := range b.Lets {
		length += longestPath(let.Value)
	}
	return length
}

func longestPath(e Expr) int64 {
	switch e := e.(type) {
	case Atom, *Jump:
		return 0
	case *Construct:
		if e.Type.Kind == ArrayKind {
			return 1 + int64(len(e.Args))
		}
	case *Join:
		return e.Body.longestPath() + e.Target.longestPath()
	case *Try:
		return 1 + e.Body.longestPath() + max(e.Then.longestPath(), e.Handler.longestPath())
	}
	var longest int64
	Blocks(e, func(branch *Block) { longest = max(longest, branch.longestPath()) })
	return 1 + longest
}
