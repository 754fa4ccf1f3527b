package core

import (
	"fmt"
	"slices"
)

// types checks every type, and finds out which are plain.
func (c *checker) types() {
	basic := len(BasicTypes)
	c.require(len(c.Types) > basic && slices.Equal(c.Types[:basic], BasicTypes[:]), "the program is not sealed")
	holders := make([][]*Type, len(c.Types))
	for id, t := range c.Types {
		c.where = fmt.Sprintf("type %d", id)
		c.require(t != nil && t.ID == id, "it is misnumbered")
		c.require(id < basic || StringKind < t.Kind && t.Kind <= OpaqueKind, "its kind is unknown or basic")
		for _, arg := range t.Args {
			c.require(c.hasType(arg), "an argument is not in the program")
		}
		t.Parts(func(part *Type) {
			c.require(c.hasType(part), "a part is not in the program")
			holders[part.ID] = append(holders[part.ID], t)
		})
	}
	heights := make([]int, len(c.Types))
	for _, t := range c.Types {
		c.where = fmt.Sprintf("type %d (%.80s)", t.ID, t.Name)
		c.require(suitsKind(t), "its shape does not suit its kind")
		c.require(c.suitsRole(t), "its shape does not suit its role")
		c.height(t, heights, 0)
	}
	c.findPlain(holders)
	c.where = ""
	c.require(c.hasType(c.Exn) && c.Exn.Role == ExnRole, "there is no type of exceptions")
	c.require(c.plain[c.Exn.ID], "an exception carries more than plain data")
}

// findPlain is Type.Plain for all types at once: it spreads the bad news from each part to its holders.
func (c *checker) findPlain(holders [][]*Type) {
	c.plain = make([]bool, len(c.Types))
	var queue []*Type
	for _, t := range c.Types {
		if c.plain[t.ID] = t.Role != ClosureRole && t.Kind < VarKind; !c.plain[t.ID] {
			queue = append(queue, t)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, holder := range holders[queue[0].ID] {
			if c.plain[holder.ID] {
				c.plain[holder.ID] = false
				queue = append(queue, holder)
			}
		}
	}
}

// height measures t as it is written, which must come to an end: only a declared type may refer to itself.
func (c *checker) height(t *Type, heights []int, depth int) int {
	const measuring = -1
	c.require(heights[t.ID] != measuring, "it is its own argument")
	if heights[t.ID] == 0 && depth <= MaxDepth {
		heights[t.ID] = measuring
		tallest := 0
		for _, arg := range t.Args {
			tallest = max(tallest, c.height(arg, heights, depth+1))
		}
		if !t.Record() {
			for _, f := range t.Fields {
				tallest = max(tallest, c.height(f.Type, heights, depth+1))
			}
		}
		heights[t.ID] = 1 + tallest
	}
	if depth+heights[t.ID] > MaxDepth {
		c.failf("it nests more than %d deep", MaxDepth)
	}
	return heights[t.ID]
}

func suitsKind(t *Type) bool {
	if (t.Kind == TupleKind) != (len(t.Fields) > 0) || t.Kind != VariantKind && len(t.Cases) > 0 {
		return false
	}
	switch t.Kind {
	case ArrayKind, VarKind, FiberKind:
		return len(t.Args) == 1 && !t.Natural
	case MapKind:
		return len(t.Args) == 2 && (!t.Natural || t.Args[0].Flat())
	}
	mixed := func(c Case) bool { return partlyNamed(c.Fields) }
	return !t.Natural && !partlyNamed(t.Fields) && !slices.ContainsFunc(t.Cases, mixed)
}

func partlyNamed(fields []Field) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return (f.Name == "") != (fields[0].Name == "") })
}

func (c *checker) suitsRole(t *Type) bool {
	switch t.Role {
	case NoRole:
		return true
	case ListRole:
		return len(t.Args) == 1 && hasCases(t, nil, []*Type{t.Args[0], t})
	case OptionRole:
		return len(t.Args) == 1 && hasCases(t, nil, t.Args)
	case ResultRole:
		return len(t.Args) == 2 && hasCases(t, t.Args[:1], t.Args[1:])
	case ExnRole:
		fixed := NewExn().Cases
		same := func(a, b Case) bool { return a.Name == b.Name && slices.Equal(a.Fields, b.Fields) }
		return t == c.Exn && len(t.Cases) >= len(fixed) && slices.EqualFunc(t.Cases[:len(fixed)], fixed, same)
	case ClosureRole:
		return t.Kind == VariantKind && len(t.Args) == 2
	case JSONRole:
		return isJSON(t)
	case SetRole:
		return t.Kind == MapKind && t.Args[1] == UnitType
	case SpanRole, InstantRole:
		return hasTypes(t.Fields, IntType)
	case DecimalRole:
		return hasTypes(t.Fields, IntType, IntType, IntType)
	}
	return false
}

func hasTypes(fields []Field, types ...*Type) bool {
	return slices.EqualFunc(fields, types, func(f Field, t *Type) bool { return f.Type == t })
}

func hasCases(t *Type, cases ...[]*Type) bool {
	return slices.EqualFunc(t.Cases, cases, func(c Case, types []*Type) bool { return hasTypes(c.Fields, types...) })
}

func isJSON(t *Type) bool {
	if len(t.Cases) != JSONObject+1 || len(t.Cases[JSONList].Fields) != 1 || len(t.Cases[JSONObject].Fields) != 1 {
		return false
	}
	items, members := t.Cases[JSONList].Fields[0].Type, t.Cases[JSONObject].Fields[0].Type
	isList := func(t *Type) bool { return t.Role == ListRole && len(t.Args) == 1 }
	return isList(items) && items.Args[0] == t && isList(members) && hasTypes(members.Args[0].Fields, StringType, t) &&
		hasCases(t, nil, []*Type{BoolType}, []*Type{IntType}, []*Type{FloatType}, []*Type{StringType},
			[]*Type{items}, []*Type{members})
}
