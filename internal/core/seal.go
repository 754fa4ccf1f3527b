package core

import "slices"

// Seal lists and numbers the functions, types, externals and families that p's entries and globals reach, and
// weighs each function. A pass that changes a program seals it again.
func (p *Program) Seal() {
	s := sealer{Program: p}
	p.Types = append(make([]*Type, 0, max(len(p.Types), 16)), BasicTypes[:]...)
	p.Funcs, p.Externals, p.Families = make([]*Func, 0, len(p.Globals)+len(p.Entries)+2), nil, nil
	s.addType(p.Exn)
	for i, g := range p.Globals {
		g.ID = i
		enlist(&p.Funcs, g.Init, &g.Init.ID)
	}
	for _, e := range p.Entries {
		enlist(&p.Funcs, e.Func, &e.Func.ID)
	}
	// Both lists grow as they are read.
	for i := 0; i < len(p.Funcs); i++ {
		s.function(p.Funcs[i])
	}
	for i := len(BasicTypes); i < len(p.Types); i++ {
		p.Types[i].Parts(s.addType)
		for _, arg := range p.Types[i].Args {
			s.addType(arg)
		}
	}
}

// enlist adds an item to a list and sets its ID, unless its ID shows that it is there already.
func enlist[T any](list *[]*T, item *T, id *int) (added bool) {
	if uint(*id) < uint(len(*list)) && (*list)[*id] == item {
		return false
	}
	*id, *list = len(*list), append(*list, item)
	return true
}

type sealer struct {
	*Program
	families map[string]bool

	// These are of the function being read.
	callees []*Func
	acts    bool
}

func (s *sealer) addType(t *Type) {
	if t.Kind > StringKind {
		enlist(&s.Types, t, &t.ID)
	}
}

func (s *sealer) addExternal(x *External) {
	if enlist(&s.Externals, x, &x.ID) {
		for _, param := range x.Params {
			s.addType(param)
		}
		s.addType(x.Result)
	}
}

// addFamily adds the one that a VarTable names, if it is well formed.
func (s *sealer) addFamily(e *Primitive) {
	if family, ok := e.family(); ok && !s.families[family.Name] {
		if s.families == nil {
			s.families = map[string]bool{}
		}
		s.families[family.Name], s.Families = true, append(s.Families, family)
	}
}

func (s *sealer) addCall(call *Call) {
	enlist(&s.Funcs, call.Func, &call.Func.ID)
	s.callees = append(s.callees, call.Func)
}

func (s *sealer) function(f *Func) {
	for _, v := range f.Vars {
		s.addType(v.Type)
	}
	s.addType(f.Result)
	s.callees, s.acts = s.callees[:0], false
	f.Body.Walk(s.expr)
	f.callees, f.acts = slices.Clip(append([]*Func(nil), s.callees...)), s.acts
	f.Weight = 1 + f.Body.longestPath()
}

func (s *sealer) expr(e Expr) {
	s.acts = s.acts || DoingsOf(e, func(*Func) Doings { return 0 }) != 0
	switch e := e.(type) {
	case *Construct:
		s.addType(e.Type)
	case *Primitive:
		s.addType(e.Type)
		s.addFamily(e)
	case *Call:
		s.addCall(e)
	case *Control:
		Calls(e, s.addCall)
		s.addType(e.Type)
	case *Request:
		s.addExternal(e.External)
	}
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
	case *Select, *Primitive, *Call, *Request, *Raise, *Control:
		return 1
	case *Construct:
		if e.Type.Kind == ArrayKind {
			return 1 + int64(len(e.Args))
		}
		return 1
	case *If, *Match:
		var longest int64
		Blocks(e, func(branch *Block) { longest = max(longest, branch.longestPath()) })
		return 1 + longest
	case *Join:
		return e.Body.longestPath() + e.Target.longestPath()
	case *Try:
		return 1 + e.Body.longestPath() + max(e.Then.longestPath(), e.Handler.longestPath())
	}
	return 0 // an atom or a jump
}
