package flatten

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// forLaws ends the name of a library function that proofs read in place of the one without it.
const forLaws = "_for_laws"

// maxInstances is the most other types at which one law is stated.
const maxInstances = 8

// instantiate states a generic law again wherever the functions that it mentions have been copied at other types.
func (r *lawRoots) instantiate(law *Law, v *typed.Var, own []*core.Type) {
	var scopes []*scope
	for _, s := range r.scopes {
		scopes = append(scopes, s)
	}
	slices.SortFunc(scopes, func(a, b *scope) int { return cmp.Compare(a.id, b.id) })

	stated := map[listKey]bool{r.keyOf(own): true}
	for _, use := range r.genericUses(v.Group) {
		r.budget.Spend(len(scopes) / 8)
		for _, s := range scopes {
			if &s.generic[0] != &use.Var.Group.Generic[0] || len(stated) > maxInstances {
				continue
			}
			args := slices.Clone(own)
			for i, t := range use.TypeArgs {
				r.solve(t, s.args[i], v.Group.Generic, args)
			}
			if !stated[r.keyOf(args)] && !slices.ContainsFunc(args, r.holdsFunctions) {
				stated[r.keyOf(args)] = true
				instance := &Law{Name: law.Name, Span: law.Span}
				law.Instances = append(law.Instances, instance)
				r.state(instance, v, args)
			}
		}
	}
}

// genericUses lists the uses of generic definitions in g.
func (r *lawRoots) genericUses(g *typed.Group) (uses []*typed.Use) {
	var visit func(typed.Expr)
	visit = func(e typed.Expr) {
		r.budget.Spend(1)
		if use, ok := e.(*typed.Use); ok && len(use.TypeArgs) > 0 && use.Var.Group != nil {
			uses = append(uses, use)
		}
		typed.EachChild(e, visit)
	}
	for _, b := range g.Bindings {
		visit(b.Value)
	}
	return uses
}

// solve guesses args for generic that make pattern stand for t. A wrong guess only states a law that is not needed.
func (r *lawRoots) solve(pattern *typed.Type, t *core.Type, generic []*typed.Type, args []*core.Type) {
	r.budget.Spend(1)
	pattern = pattern.Resolve()
	if i := slices.Index(generic, pattern); i >= 0 {
		args[i] = t
	}
	parts := t.Args
	if pattern.Shape == typed.Product {
		parts = nil
		t.Parts(func(part *core.Type) { parts = append(parts, part) })
	}
	if len(parts) == len(pattern.Args) {
		for i, arg := range pattern.Args {
			r.solve(arg, parts[i], generic, args)
		}
	}
}

// A Notation writes a call of one copy of a function as source: its arguments go between the pieces.
type Notation []string

func (r *lawRoots) describe(laws *Laws) {
	laws.Equalities, laws.Orders = map[*core.Func]*core.Type{}, map[*core.Func]*core.Type{}
	for d, fn := range r.derived {
		switch d.job {
		case equality:
			laws.Equalities[fn] = d.of
		case totalOrder:
			laws.Orders[fn] = d.of
		}
	}
	for _, c := range r.codes {
		if v := c.Var; v != nil {
			if r.names[c] = cmp.Or(v.Path, v.Name); v.Library {
				r.names[c] = strings.TrimSuffix(r.names[c], forLaws)
			}
		}
	}
	laws.Operations, laws.Aliases = map[string]string{}, r.source.Aliases
	for key, c := range r.builtins {
		if key.external != nil {
			r.names[c] = key.external.Path
			if op := key.external.External.Name; laws.Operations[op] == "" || r.names[c] < laws.Operations[op] {
				laws.Operations[op] = r.names[c]
			}
		}
	}
	laws.Notations = map[*core.Func]Notation{}
	for fn, c := range r.shapes {
		laws.Notations[fn] = strings.Split(r.spell(c), gap)
	}
}

// gap stands for a leaf while a closure is spelt. No source holds it outside a string or a comment.
const gap = "\x00"

func (r *lawRoots) spell(c *closure) string {
	parts := make([]string, len(c.parts))
	for i, part := range c.parts {
		if parts[i] = gap; part.fn != nil {
			if parts[i] = r.spell(part.fn); strings.Contains(parts[i], " ") && part.fn.given > 0 {
				parts[i] = "(" + parts[i] + ")"
			}
		}
	}
	captured := len(parts) - c.given
	head := r.names[c.code]
	switch {
	case head == "" && c.code.builtin != nil:
		head = "compare"
	case head == "" && !c.code.Library:
		text := strings.Join(strings.Fields(strings.ReplaceAll(c.code.Fun.Span.Text(), gap, " ")), " ")
		var bindings []string
		for i, v := range c.code.captured {
			bindings = append(bindings, v.Name+" = "+parts[i])
		}
		if head = "(" + text + ")"; captured > 0 {
			head = "(let " + strings.Join(bindings, " and ") + " in " + text + ")"
		}
		parts = parts[captured:]
	case head == "":
		head = c.code.Name
	case strings.ContainsAny(head[:1], "!$%&*+-/:<=>?@^|~"):
		head = "( " + head + " )"
	}
	return strings.Join(append([]string{head}, parts...), " ")
}
