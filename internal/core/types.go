package core

import "slices"

// Kind is how the values of a Type are built.
type Kind uint8

// The kinds. Their numbers are stored, so new ones go last.
const (
	UnitKind Kind = iota
	BoolKind
	CharKind
	IntKind
	FloatKind
	StringKind
	TupleKind   // Fields
	VariantKind // Cases
	ArrayKind   // of Args[0]
	MapKind     // from Args[0] to Args[1], in order of key; a set's values are unit
	VarKind     // a transactional variable that holds Args[0]
	FiberKind   // that returns Args[0]
	OpaqueKind  // a type that a law quantifies over
)

// Role marks the types that mean more than their structure says, to the boundary or to a checker.
type Role uint8

// The roles. Their numbers are stored, so new ones go last.
const (
	NoRole      Role = iota
	ListRole         // a variant: [] and then (::), of Args[0]
	OptionRole       // a variant: None and then Some, of Args[0]
	ResultRole       // a variant: Ok of Args[0] and then Error of Args[1]
	ExnRole          // the variant of the program's exceptions
	ClosureRole      // a variant of the functions from Args[0] to Args[1], each with what it captured
	JSONRole         // the variant Json.t
	SetRole          // a map to unit
	SpanRole         // a tuple of one int, in microseconds
	InstantRole      // a tuple of one int, in microseconds since 1970 in UTC
	DecimalRole      // a tuple of three ints: the halves of a coefficient of 128 bits, and its places
)

// A Type is monomorphic, and may be recursive through a tuple or a variant. Two types of one program are the same
// only if their pointers are.
type Type struct {
	ID   int // its index in Program.Types
	Kind Kind
	Role Role
	Name string  // in the source, without arguments: "list", "Catalog.item"; empty for a plain tuple or a closure
	Args []*Type // the arguments of Name, except where Kind or Role says otherwise

	Fields []Field
	Cases  []Case // in order of declaration; a case's index is its tag

	// Natural says that a map's keys are Flat and in the order of compare, which Go code knows too.
	// Go code builds any other map in whatever order its entries come, and the program sorts it on receipt.
	Natural bool
}

// A Field is one part of a tuple or of a case. Name and Key, its name in JSON, are empty unless it is a record's.
type Field struct {
	Name, Key string
	Type      *Type
}

// A Case is one constructor of a variant.
type Case struct {
	Name   string
	Fields []Field
}

// The types that every program shares. They are the first of Program.Types, each at the index of its Kind.
var (
	UnitType   = scalar(UnitKind, "unit")
	BoolType   = scalar(BoolKind, "bool")
	CharType   = scalar(CharKind, "char")
	IntType    = scalar(IntKind, "int")
	FloatType  = scalar(FloatKind, "float")
	StringType = scalar(StringKind, "string")

	BasicTypes = [...]*Type{UnitType, BoolType, CharType, IntType, FloatType, StringType}
)

func scalar(kind Kind, name string) *Type { return &Type{ID: int(kind), Kind: kind, Name: name} }

// The tags of the variants that have a role.
const (
	NilTag, ConsTag  = 0, 1
	NoneTag, SomeTag = 0, 1
	OkTag, ErrorTag  = 0, 1
)

// The tags of Json.t.
const (
	JSONNull = iota
	JSONBool
	JSONInt
	JSONFloat
	JSONString
	JSONList
	JSONObject
)

// The tags of the exceptions that machines and hosts raise. Every program's exn begins with these cases.
const (
	NotFoundTag        = iota // Not_found
	InvalidArgumentTag        // Invalid_argument of string
	DivisionByZeroTag         // Division_by_zero
	TaskFailedTag             // Task_failed of string * string
	TaskUnknownTag            // Task_unknown of string
	WasCancelledTag           // Was_cancelled
)

// NewExn returns a type of exceptions that holds the fixed cases alone.
func NewExn() *Type {
	text := Field{Type: StringType}
	return &Type{Kind: VariantKind, Role: ExnRole, Name: "exn", Cases: []Case{
		NotFoundTag:        {Name: "Not_found"},
		InvalidArgumentTag: {Name: "Invalid_argument", Fields: []Field{text}},
		DivisionByZeroTag:  {Name: "Division_by_zero"},
		TaskFailedTag:      {Name: "Task_failed", Fields: []Field{text, text}},
		TaskUnknownTag:     {Name: "Task_unknown", Fields: []Field{text}},
		WasCancelledTag:    {Name: "Was_cancelled"},
	}}
}

// Scalar reports whether a value of t is one word that points at nothing.
func (t *Type) Scalar() bool { return t.Kind < StringKind }

// maxFlatParts bounds the work of comparing two Flat values.
const maxFlatParts = 16

// Flat reports whether t is a scalar, a string, a variant whose cases have no fields, or a small tuple of such types.
func (t *Type) Flat() bool {
	parts := 0
	var flat func(t *Type) bool
	flat = func(t *Type) bool {
		if parts++; parts > maxFlatParts {
			return false
		}
		switch t.Kind {
		case TupleKind:
			return t.Role != DecimalRole && !slices.ContainsFunc(t.Fields, func(f Field) bool { return !flat(f.Type) })
		case VariantKind:
			return t.Role == NoRole && !slices.ContainsFunc(t.Cases, func(c Case) bool { return len(c.Fields) > 0 })
		}
		return t.Kind <= StringKind
	}
	return flat(t)
}

// IsCell reports whether t is a variable or a fiber: a value with an identity, whose content may change.
func (t *Type) IsCell() bool { return t.Kind == VarKind || t.Kind == FiberKind }

// Spreads reports whether one value of t stands for arguments of these types: it is the only one, or a tuple of them.
func (t *Type) Spreads(params []*Type) bool {
	if len(params) == 1 {
		return params[0] == t
	}
	return t.Kind == TupleKind && slices.EqualFunc(params, t.Fields, func(p *Type, f Field) bool { return p == f.Type })
}

// Record reports whether t is a tuple with named fields.
func (t *Type) Record() bool {
	return t.Kind == TupleKind && len(t.Fields) > 0 && t.Fields[0].Name != ""
}

// FieldsOf returns the fields of a variant's case, or those of a tuple, whose only tag is zero.
func (t *Type) FieldsOf(tag int) []Field {
	if t.Kind == VariantKind {
		return t.Cases[tag].Fields
	}
	return t.Fields
}

// Parts calls visit with each type that a value of t may hold directly.
func (t *Type) Parts(visit func(*Type)) {
	for _, f := range t.Fields {
		visit(f.Type)
	}
	for _, c := range t.Cases {
		for _, f := range c.Fields {
			visit(f.Type)
		}
	}
	if t.Kind >= ArrayKind {
		for _, arg := range t.Args {
			visit(arg)
		}
	}
}

// Find returns a type that satisfies wanted, among t and those that its values may hold at any depth, or else nil.
func (t *Type) Find(wanted func(*Type) bool) *Type {
	if wanted(t) {
		return t
	}
	if t.Kind <= StringKind {
		return nil
	}
	// Most types hold a few others, which are quicker to search than to hash.
	const few = 24
	queue, seen := append(make([]*Type, 0, few), t), map[*Type]bool(nil)
	for i := 0; i < len(queue); i++ {
		if wanted(queue[i]) {
			return queue[i]
		}
		queue[i].Parts(func(part *Type) {
			if seen[part] || slices.Contains(queue[:min(len(queue), few)], part) {
				return
			}
			if queue = append(queue, part); len(queue) > few {
				if seen == nil {
					seen = map[*Type]bool{}
				}
				seen[part] = true
			}
		})
	}
	return nil
}

// Plain reports whether t is data that may leave a run: it holds no function, variable or fiber.
func (t *Type) Plain() bool {
	return t.Find(func(part *Type) bool { return part.Role == ClosureRole || part.Kind >= VarKind }) == nil
}
