package logic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/graph"
)

// layoutOf returns the type whose constructors stand for those of t.
func (th *Theory) layoutOf(t *core.Type) *core.Type {
	switch {
	case th.layouts[t] != nil:
	case t.Kind == core.MapKind && t.Natural && irregular(t.Args[0]) == nil:
		th.layouts[t] = historyLayout(t)
	case t.Kind == core.ArrayKind:
		th.layouts[t] = th.arrayLayout(t)
	default:
		return t
	}
	return th.layouts[t]
}

func structured(layout *core.Type) bool {
	return layout.Kind == core.UnitKind || layout.Kind == core.TupleKind || layout.Kind == core.VariantKind
}

// maxCases bounds a variant, since case and ind have both an argument and a rule for each constructor.
const maxCases = 1000

// sortOf returns the sort of t, and declares it if it is new.
func (th *Theory) sortOf(t *core.Type) *Sort {
	if s := th.sorts[t]; s != nil {
		return s
	}
	parts := func(t *core.Type) (parts []*core.Type) {
		if layout := th.layoutOf(t); structured(layout) {
			layout.Parts(func(part *core.Type) {
				if th.sorts[part] == nil {
					parts = append(parts, part)
				}
			})
		}
		return parts
	}
	for _, types := range graph.Components([]*core.Type{t}, parts) {
		var family []*Sort
		for _, t := range types {
			if len(t.Cases) > maxCases {
				panic(Unsupported(fmt.Sprintf("the type `%s` has more than %d constructors", t, maxCases)))
			}
		}
		for _, t := range types {
			th.sorts[t] = &Sort{Type: t, layout: th.layoutOf(t), Data: structured(th.layoutOf(t)), name: th.Name(stem(t))}
			family = append(family, th.sorts[t])
		}
		if s := family[0]; s.Data {
			th.declareData(family)
		} else {
			th.declare("\nassume % : U0", s)
			s.Default = th.Apply(th.unknown("some_"+s.name, nil, s))
		}
	}
	return th.sorts[t]
}

func stem(t *core.Type) string {
	if t.Role == core.ClosureRole {
		return "closure"
	}
	return cmp.Or(t.Name, "tuple")
}

func (th *Theory) declareData(family []*Sort) {
	for _, s := range family {
		s.family = family
		count := len(s.layout.Cases)
		if s.layout.Kind != core.VariantKind {
			count = 1
		}
		for tag := range count {
			c := th.symbol(&Symbol{Kind: Constructor, Result: s, Tag: tag, name: th.Name(constructorStem(s.layout, tag))})
			for _, f := range s.layout.FieldsOf(tag) {
				c.Params = append(c.Params, th.sorts[f.Type])
				s.Recursive = s.Recursive || slices.Contains(family, th.sorts[f.Type])
			}
			s.Cases = append(s.Cases, c)
		}
	}
	th.declare("%", together(len(family), func(w *Writer) {
		w.Print("%", Each("\ncheck type :> %", family))
		for _, s := range family {
			for _, c := range s.Cases {
				w.Print("\ncheck % :> %%", s, Text(c.name), arguments(typed(th.slotsFor(0, c.Params))))
			}
		}
	}))
	for _, s := range family {
		th.declareEliminator(s, "case")
		if s.Recursive {
			th.declareEliminator(s, "ind")
		}
	}
	for _, s := range family {
		th.declareNested(s)
	}
	th.findDefaults(family)
}

// together makes one block of the rules for so many types or functions.
func together(count int, rules Proof) Proof {
	if count > 1 {
		return Build("\nmutual%\nend", rules)
	}
	return rules
}

func constructorStem(t *core.Type, tag int) string {
	switch {
	case t.Role == core.ListRole:
		return [...]string{"Nil", "Cons"}[tag]
	case t.Kind == core.VariantKind:
		return t.Cases[tag].Name
	}
	return "make_" + stem(t)
}

// fieldName suggests a name for a variable that holds a field.
func fieldName(c *Symbol, i int) string {
	field := c.Result.layout.FieldsOf(c.Tag)[i]
	switch t := field.Type; {
	case field.Name != "":
		return field.Name
	case t.Role == core.ListRole:
		return "xs"
	case t == core.IntType:
		return "n"
	case t.Name == "" || t.Kind == core.OpaqueKind:
		return "x"
	default:
		return strings.ToLower(t.Name[strings.LastIndex(t.Name, ".")+1:][:1])
	}
}

func (th *Theory) slotsFor(first int, sorts []*Sort) []*Term {
	slots := make([]*Term, len(sorts))
	for i, s := range sorts {
		slots[i] = th.SlotOf(first+i, s)
	}
	return slots
}

func typed(variables []*Term) []Proof {
	declarations := make([]Proof, len(variables))
	for i, v := range variables {
		declarations[i] = Build("% : %", v, v.Sort)
	}
	return declarations
}

// declareEliminator declares case, or else ind, which also gives a hypothesis for each field of the same sort.
func (th *Theory) declareEliminator(s *Sort, name Text) {
	var premises, betas, again []Piece
	for _, c := range s.Cases {
		method, built := Text(fmt.Sprint("m", c.Tag)), th.Apply(c, th.slotsFor(0, c.Params)...)
		binders, names, given := typed(built.Args), pieces(built.Args), pieces(built.Args)
		for i, field := range built.Args {
			if name == "ind" && field.Sort == s {
				h := Text(fmt.Sprint("h", i))
				binders, names = append(binders, Build("% : P[%]", h, field)), append(names, h)
				given = append(given, Proof(func(w *Writer) { w.Print("%.ind(v => P[v]%)", field, Each(", %", again)) }))
			}
		}
		premises = append(premises, Build("%% : P[%]", method, brackets(binders), built))
		betas = append(betas, Build("% ~> %%", built, method, brackets(given)))
		again = append(again, Binding(names, Build("%%", method, brackets(names))))
	}
	th.declare("elim %.%(P[v : %] : type%) <: P[self]%", s, name, s, Each(", %", premises), Each("\n  beta %", betas))
}

func pieces(terms []*Term) []Piece {
	result := make([]Piece, len(terms))
	for i, t := range terms {
		result[i] = t
	}
	return result
}

func brackets[T Piece](items []T) Proof {
	if len(items) == 0 {
		return Build("")
	}
	return Build("[%%]", items[0], Each(", %", items[1:]))
}

func (th *Theory) findDefaults(family []*Sort) {
	for found := true; found; {
		found = false
		for _, s := range family {
			for _, c := range s.Cases {
				fields := make([]*Term, len(c.Params))
				for i, field := range c.Params {
					fields[i] = field.Default
				}
				if s.Default == nil && !slices.Contains(fields, nil) {
					s.Default, found = th.Apply(c, fields...), true
				}
			}
		}
	}
}

// inhabitant refuses a sort that has no value, since assuming one would prove anything.
func inhabitant(s *Sort) *Term {
	if s.Default == nil {
		panic(Unsupported(fmt.Sprintf("it needs a value of the type `%s`, which has no finite one", s.Type)))
	}
	return s.Default
}

// unknown assumes a function about which nothing is known.
func (th *Theory) unknown(stem string, params []*Sort, result *Sort) *Symbol {
	if result.Data {
		inhabitant(result)
	}
	f := th.symbol(&Symbol{Kind: Unknown, Params: params, Result: result, name: th.Name(stem)})
	th.declare("assume % : %%", Text(f.name), Each("% -> ", params), result)
	return f
}
