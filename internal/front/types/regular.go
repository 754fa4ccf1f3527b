package types

import (
	"slices"

	"github.com/tarry/tarry/internal/front/typed"
)

// parts returns the types that the definition of decl is made of, with those of its inline records.
func parts(decl *typed.Decl) []*typed.Type {
	var list []*typed.Type
	if decl.Alias != nil {
		list = append(list, decl.Alias)
	}
	for _, field := range decl.Fields {
		list = append(list, field.Type)
	}
	for _, k := range decl.Constructors {
		if k.Inline {
			list = append(list, parts(k.Args[0].Decl)...)
		} else {
			list = append(list, k.Args...)
		}
	}
	return list
}

// eachNode visits every node of a type that was read from the source, and so is a tree.
func (s *session) eachNode(t *typed.Type, visit func(*typed.Type)) {
	s.budget.Spend(1)
	visit(t)
	for _, arg := range t.Args {
		s.eachNode(arg, visit)
	}
}

// refuseCyclicAliases reports the aliases of a group that would expand for ever, and cuts their cycles.
func (c *checker) refuseCyclicAliases(group []*typed.Decl) {
	if !slices.ContainsFunc(group, func(decl *typed.Decl) bool { return decl.Alias != nil }) {
		return
	}
	const waiting, expanding, finished = 1, 2, 3
	state := map[*typed.Decl]int{}
	for _, decl := range group {
		if decl.Alias != nil {
			state[decl] = waiting
		}
	}
	var expand func(decl *typed.Decl)
	expand = func(decl *typed.Decl) {
		switch state[decl] {
		case waiting:
			c.enter()
			state[decl] = expanding
			var mentioned []*typed.Decl
			c.eachNode(decl.Alias, func(t *typed.Type) { mentioned = append(mentioned, t.Decl) })
			for _, other := range mentioned {
				expand(other)
			}
			state[decl] = finished
			c.leave()
		case expanding:
			c.fail(decl.Span, "cyclic-type", "The type `%s` is an alias that contains itself.", decl.Name).Hint =
				"A recursive type needs a constructor or a record, as in `type t = Node of t list`. " +
					"To mean an earlier type of the same name, write `type nonrec`."
			decl.Alias = c.basic.unknown
		}
	}
	for _, decl := range group {
		expand(decl)
	}
}

// refuseIrregular reports a group of types that has infinitely many instances, as 'a t = Nest of ('a * 'a) t has.
// That is so when a parameter is passed on inside a larger type, and from there finds its way back to itself.
func (c *checker) refuseIrregular(group []*typed.Decl) {
	if !slices.ContainsFunc(group, func(decl *typed.Decl) bool { return decl.Params != nil }) {
		return
	}
	type growth struct {
		decl     *typed.Decl
		mention  *typed.Type
		from, to *typed.Type
	}
	var growths []growth
	members, flows := map[*typed.Decl]bool{}, map[*typed.Type][]*typed.Type{}
	for _, decl := range group {
		members[decl] = true
	}
	for _, decl := range group {
		for _, part := range parts(decl) {
			c.eachNode(part, func(mention *typed.Type) {
				if !members[mention.Decl] {
					return
				}
				for i, arg := range mention.Args {
					c.eachNode(arg, func(v *typed.Type) {
						if to := mention.Decl.Params[i]; v.Shape == typed.Variable {
							flows[v] = append(flows[v], to)
							if v != arg {
								growths = append(growths, growth{decl, mention, v, to})
							}
						}
					})
				}
			})
		}
	}
	for _, g := range growths {
		reached := map[*typed.Type]bool{g.to: true}
		for queue := []*typed.Type{g.to}; len(queue) > 0; queue = queue[1:] {
			c.budget.Spend(1 + len(flows[queue[0]]))
			for _, next := range flows[queue[0]] {
				if !reached[next] {
					reached[next] = true
					queue = append(queue, next)
				}
			}
		}
		if reached[g.from] {
			c.fail(g.decl.Span, "irregular-type", "The type `%s` is not regular: through %s, it contains ever larger types.",
				g.decl.Name, quoted(g.mention)).Hint = "Where a recursive type mentions itself, pass its parameters on unchanged."
			return
		}
	}
}

// notPlain names something in t that is not plain data, or returns "" if there is nothing.
func (c *checker) notPlain(t *typed.Type, allowExceptions bool) string {
	seen := map[*typed.Decl]bool{}
	for pending := []*typed.Type{t}; len(pending) > 0; {
		c.budget.Spend(1)
		t, pending = pending[len(pending)-1], pending[:len(pending)-1]
		pending = append(pending, t.Args...)
		decl := t.Decl
		if t.Shape == typed.Arrow {
			return "a function, of type " + quoted(t)
		}
		if decl == nil || seen[decl] {
			continue
		}
		seen[decl] = true
		inside := parts(decl)
		switch {
		case decl.Builtin == "exn" && !allowExceptions:
			return "an exception"
		case decl.Builtin == "map" && decl.Members != nil:
			inside = parts(decl.Members.Types["key"])
		case decl.Builtin == "set" && decl.Members != nil:
			inside = parts(decl.Members.Types["elt"])
		case len(inside) == 0 && decl.Constructors == nil && t != c.basic.unknown &&
			!slices.Contains(plainBuiltins, decl.Builtin):
			return "a value of the abstract type `" + decl.Name + "`"
		}
		pending = append(pending, inside...)
	}
	return ""
}

// plainBuiltins are the types without a definition whose values are data.
var plainBuiltins = []string{"int", "float", "char", "string", "array", "exn", "map", "set"}
