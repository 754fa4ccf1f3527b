package core

import (
	"fmt"
	"slices"
	"strings"
)

// typeNames says how a printer writes each type. Fields and constructors keep their own names, which the boundary
// sees, and so those that several types share are told apart by annotations.
type typeNames struct {
	names      *namer
	texts      []string // by ID
	aliases    []string // what a type that is too long to repeat stands for, by ID
	declared   []bool   // by ID
	owners     map[string]int
	ambiguous  []bool   // by ID
	exceptions []string // by tag
}

// maxInlineType is the longest that a type may be without getting a name, which keeps nested tuples from doubling.
const maxInlineType = 60

// nominal reports whether t needs a declaration.
func nominal(t *Type) bool {
	switch t.Role {
	case ListRole, OptionRole, ResultRole, ExnRole, JSONRole, SpanRole, InstantRole, DecimalRole:
		return false
	}
	return t.Kind == VariantKind || t.Kind == OpaqueKind || t.Record()
}

// members calls visit with the names that t brings into scope.
func members(t *Type, visit func(string)) {
	if nominal(t) || t.Role == ExnRole {
		for _, f := range t.Fields {
			visit(f.Name)
		}
		for _, c := range t.Cases {
			visit(c.Name)
		}
	}
}

func (w *printer) declareTypes() {
	n := len(w.Types)
	w.typeNames = typeNames{
		names: newNamer(), texts: make([]string, n), aliases: make([]string, n), declared: make([]bool, n),
		owners: map[string]int{"None": 1, "Some": 1, "Ok": 1, "Error": 1}, ambiguous: make([]bool, n),
	}
	for _, t := range w.Types {
		members(t, func(name string) { w.owners[name]++ })
	}
	for _, t := range w.Types {
		if nominal(t) {
			members(t, func(name string) { w.ambiguous[t.ID] = w.ambiguous[t.ID] || w.owners[name] > 1 })
		} else if t.Role == OptionRole || t.Role == ResultRole {
			w.ambiguous[t.ID] = w.owners[t.Cases[0].Name] > 1 || w.owners[t.Cases[1].Name] > 1
		}
	}
	w.declare(w.Types...)
	w.declareExceptions()
}

// declare writes one recursive declaration of all that the roots need. A map's module has to come before that, and
// the type of its keys before the module.
func (w *printer) declare(roots ...*Type) {
	var needed []*Type
	seen := map[*Type]bool{}
	add := func(t *Type) {
		if !seen[t] && !w.declared[t.ID] && t.Role != ExnRole {
			seen[t], needed = true, append(needed, t)
		}
	}
	for _, t := range roots {
		add(t)
	}
	for i := 0; i < len(needed); i++ {
		needed[i].Parts(add)
	}
	for _, t := range needed {
		if module := moduleOf(t); t.Kind == MapKind && w.names.free(module) {
			w.names.taken[module] = true
			w.declare(t.Args[0])
			w.mapModule(t)
		}
	}
	keyword := "\ntype "
	for _, t := range needed {
		if name := w.typeText(t); !w.declared[t.ID] && (nominal(t) || w.aliases[t.ID] != "") {
			w.line(keyword, name, w.definition(t))
			keyword = "and "
		}
		w.declared[t.ID] = true
	}
}

func moduleOf(t *Type) string {
	if t.Role == SetRole {
		return fmt.Sprintf("Set%d", t.ID)
	}
	return fmt.Sprintf("Map%d", t.ID)
}

// mapModule declares the module of a map type. Core finds its own way about a map that is not Natural, and needs only
// that the entries stay where it put them. So there, every new key goes last.
func (w *printer) mapModule(t *Type) {
	functor, order := "Map", "compare = compare"
	if t.Role == SetRole {
		functor = "Set"
	}
	if !t.Natural {
		order = "compare (_ : t) (_ : t) = 1"
	}
	key := w.typeText(t.Args[0])
	w.paragraph("module ", moduleOf(t), " = ", functor, ".Make (struct type t = ", key, " let ", order, " end)")
}

func (w *printer) definition(t *Type) string {
	switch {
	case w.aliases[t.ID] != "":
		return " = " + w.aliases[t.ID]
	case t.Record():
		return " = " + w.recordText(t.Fields)
	case len(t.Cases) == 0:
		return fmt.Sprintf(" = Never_built_%d", t.ID)
	}
	var text strings.Builder
	text.WriteString(" =")
	for _, c := range t.Cases {
		text.WriteString("\n  | " + w.caseText(c))
	}
	return text.String()
}

func (w *printer) recordText(fields []Field) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		if texts[i] = f.Name + " : " + w.typeText(f.Type); f.Key != f.Name && f.Key != "" {
			texts[i] += " [@key " + quote(f.Key, '"') + "]"
		}
	}
	return "{ " + strings.Join(texts, "; ") + " }"
}

func (w *printer) productText(fields []Field) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		texts[i] = w.typeText(f.Type)
	}
	return strings.Join(texts, " * ")
}

func (w *printer) caseText(c Case) string {
	switch {
	case len(c.Fields) == 0:
		return c.Name
	case c.Fields[0].Name != "":
		return c.Name + " of " + w.recordText(c.Fields)
	}
	return c.Name + " of " + w.productText(c.Fields)
}

// declareExceptions gives each exception the name that it had, modules and all, since a program can see that. One
// that a later declaration could hide is used under a second name.
func (w *printer) declareExceptions() {
	for tag, c := range w.Exn.Cases {
		name, path := c.Name, strings.Split(c.Name, ".")
		original := "Stdlib." + name
		if tag > WasCancelledTag {
			original = name
			c.Name = path[len(path)-1]
			text := "exception " + w.caseText(c)
			for i, module := range slices.Backward(path[:len(path)-1]) {
				if i == 0 && !w.values.free(module) {
					text = "include " + module + " " + text
				}
				text = "module " + module + " = struct " + text + " end"
			}
			w.paragraph(text)
		}
		if len(path) > 1 || w.owners[name] > 1 {
			alias := fmt.Sprintf("%s_%d", c.Name, tag)
			for w.owners[alias] > 0 {
				alias += "'"
			}
			w.paragraph("exception ", alias, " = ", original)
			name = alias
		}
		w.exceptions = append(w.exceptions, name)
	}
}

// typeText returns t in a form that needs no parentheses around it.
func (w *printer) typeText(t *Type) string {
	if w.texts[t.ID] != "" {
		return w.texts[t.ID]
	}
	var text string
	switch {
	case t.Role == ClosureRole:
		text = w.names.fresh("closure")
	case nominal(t):
		text = w.names.fresh(lowerName(t.Name, "data"))
	default:
		if text = w.structure(t); len(text) > maxInlineType {
			w.aliases[t.ID], text = text, w.names.fresh(lowerName(t.Name, "tuple"))
		}
	}
	w.texts[t.ID] = text
	return text
}

func (w *printer) structure(t *Type) string {
	switch t.Role {
	case ListRole:
		return w.typeText(t.Args[0]) + " list"
	case OptionRole:
		return w.typeText(t.Args[0]) + " option"
	case ResultRole:
		return "(" + w.typeText(t.Args[0]) + ", " + w.typeText(t.Args[1]) + ") result"
	case ExnRole:
		return "exn"
	case JSONRole:
		return "Json.t"
	case DecimalRole:
		return "Decimal.t"
	case InstantRole:
		return "Time.t"
	case SpanRole:
		return "Time.span"
	case SetRole:
		return moduleOf(t) + ".t"
	}
	switch t.Kind {
	case TupleKind:
		return "(" + w.productText(t.Fields) + ")"
	case ArrayKind:
		return w.typeText(t.Args[0]) + " array"
	case MapKind:
		return w.typeText(t.Args[1]) + " " + moduleOf(t) + ".t"
	case VarKind, FiberKind:
		return w.typeText(t.Args[0]) + " " + t.Name
	}
	return t.Name
}

// settled annotates an expression with its type, if the names of that type's members do not settle it.
func (w *printer) settled(text string, t *Type) string {
	if w.ambiguous[t.ID] {
		return w.annotated(text, t)
	}
	return text
}

func (w *printer) annotated(text string, t *Type) string {
	return "(" + text + " : " + w.typeText(t) + ")"
}

// shape returns a tuple, a case or an array with the given parts, as an expression or as a pattern.
func (w *printer) shape(t *Type, tag int, parts []string) string {
	switch {
	case t.Kind == ArrayKind:
		return "[| " + strings.Join(parts, "; ") + " |]"
	case t.Role == DecimalRole:
		return decimalOf(parts)
	case t.Role == InstantRole:
		return "Time.of_unix_micros " + parts[0]
	case t.Role == SpanRole:
		return "Time.micros " + parts[0]
	case t.Kind == TupleKind:
		return grouped(t.Fields, parts)
	case t.Role == ListRole && tag == NilTag:
		return "[]"
	case t.Role == ListRole:
		return parts[0] + " :: " + parts[1]
	}
	c := t.Cases[tag]
	name := c.Name
	switch t.Role {
	case ExnRole:
		name = w.exceptions[tag]
	case JSONRole:
		name = "Json." + name
	}
	switch {
	case len(parts) == 0:
		return name
	case len(parts) == 1 && c.Fields[0].Name == "":
		return name + " " + parts[0]
	}
	return name + " " + grouped(c.Fields, parts)
}

func grouped(fields []Field, parts []string) string {
	if fields[0].Name == "" {
		return "(" + strings.Join(parts, ", ") + ")"
	}
	named := make([]string, len(parts))
	for i, part := range parts {
		named[i] = fields[i].Name + " = " + part
	}
	return "{ " + strings.Join(named, "; ") + " }"
}
