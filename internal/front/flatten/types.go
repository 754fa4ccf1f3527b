package flatten

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// A scope says what the generic variables of a definition stand for in one copy of it, and leads to the scope of the
// generic definition around that. Equal scopes are one pointer.
type scope struct {
	id      int
	parent  *scope
	generic []*typed.Type
	args    []*core.Type
}

// outward returns the scope, among s and its parents, that settles the variables of g. If g is nil, that is the root.
func (s *scope) outward(g *typed.Group) *scope {
	for s.parent != nil && (g == nil || &s.generic[0] != &g.Generic[0]) {
		s = s.parent
	}
	return s
}

type typeTable struct {
	root       *scope
	guessing   *scope // like root, but keeps what is worked out before open is complete apart from the rest
	prefixes   table[listKey, listKey]
	open       table[*typed.Type, *core.Type] // what the unconstrained variables of entries stand for
	exceptions table[*typed.Constructor, int]
	declOf     table[*core.Type, *typed.Decl] // of the library's own types
	traits     []traits                       // by ID
}

type scopeKey struct {
	parent  *scope
	generic **typed.Type
	args    listKey
}

type scopedType struct {
	t *typed.Type
	s *scope
}

type typeKey struct {
	decl *typed.Decl
	args listKey
}

// These stand in a typeKey for the forms of type that have no declaration, or do without it.
var arrowDecl, tupleDecl, listDecl typed.Decl

func newTypeTable() typeTable {
	root := &scope{}
	return typeTable{root: root, guessing: &scope{parent: root, generic: []*typed.Type{nil}}}
}

// A listKey names a list of types. Its low half is the last type, and its high half those before: one type, or a
// serial number that stands for several. Until the program is sealed, a type's ID is its serial number.
type listKey uint64

func (f *flattener) keyOf(types []*core.Type) (key listKey) {
	for i, t := range types {
		if i >= 2 {
			if f.prefixes[key] == 0 {
				f.prefixes.set(key, listKey(f.nextSerial()+1))
			}
			key = f.prefixes[key]
		}
		key = key<<32 | listKey(t.ID+1)
	}
	return key
}

func (f *flattener) extend(parent *scope, generic []*typed.Type, args []*core.Type) *scope {
	if len(generic) == 0 {
		return parent
	}
	key := scopeKey{parent, &generic[0], f.keyOf(args)}
	s := f.scopes[key]
	if s == nil {
		s = f.kept.scopes.New(scope{id: f.nextSerial(), parent: parent, generic: generic, args: f.kept.typeLists.List(args...)})
		f.scopes[key] = s
	}
	return s
}

// mono returns the core type that t stands for in s.
func (f *flattener) mono(t *typed.Type, s *scope) *core.Type {
	f.budget.Spend(1)
	t = t.Resolve()
	if t.Shape == typed.Variable {
		return f.variable(t, s)
	}
	if len(t.Args) == 0 {
		return f.named(t.Decl, nil)
	}
	// A type is a graph, and may be exponentially larger as a tree.
	large := len(t.Args) > 2 || len(t.Args[0].Resolve().Args) > 0 || len(t.Args[len(t.Args)-1].Resolve().Args) > 0
	if large {
		if known := f.known[scopedType{t, s}]; known != nil {
			return known
		}
	}
	f.descend()
	args := f.monos(t.Args, s)
	f.depth--
	var result *core.Type
	switch t.Shape {
	case typed.Arrow:
		result = f.function(args[0], args[1])
	case typed.Product:
		result = f.tuple(args...)
	default:
		result = f.named(t.Decl, args)
	}
	if large {
		f.known[scopedType{t, s}] = result
	}
	return result
}

func (f *flattener) monos(types []*typed.Type, s *scope) []*core.Type {
	result := f.temp.typeLists.Make(len(types))
	for i, t := range types {
		result[i] = f.mono(t, s)
	}
	return result
}

func (f *flattener) variable(v *typed.Type, s *scope) *core.Type {
	for ; s != nil; s = s.parent {
		f.budget.Spend(len(s.generic) / 8)
		if i := slices.Index(s.generic, v); i >= 0 {
			return s.args[i]
		}
	}
	if t := f.open[v]; t != nil {
		return t
	}
	return core.UnitType // no value of it is ever looked at
}

// intern returns the type of that key. If it is new, fill completes it, and may meet it again on the way.
func (f *flattener) intern(key typeKey, fill func(*core.Type)) *core.Type {
	t := f.types[key]
	if t == nil {
		f.budget.Spend(16)
		t = &core.Type{ID: f.nextSerial()}
		f.types[key] = t
		f.descend()
		fill(t)
		f.depth--
	}
	return t
}

func (f *flattener) function(param, result *core.Type) *core.Type {
	return f.intern(typeKey{&arrowDecl, f.keyOf([]*core.Type{param, result})}, func(t *core.Type) {
		t.Kind, t.Role, t.Args = core.VariantKind, core.ClosureRole, []*core.Type{param, result}
	})
}

func (f *flattener) tuple(items ...*core.Type) *core.Type {
	return f.intern(typeKey{&tupleDecl, f.keyOf(items)}, func(t *core.Type) {
		t.Kind, t.Fields = core.TupleKind, unnamed(items)
	})
}

// list does without the declaration of lists, for the sake of code that is derived and not written.
func (f *flattener) list(item *core.Type) *core.Type {
	return f.intern(typeKey{&listDecl, f.keyOf([]*core.Type{item})}, func(t *core.Type) {
		t.Kind, t.Role, t.Name, t.Args = core.VariantKind, core.ListRole, "list", []*core.Type{item}
		t.Cases = []core.Case{{Name: "[]"}, {Name: "::", Fields: unnamed([]*core.Type{item, t})}}
	})
}

func unnamed(types []*core.Type) []core.Field {
	if len(types) == 0 {
		return nil
	}
	fields := make([]core.Field, len(types))
	for i, t := range types {
		fields[i].Type = t
	}
	return fields
}

var roles = map[string]core.Role{
	"option": core.OptionRole, "result": core.ResultRole, "json": core.JSONRole, "span": core.SpanRole,
	"instant": core.InstantRole, "decimal": core.DecimalRole,
}

func (f *flattener) named(decl *typed.Decl, args []*core.Type) *core.Type {
	switch {
	case decl.Basic != nil:
		return decl.Basic
	case decl.Builtin == "exn":
		return f.program.Exn
	case decl.Builtin == "list":
		return f.list(args[0])
	case decl.Alias != nil:
		f.descend()
		t := f.mono(decl.Alias, f.extend(f.root, decl.Params, args))
		f.depth--
		return t
	}
	return f.intern(typeKey{decl, f.keyOf(args)}, func(t *core.Type) {
		t.Name, t.Args, t.Role = decl.Name, slices.Clone(args), roles[decl.Builtin]
		if decl.Members != nil {
			f.declOf.set(t, decl)
		}
		switch {
		case decl.Builtin == "array":
			t.Kind = core.ArrayKind
		case decl.Builtin == "var" || decl.Builtin == "table":
			t.Kind = core.VarKind
		case decl.Builtin == "fiber":
			t.Kind = core.FiberKind
		case decl.Builtin == "map":
			f.fillMap(t, decl, "key", args[0])
		case decl.Builtin == "set":
			t.Role = core.SetRole
			f.fillMap(t, decl, "elt", core.UnitType)
		case len(decl.Fields) > 0:
			t.Kind, t.Fields = core.TupleKind, f.fields(decl, f.extend(f.root, decl.Params, args))
		default:
			t.Kind, t.Cases = core.VariantKind, slices.Grow(t.Cases, len(decl.Constructors))
			for _, c := range decl.Constructors {
				t.Cases = append(t.Cases, f.variantCase(c, args))
			}
		}
	})
}

func (f *flattener) fields(record *typed.Decl, s *scope) []core.Field {
	fields := make([]core.Field, len(record.Fields))
	for i, field := range record.Fields {
		fields[i] = core.Field{Name: field.Name, Key: field.Key, Type: f.mono(field.Type, s)}
	}
	return fields
}

// variantCase gives an inline record's fields to the case itself, so that its value is one node.
func (f *flattener) variantCase(c *typed.Constructor, args []*core.Type) core.Case {
	if c.Inline {
		record := c.Args[0].Resolve().Decl
		return core.Case{Name: c.Name, Fields: f.fields(record, f.extend(f.root, record.Params, args))}
	}
	return core.Case{Name: c.Name, Fields: unnamed(f.monos(c.Args, f.extend(f.root, c.Owner.Params, args)))}
}

// inlineRecord returns the type by which a program may name the fields of c, a case of variant, all together.
func (f *flattener) inlineRecord(c *typed.Constructor, variant *core.Type) *core.Type {
	return f.named(c.Args[0].Resolve().Decl, variant.Args)
}

func (f *flattener) fillMap(t *core.Type, decl *typed.Decl, keyName string, value *core.Type) {
	t.Kind = core.MapKind
	key := f.named(decl.Members.Types[keyName], nil)
	t.Args = []*core.Type{key, value}
	t.Natural = key.Flat() && isCompare(decl.Members.Values["compare_keys"])
}

// isCompare reports whether v is the polymorphic compare under another name.
func isCompare(v *typed.Var) bool {
	for v.External == nil {
		var value typed.Expr
		if v.Group != nil && !v.Group.Recursive && typed.NameOf(v.Binding.Pattern) == v {
			value = v.Binding.Value
		}
		if fun, ok := value.(*typed.Fun); ok {
			value = etaReduce(fun)
		}
		use, ok := value.(*typed.Use)
		if !ok {
			return false
		}
		v = use.Var
	}
	return v.External.Name == "%cmp"
}

// etaReduce returns g if fun is fun a b -> g a b, or else nil.
func etaReduce(fun *typed.Fun) typed.Expr {
	call, ok := fun.Body.(*typed.Apply)
	if ok && slices.EqualFunc(call.Args, fun.Params, func(arg typed.Expr, param *typed.Var) bool {
		use, ok := arg.(*typed.Use)
		return ok && use.Var == param
	}) {
		return call.Func
	}
	return nil
}

// tag returns a constructor's tag. An exception joins the program's exn when it is first mentioned.
func (f *flattener) tag(c *typed.Constructor) int {
	if c.Owner.Builtin != "exn" {
		return c.Index
	}
	tag, known := f.exceptions[c]
	if known {
		return tag
	}
	exn := f.program.Exn
	tag = slices.IndexFunc(exn.Cases[:core.WasCancelledTag+1], func(fixed core.Case) bool {
		return c.Library && fixed.Name == c.Name
	})
	if tag < 0 {
		tag = len(exn.Cases)
		exn.Cases = append(exn.Cases, f.variantCase(c, nil))
	}
	f.exceptions.set(c, tag)
	return tag
}
