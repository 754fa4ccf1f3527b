package bridge

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
)

// A kind is a way in which Go holds the values of a core type.
type kind uint8

const (
	wordKind kind = iota // an int64 or a float64: the same bits on both sides
	boolKind
	scalarKind // any other number, a char, or an empty struct for unit
	enumKind   // a string, for a variant whose cases have no fields
	stringKind
	bytesKind    // a []byte, for a string
	structKind   // parts, in a struct or an array
	sequenceKind // a slice or an array of elem, for a list, an array or a set
	mapKind      // from key to elem
	pointerKind  // to elem, and never nil
	optionKind   // a pointer to its one part, or nil
	oneOfKind    // a struct with a field for each of cases
	durationKind
	timeKind
	decimalKind // a string or a json.Number
	anyKind     // an interface; if it is for an option, elem is the same interface for what is within
	objectKind  // parts, in a map[string]any
	jsonKind    // whatever marshals to the type's JSON
	linkedKind  // a list that code in place has built: parts are the item and the link, in a row of so many cells
	blankKind   // something that the program cannot read
)

// A node pairs a core type with a Go type.
type node struct {
	kind      kind
	ml        *core.Type
	goType    reflect.Type
	goKind    reflect.Kind
	parts     []part
	key, elem *node
	cases     []oneOfCase
	cells     uintptr

	matcher  *matcher // of what an interface turns out to hold
	holdings atomic.Pointer[[]*holding]
	expected atomic.Pointer[holding]
}

func (n *node) goMap() bool { return n.kind == mapKind || n.kind == objectKind }

// A part is a field of a tuple or of a case.
type part struct {
	*node
	offset uintptr
	name   string          // in a path; empty if the part is all of what holds it
	member *jsonmap.Member // finds it in a Go map
}

func (p *part) locate(err error) error {
	if p.name == "" {
		return err
	}
	return jsonmap.AtKey(err, p.name)
}

// A oneOfCase is a Go field that is set for one case of a variant: a pointer to its parts, or a bool if it has none.
type oneOfCase struct {
	offset  uintptr
	pointee reflect.Type
	parts   []part
}

type pairing struct {
	ml     *core.Type
	goType reflect.Type
}

type matcher struct {
	sync.Mutex        // once its plan is in use
	usage      *usage // nil if everything is read
	nodes      map[pairing]*node
	blankable  map[*core.Type]bool
	depth      int
	learnt     atomic.Int64 // how often one of its interfaces has come to expect another type
}

func newMatcher(u *usage) *matcher {
	return &matcher{usage: u, nodes: map[pairing]*node{}, blankable: map[*core.Type]bool{}}
}

func (m *matcher) plan(types []*core.Type, goType reflect.Type) (p plan, err error) {
	p.types, p.goType, p.matcher = types, goType, m
	switch {
	case len(types) == 1:
		p.parts = make([]part, 1)
		p.parts[0].node, err = m.match(types[0], goType)
	case shapeless(goType):
		p.whole = &node{kind: jsonKind, goType: goType}
	default:
		fields := make([]core.Field, len(types))
		for i, t := range types {
			fields[i].Type = t
		}
		p.parts, err = m.inOrder(fields, goType)
	}
	if err != nil {
		return plan{}, err
	}
	for i := range p.parts {
		if m.usage != nil && !m.usage.params[i] {
			m.leaveOut(&p.parts[i])
		}
	}
	return p, nil
}

func (m *matcher) match(t *core.Type, goType reflect.Type) (*node, error) {
	if n := m.nodes[pairing{t, goType}]; n != nil {
		return n, nil
	}
	if m.depth++; m.depth > jsonmap.MaxDepth {
		return nil, jsonmap.TooDeep()
	}
	defer func() { m.depth-- }()
	k, ok := kindOf(t, goType)
	if !ok {
		return nil, jsonmap.Errorf("the program has %s here, which needs %s in Go, not %s", t, wanted(t), goType)
	}
	n := &node{kind: k, ml: t, goType: goType, goKind: sizedKind(goType)}
	m.nodes[pairing{t, goType}] = n
	return n, m.matchParts(n)
}

func (m *matcher) matchParts(n *node) (err error) {
	switch t := n.ml; n.kind {
	case structKind, objectKind:
		if n.kind == objectKind {
			n.parts, err = m.members(t.Fields)
		} else {
			n.parts, err = m.fields(t.Fields, n.goType)
		}
		for i := range n.parts {
			if m.usage != nil && !m.usage.reads(t, i) {
				m.leaveOut(&n.parts[i])
			}
		}
	case sequenceKind:
		n.elem, err = m.match(t.Args[0], n.goType.Elem())
	case mapKind:
		if n.key, err = m.match(t.Args[0], n.goType.Key()); err == nil {
			n.elem, err = m.match(t.Args[1], n.goType.Elem())
		}
	case pointerKind:
		n.elem, err = m.match(t, n.goType.Elem())
	case optionKind:
		n.parts = make([]part, 1)
		n.parts[0].node, err = m.match(t.Args[0], n.goType.Elem())
	case oneOfKind:
		n.cases, err = m.oneOf(t, n.goType)
	case anyKind:
		if n.matcher = m; jsonmap.Bare(t) {
			n.elem, err = m.match(t.Args[0], n.goType)
		}
	}
	return err
}

// kindOf decides how goType holds a t, by the outermost layer of each.
func kindOf(t *core.Type, goType reflect.Type) (_ kind, ok bool) {
	goKind := goType.Kind()
	switch {
	case goType == rawType:
		return jsonKind, true
	case goKind == reflect.Pointer && t.Role == core.OptionRole:
		return optionKind, true
	case t.Role == core.JSONRole:
		return jsonKind, true
	case goKind == reflect.Pointer:
		return pointerKind, true
	case goKind == reflect.Interface && goType.NumMethod() == 0:
		return anyKind, true
	case goKind == reflect.Map && plainRecord(t) && goType.ConvertibleTo(objectType) && !marshals(goType):
		return objectKind, true
	}
	k, ok := nativeKind(t, goType)
	// Only a record says which of a struct's fields it means. Otherwise the struct's own marshalling knows better.
	if !ok || (k == structKind || k == oneOfKind) && !t.Record() {
		if marshals(goType) || (t.Kind == core.TupleKind || t.Kind == core.VariantKind) && shapeless(goType) {
			return jsonKind, true
		}
	}
	return k, ok
}

func nativeKind(t *core.Type, goType reflect.Type) (_ kind, ok bool) {
	goKind := sizedKind(goType)
	indexed := goKind == reflect.Slice || goKind == reflect.Array
	switch {
	case t.Kind == core.UnitKind:
		return scalarKind, goKind == reflect.Struct && goType.NumField() == 0
	case t.Kind == core.BoolKind:
		return boolKind, goKind == reflect.Bool
	case t.Kind == core.CharKind:
		return scalarKind, goKind == reflect.Uint8 || goKind == reflect.Int32
	case t.Kind == core.IntKind && goKind == reflect.Int64, t.Kind == core.FloatKind && goKind == reflect.Float64:
		return wordKind, true
	case t.Kind == core.IntKind:
		return scalarKind, reflect.Int <= goKind && goKind <= reflect.Uint64
	case t.Kind == core.FloatKind:
		return scalarKind, goKind == reflect.Float32
	case t.Kind == core.StringKind && goKind == reflect.Slice:
		return bytesKind, goType.Elem().Kind() == reflect.Uint8 && !marshals(goType)
	case t.Kind == core.StringKind:
		return stringKind, goKind == reflect.String
	case t.Role == core.SpanRole:
		return durationKind, goType == reflect.TypeFor[time.Duration]()
	case t.Role == core.InstantRole:
		return timeKind, goType == reflect.TypeFor[time.Time]()
	case t.Role == core.DecimalRole:
		return decimalKind, goKind == reflect.String && !marshals(goType)
	case t.Role == core.ListRole, t.Kind == core.ArrayKind, t.Role == core.SetRole && indexed:
		return sequenceKind, indexed
	case t.Kind == core.MapKind:
		return mapKind, goKind == reflect.Map
	case t.Kind == core.TupleKind:
		return structKind, goKind == reflect.Struct || goKind == reflect.Array && !t.Record()
	case t.Role == core.OptionRole:
		return optionKind, false
	case goKind == reflect.String:
		return enumKind, enumeration(t)
	}
	return oneOfKind, goKind == reflect.Struct && t.Kind == core.VariantKind
}

func enumeration(t *core.Type) bool {
	return t.Kind == core.VariantKind && !slices.ContainsFunc(t.Cases, func(c core.Case) bool { return len(c.Fields) > 0 })
}

// wanted describes the Go types that can hold a t.
func wanted(t *core.Type) string {
	switch {
	case t.Kind <= core.StringKind:
		return [...]string{"struct{}", "a bool", "a byte or a rune", "an integer", "a float", "a string or []byte"}[t.Kind]
	case t.Role == core.SpanRole:
		return "a time.Duration"
	case t.Role == core.InstantRole:
		return "a time.Time"
	case t.Role == core.DecimalRole:
		return "a string, a json.Number or an encoding.TextMarshaler"
	case t.Role == core.OptionRole:
		return "a pointer"
	case t.Role == core.SetRole:
		return "a slice, or a map to struct{}"
	case t.Role == core.ListRole || t.Kind == core.ArrayKind:
		return "a slice"
	case t.Kind == core.MapKind:
		return "a map"
	case t.Kind == core.TupleKind:
		return "a struct"
	case enumeration(t):
		return "a string"
	}
	return "a struct with a field for each case"
}

// members matches the fields of a record with what a map[string]any may have.
func (m *matcher) members(fields []core.Field) (parts []part, err error) {
	parts = make([]part, len(fields))
	for i, f := range fields {
		parts[i] = part{name: f.Key, member: jsonmap.NewMember(fields, i)}
		if parts[i].node, err = m.match(f.Type, anyType); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// fields matches those of a tuple or a case: by name if they have names, and otherwise in order.
func (m *matcher) fields(fields []core.Field, goType reflect.Type) ([]part, error) {
	if fields[0].Name == "" {
		return m.inOrder(fields, goType)
	}
	if goType.Kind() != reflect.Struct {
		return nil, jsonmap.Errorf("the program has a record here, which needs a struct in Go, not %s", goType)
	}
	visible := visibleFields(goType)
	parts := make([]part, len(fields))
	for i, f := range fields {
		goField, err := visible.find(f.Key)
		if err == nil {
			parts[i] = part{offset: goField.offset, name: f.Name}
			parts[i].node, err = m.matchField(f.Type, goType, goField)
		}
		if err != nil {
			return nil, jsonmap.AtKey(err, f.Name)
		}
	}
	return parts, nil
}

func (m *matcher) inOrder(fields []core.Field, goType reflect.Type) ([]part, error) {
	var places []goField
	switch {
	case goType.Kind() == reflect.Struct:
		places = visibleFields(goType).fields
	case goType.Kind() == reflect.Array && goType.Len() == len(fields):
		for i := range fields {
			element := goType.Elem()
			places = append(places, goField{name: fmt.Sprint(i), goType: element, offset: uintptr(i) * element.Size()})
		}
	}
	if len(places) != len(fields) || goType.Kind() != reflect.Struct && goType.Kind() != reflect.Array {
		return nil, jsonmap.Errorf(
			"the program has %d values here, which need a struct of %[1]d exported fields in Go, not %s",
			len(fields), goType)
	}
	parts := make([]part, len(fields))
	for i, place := range places {
		n, err := m.matchField(fields[i].Type, goType, place)
		if err != nil {
			return nil, jsonmap.AtKey(err, place.name)
		}
		parts[i] = part{node: n, offset: place.offset, name: place.name}
	}
	return parts, nil
}

// matchField is match, with an error that names the Go field unless it names one further in.
func (m *matcher) matchField(t *core.Type, owner reflect.Type, f goField) (*node, error) {
	n, err := m.match(t, f.goType)
	if e, ok := errors.AsType[*jsonmap.Error](err); ok && e.Path == "" {
		e.Message += fmt.Sprintf(" (the field %s of %s)", f.name, owner)
	}
	return n, err
}

func (m *matcher) oneOf(t *core.Type, goType reflect.Type) ([]oneOfCase, error) {
	visible := visibleFields(goType)
	cases := make([]oneOfCase, len(t.Cases))
	for tag, c := range t.Cases {
		f, err := visible.find(c.Name)
		if err == nil {
			cases[tag], err = m.oneOfCase(c, f)
		}
		if err != nil {
			return nil, jsonmap.AtKey(err, c.Name)
		}
	}
	return cases, nil
}

func (m *matcher) oneOfCase(c core.Case, f goField) (result oneOfCase, err error) {
	result.offset = f.offset
	switch {
	case len(c.Fields) == 0 && f.goType.Kind() == reflect.Bool:
	case len(c.Fields) == 0:
		err = jsonmap.Errorf("a case with no argument needs a bool in Go, but the field %s is %s", f.name, f.goType)
	case f.goType.Kind() != reflect.Pointer:
		err = jsonmap.Errorf("a case with an argument needs a pointer in Go, but the field %s is %s", f.name, f.goType)
	case len(c.Fields) == 1 && c.Fields[0].Name == "":
		result.pointee, result.parts = f.goType.Elem(), make([]part, 1)
		result.parts[0].node, err = m.match(c.Fields[0].Type, result.pointee)
	default:
		result.pointee = f.goType.Elem()
		result.parts, err = m.fields(c.Fields, result.pointee)
	}
	return result, err
}

// leaveOut makes p blank, if its type has a value that is quick to build.
func (m *matcher) leaveOut(p *part) {
	if m.hasBlank(p.ml) {
		p.node = &node{kind: blankKind, ml: p.ml}
	}
}

func (m *matcher) hasBlank(t *core.Type) bool {
	switch t.Kind {
	case core.VariantKind:
		return blankTag(t) >= 0
	case core.TupleKind:
		if _, known := m.blankable[t]; !known {
			m.blankable[t] = false // a tuple that holds itself has no value at all
			m.blankable[t] = !slices.ContainsFunc(t.Fields, func(f core.Field) bool { return !m.hasBlank(f.Type) })
		}
		return m.blankable[t]
	}
	return true
}

// blankTag returns the first case of t that has no fields, or -1.
func blankTag(t *core.Type) int {
	for tag := range t.Cases {
		if len(t.Cases[tag].Fields) == 0 {
			return tag
		}
	}
	return -1
}
