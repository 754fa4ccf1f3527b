package cost

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/check/lp"
	"github.com/tarry/tarry/internal/core"
)

// certify bounds a call of fn by the host, which pays for the result as it is handed over.
func (a *analysis) certify(fn *core.Func) (*core.Certificate, *refusal) {
	f := a.declare(fn)
	f.results = [stops][]slot{}
	g := a.newGroup(false, f)
	g.isEntry = true
	x := g.newExplorer(f, false)
	var outcomes []outcome
	if about := &a.funcs[fn.ID]; about.called && !about.inlined {
		t, result := x.callSummary(&call{callee: about.function, values: f.inputs}, nil, trail{width: 1})
		outcomes = append(outcomes, x.returning(t, result))
	} else {
		outcomes = x.body()
	}
	for i, o := range outcomes {
		if o.exit == returns {
			outcomes[i] = x.charge(o.trail, a.price(&a.tree, o.values[0]), nil).stopping()
		}
	}
	x.finish(outcomes)
	if g.summarise(); f.costs == nil {
		return nil, f.refusal
	}
	return a.certificate(f), nil
}

// certificate writes an entry's cost over quantities of its arguments.
func (a *analysis) certificate(f *function) *core.Certificate {
	w := certificateWriter{analysis: a, fn: f, certificate: new(core.Certificate)}
	tidy := polynomialOf(f.costs[0].linear).plus(f.costs[0].higher)
	if len(f.gaps) > 0 {
		tidy = w.withTidyGaps(tidy)
	}
	for _, v := range tidy.variables() {
		w.quantity(v)
	}
	c := w.certificate
	c.Terms = slices.Grow(c.Terms, len(tidy))
	for i := range tidy {
		factors := tidy[i].monomial.factors()
		term := core.Term{Coefficient: fitting(tidy[i].coefficient.Ceil()), Factors: project(factors, w.quantity)}
		slices.Sort(term.Factors)
		c.Terms = append(c.Terms, term)
		if r := a.rankOf(factors...); r >= openEnded {
			c.Verdict = core.OpenEnded
		} else if r >= byValue {
			c.Verdict = max(c.Verdict, core.ByValue)
		}
	}
	slices.SortFunc(c.Terms, func(a, b core.Term) int {
		return cmp.Or(len(b.Factors)-len(a.Factors), slices.Compare(a.Factors, b.Factors))
	})
	return c
}

type certificateWriter struct {
	*analysis
	fn          *function
	certificate *core.Certificate
	listed      []variable // for each of its quantities
	gaps        []gap      // tidied
}

func (w *certificateWriter) withTidyGaps(cost polynomial) (tidy polynomial) {
	for i := range cost {
		summand := polynomial{{coefficient: cost[i].coefficient}}
		for _, v := range cost[i].monomial.factors() {
			var fits bool
			if summand, fits = summand.times(w.tidied(v)); !fits {
				panic(overflow{})
			}
		}
		tidy = append(tidy, summand...)
	}
	return gather(tidy)
}

// tidied returns a polynomial that is at least a size, and in which a gap has no constant and no common factor.
func (w *certificateWriter) tidied(v variable) polynomial {
	i := slices.IndexFunc(w.fn.gaps, func(g gap) bool { return g.variable == v })
	if i < 0 {
		return polynomialOf(v.form())
	}
	e, factor := w.fn.gaps[i].form, int64(0)
	for _, t := range e.terms {
		factor = lp.GCD(factor, t.coefficient)
	}
	reduced := form{terms: project(e.terms, func(t term) term { return term{t.variable, t.coefficient / factor} })}
	if i = slices.IndexFunc(w.gaps, func(g gap) bool { return g.form.equal(reduced) }); i < 0 {
		i, w.gaps = len(w.gaps), append(w.gaps, w.newGap(reduced))
	}
	return polynomialOf(w.gaps[i].variable.form().times(factor).shifted(max(e.constant, 0)))
}

// quantity returns the index of a variable among the certificate's quantities.
func (w *certificateWriter) quantity(v variable) int {
	if i := slices.Index(w.listed, v); i >= 0 {
		return i
	}
	var q core.Quantity
	switch i := slices.IndexFunc(w.gaps, func(g gap) bool { return g.variable == v }); {
	case i >= 0:
		q.Kind = core.Gap
		for _, t := range w.gaps[i].form.terms {
			q.Sum = append(q.Sum, core.Term{Coefficient: t.coefficient, Factors: []int{w.quantity(t.variable)}})
		}
	case v == w.fn.waits:
		q = core.Quantity{Kind: core.WaitCount, Name: "waits"}
	case v == w.largestReply:
		q = core.Quantity{Kind: core.LargestReply, Name: "reply"}
	default:
		q = w.describe(w.fn, v)
	}
	w.listed, w.certificate.Quantities = append(w.listed, v), append(w.certificate.Quantities, q)
	return len(w.listed) - 1
}

// describe says what one of a function's parameters measures, in the user's names.
func (a *analysis) describe(f *function, param variable) core.Quantity {
	leaf, path := findLeaf(f.inputs, param)
	if leaf == nil {
		return core.Quantity{}
	}
	if param.signed() {
		return core.Quantity{Kind: core.Integer, Name: nameAt(f, path), Path: path}
	}
	_, k := holderOf(param, leaf)
	q := core.Quantity{Kind: core.Size, Name: a.sizeName(nameAt(f, path), leaf.typ, k), Path: path, Of: k}
	if k == core.IntType {
		q.Kind, q.Of = core.Magnitudes, nil
		q.Fields = project(a.countedIn(leaf.typ), func(f field) core.FieldOf {
			return core.FieldOf{Holder: f.holder, Tag: f.tag, Index: f.index}
		})
	}
	return q
}

// findLeaf returns the part of some fresh values that has a variable, and the way to it.
func findLeaf(values []*value, v variable) (leaf *value, path []int) {
	for i, part := range values {
		if part.number.lone() == v || slices.ContainsFunc(part.sizes, func(size form) bool { return size.lone() == v }) {
			return part, []int{i}
		}
		if v < part.born {
			if leaf, path = findLeaf(part.parts, v); leaf != nil {
				return leaf, slices.Insert(path, 0, i)
			}
		}
	}
	return nil, nil
}

// nameAt names a parameter, or a field of one. A record that a pattern takes apart goes by its fields alone.
func nameAt(f *function, path []int) string {
	param := f.source.Vars[path[0]]
	name, t := param.Name, param.Type
	if name == "" && (len(path) == 1 || !t.Record()) {
		name = "arg" + strconv.Itoa(path[0]+1)
	}
	for _, i := range path[1:] {
		name, t = name+field{t, 0, i}.suffix(), t.Fields[i].Type
	}
	return strings.TrimPrefix(name, ".")
}

// sizeName names one size of a value by the nearest way to what it counts: `rows` for its own, `rows[].cells` for a
// list within, `bytes(rows)` for its strings, and `sum(rows[].qty)` for its integers.
func (a *analysis) sizeName(name string, t *core.Type, k key) string {
	switch {
	case t == core.IntType:
		return "abs(" + name + ")"
	case k == core.StringType && t != k && (t.Role != core.OptionRole || t.Args[0] != k):
		return "bytes(" + name + ")"
	case k == core.IntType:
		return "sum(" + name + a.wayTo(t, k) + ")"
	case k == t:
		return name
	}
	return name + a.wayTo(t, k)
}

// wayTo names the fewest fields that lead from a type to a key that it holds.
func (a *analysis) wayTo(from *core.Type, k key) string {
	type way struct {
		to      *core.Type
		name    string
		counted bool
	}
	if name, known := a.ways[[2]*core.Type{from, k}]; known {
		return name
	}
	pass := a.newPass()
	for ways := []way{{to: from}}; ; ways = ways[1:] {
		w := ways[0]
		a.Spend(1)
		switch {
		case w.counted && k == core.IntType, w.to == k && k != core.IntType:
			a.ways[[2]*core.Type{from, k}] = w.name
			return w.name
		case a.types[w.to.ID].pass != pass:
			a.types[w.to.ID].pass = pass
			for _, f := range fieldsOf(w.to) {
				ways = append(ways, way{f.itemType(), w.name + f.suffix(), a.isCounted(f)})
			}
		}
	}
}

// suffix is how a field is named after what holds it.
func (f field) suffix() string {
	switch t := f.holder; {
	case t.Role == core.OptionRole:
		return ""
	case t.Role == core.ListRole || t.Kind >= core.ArrayKind:
		return "[]"
	case t.Kind == core.VariantKind:
		return "." + t.Cases[f.tag].Name
	}
	return "." + cmp.Or(f.holder.Fields[f.index].Name, strconv.Itoa(f.index+1))
}
