package cost

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
)

// A refusal is why a function has no bound. Its Span is nowhere while it has been seen only in the library.
type refusal struct {
	Code, Message, Hint string
	Span                diag.Span
	Notes               []diag.Note
	unknown             field // where the integer was read of which nothing is known, if that is the trouble
}

// The codes of refusals.
const (
	uncountedCalls = "cost-uncounted-calls"
	growingValue   = "cost-growing-value"
	unknownCount   = "cost-unknown-count"
	wrongSign      = "cost-wrong-sign"
	tooComplicated = "cost-too-complex"
)

// mayBeAWalk reports whether there is a refusal, and the room of a set might lift it.
func (r *refusal) mayBeAWalk() bool {
	return r != nil && (r.Code == uncountedCalls || r.Code == tooComplicated)
}

// An origin is where a variable came from: the result of a call, or a field. Its name is that of its first local.
type origin struct {
	callee *function
	result variable
	place  *core.Place
	field  field
	name   string
}

// The rewrites that make a refused program pass.
const (
	hintDescend = "Make an argument smaller on every call: match the head off a list and recurse on what is left of " +
		"its tail, or count towards a limit that is tested with `<` or `<=`."
	hintFuel = "To repeat until nothing changes, also count down from a length or a literal and stop at 0. To walk a " +
		"graph, test for a node's name in a set before you add it there, and pass that one set through the whole walk."
	hintOverlap = "Give each call its own part of the input: split it with `List.partition`, " +
		"or with a match. To sort, use `List.sort`. Calls that repeat are memoised " +
		"if the function is pure and catches nothing, and each argument is an integer or a part of the input."
	hintGrowth = "Build on the old value once in each round. To look a value up and store it back, use `Map`, or " +
		"`List.assoc` with `List.remove_assoc`; for a history, keep the edits and not every version."
	hintClamp    = "Clamp it with a literal or a length, as in `min n 1000`, or fail if it is larger than that."
	hintSign     = "Test the sign before the call. If the recursion stops at `=`, stop it with `<=` or `>=` instead."
	hintSimplify = "Split it into smaller functions, with fewer nested loops or fewer branches around its recursive calls."
)

func spanOf(place *core.Place) diag.Span {
	if place == nil {
		return diag.Span{}
	}
	return place.Span
}

// unfinished says why the latest work under guard did not finish.
func (a *analysis) unfinished(fn *core.Func) *refusal {
	if a.abandoned != nil {
		return a.abandoned
	}
	reason := &refusal{Code: tooComplicated, Span: fn.Span, Hint: hintSimplify}
	if reason.Message = "The checker's work budget ran out in " + nameOf(fn) + "."; a.overflowed {
		reason.Message, reason.Hint = "The cost of "+nameOf(fn)+" has a coefficient that does not fit in 64 bits.", hintGrowth
	}
	return reason
}

func nameOf(fn *core.Func) string {
	if fn == nil || fn.Name == "" {
		return "a function"
	}
	return "`" + fn.Name + "`"
}

// refuse says that an entry has no bound, for a reason found in it or in a callee.
func refuse(entry *core.Entry, reason *refusal) *diag.Diagnostic {
	d := diag.Diagnostic{
		Code: reason.Code, Span: reason.Span, Notes: reason.Notes, Hint: reason.Hint,
		Message: "No bound was found on the steps of `" + entry.Name + "`. " + reason.Message,
	}
	if d.Span.File == nil {
		d.Span = entry.Func.Span
	}
	return &d
}

// seenFrom returns a reason that points into the user's source: at a place, if it was found in the library.
func seenFrom(reason *refusal, place *core.Place) *refusal {
	d := *reason
	if d.Span.File == nil {
		d.Span = spanOf(place)
	}
	return &d
}

func withNote(reason *refusal, place *core.Place, text string) *refusal {
	d := seenFrom(reason, place)
	if place != nil && place.Span != d.Span && len(d.Notes) == 0 {
		d.Notes = []diag.Note{{Span: place.Span, Text: text}}
	}
	return d
}

// explain says why the group has no summary.
func (g *group) explain() *refusal {
	if at := g.blocked; at != nil {
		return seenFrom(at.event.(*call).callee.refusal, at.place)
	}
	if len(g.unproven) > 0 {
		return g.explainRequirement(g.unproven[0])
	}
	counted := !g.recursive || g.countable()
	for _, r := range g.routes {
		walked := []form{r.cost}
		for _, p := range r.passed {
			if p.atom.product == nil && !g.has(p.atom.call.callee) {
				walked = append(walked, p.form)
			}
		}
		if reason := g.explainUnbounded(r, counted, walked...); reason != nil {
			return withNote(reason, lastPlace(r), "its size decides the work done here")
		}
	}
	if !counted {
		return g.explainCalls()
	}
	if reason := g.explainGrowth(); reason != nil {
		return reason
	}
	return &refusal{
		Code: tooComplicated, Span: spanOfFunc(g.members[0]), Hint: hintSimplify,
		Message: fmt.Sprintf("The cost of %s is no polynomial of degree %d or less that the checker can find.",
			nameOf(g.members[0].source), maxDegree),
	}
}

func spanOfFunc(f *function) diag.Span {
	if f.source == nil {
		return diag.Span{}
	}
	return f.source.Span
}

func isUsers(f *function) bool { return spanOfFunc(f).File != nil && f.source.Name != "" }

func lastPlace(r *route) *core.Place {
	for _, s := range slices.Backward(r.steps) {
		if s.place != nil {
			return s.place
		}
	}
	return nil
}

func (g *group) explainRequirement(u unproven) *refusal {
	callee := u.at.event.(*call).callee
	if callee.source == nil || callee.refusal.Code == wrongSign {
		return seenFrom(callee.refusal, u.at.place)
	}
	d := &refusal{
		Code: wrongSign, Span: spanOf(u.at.place), Hint: hintSign,
		Message: fmt.Sprintf("%s is known to end only if `%s`, and that is not known where it is called.",
			nameOf(callee.source), g.inequality(callee, u.required)),
	}
	if d.Span.File == nil {
		d.Span = callee.refusal.Span
	} else if callee.refusal.Span.File != nil {
		d.Notes = []diag.Note{{Span: callee.refusal.Span, Text: "otherwise this may go on for ever"}}
	}
	return d
}

// inequality writes e >= 0, over the parameters of f, with no negative terms.
func (a *analysis) inequality(f *function, e form) string {
	side := func(sign int64) string {
		var parts []string
		for _, t := range e.terms {
			if c := sign * t.coefficient; c == 1 {
				parts = append(parts, a.describe(f, t.variable).Name)
			} else if c > 1 {
				parts = append(parts, fmt.Sprintf("%d * %s", c, a.describe(f, t.variable).Name))
			}
		}
		if c := sign * e.constant; c > 0 || parts == nil {
			parts = append(parts, fmt.Sprint(max(c, 0)))
		}
		return strings.Join(parts, " + ")
	}
	return side(1) + " >= " + side(-1)
}

// explainUnbounded returns why one of some forms has no limit on a route, or nil if all seem to have one. The results
// of the group's own calls are blamed only if own.
func (g *group) explainUnbounded(r *route, own bool, forms ...form) *refusal {
	limited := g.limitedOn(r)
	for _, f := range forms {
		for _, t := range f.terms {
			if limited[t.variable] || t.coefficient < 0 && !t.variable.signed() {
				continue
			}
			root := g.originOf(r, rootOf(r, t.variable, limited))
			from := g.about(root).origin
			switch {
			case from != nil && from.callee != nil && g.has(from.callee) && !own:
			case from != nil && from.callee != nil && from.callee.unbounded[from.result] != nil:
				return seenFrom(from.callee.unbounded[from.result], from.place)
			case root.signed() || g.about(root).rank == byValue:
				return unknownInteger(from)
			}
		}
	}
	return nil
}

func unknownInteger(from *origin) *refusal {
	what := "an integer"
	if from != nil && from.name != "" {
		what = "`" + from.name + "`, an integer"
	}
	return &refusal{
		Code: unknownCount, Hint: hintClamp, unknown: cmp.Or(from, new(origin)).field,
		Message: "The work depends on " + what + " of which nothing is known: it comes from a reply, or is computed " +
			"in a way that the checker does not follow.",
	}
}

// limitedOn returns the variables that a route's facts seem to limit from above.
func (g *group) limitedOn(r *route) map[variable]bool {
	limited := map[variable]bool{}
	limit := func(f form) {
		for _, t := range f.terms {
			limited[t.variable] = true
		}
	}
	for _, size := range r.sizes {
		limit(size)
	}
	for _, p := range r.passed {
		if p.atom.product != nil {
			limit(p.form)
		}
	}
	for before := -1; len(limited) > before; {
		before = len(limited)
		g.Spend(len(r.facts))
		for _, f := range r.facts {
			if all(f.terms, func(t term) bool { return t.coefficient < 0 || limited[t.variable] }) {
				limit(f)
			}
		}
	}
	return limited
}

// rootOf follows a variable that has no limit back to the first that it depends on.
func rootOf(r *route, v variable, limited map[variable]bool) variable {
	for _, f := range slices.Backward(r.facts) {
		i := slices.IndexFunc(f.terms, func(t term) bool {
			return t.coefficient > 0 && !limited[t.variable] && t.variable < v
		})
		if f.coefficient(v) < 0 && i >= 0 {
			v = f.terms[i].variable
		}
	}
	return v
}

// originOf returns the variable that v stands for, if v has no origin and was put in its place.
func (a *analysis) originOf(r *route, v variable) variable {
	for _, b := range r.solved {
		if a.about(v).origin == nil && b.form.coefficient(v) != 0 && b.variable < v {
			return a.originOf(r, b.variable)
		}
	}
	return v
}

// explainResult records why a result has no bound, for the day that something walks it.
func (g *group) explainResult(t target) {
	f, result := t.fn, t.fn.results[t.exit][t.slots[0]]
	var reason *refusal
	for _, r := range g.routes {
		if reason == nil && r.fn == f && r.exit == t.exit {
			reason = g.explainUnbounded(r, false, r.results[t.slots[0]])
		}
	}
	switch {
	case reason != nil:
	case t.sign != 0:
		reason = unknownInteger(nil)
	case g.recursive:
		reason = g.explainGrowth()
	}
	if reason == nil {
		reason = &refusal{
			Code: growingValue, Span: spanOfFunc(f), Hint: hintGrowth,
			Message: "The result of " + nameOf(f.source) + " may grow exponentially: it can hold more than one copy of " +
				"what its own calls return.",
		}
	}
	if f.unbounded == nil {
		f.unbounded = map[variable]*refusal{}
	}
	f.unbounded[result.variable] = reason
}

// explainGrowth names a size that has no largest value, and the call that makes it grow.
func (g *group) explainGrowth() *refusal {
	for _, r := range g.routes {
		if !r.atCall {
			continue
		}
		v := r.visits[len(r.visits)-1]
		for i, a := range g.onEntry[v.callee.member][1:] {
			if a == nil || a.max != nil || v.callee == r.fn &&
				(v.sizes[i].parallel(r.sizes[i]) || g.proves(r.facts, r.sizes[i].minus(v.sizes[i]))) {
				continue
			}
			if reason := g.explainUnbounded(r, false, v.sizes[i]); reason != nil {
				return seenFrom(reason, lastPlace(r))
			}
			what := "A value that this loop carries from one round to the next"
			if source := v.callee.source; isUsers(v.callee) && i < len(v.callee.params) {
				what = "`" + nameAt(v.callee, g.describe(v.callee, a.size).Path) + "`, an argument of " + nameOf(source) + ","
			}
			return &refusal{
				Code: growingValue, Span: spanOf(lastPlace(r)), Hint: hintGrowth,
				Message: what + " feeds its own growth: for all the checker can tell, it may double each time.",
			}
		}
	}
	return nil
}

// explainCalls shows the recursive call that cannot be counted, and how each argument changes across it.
func (g *group) explainCalls() *refusal {
	rounds := g.rounds()
	// A call that shrinks nothing is to blame before one that is made twice, and one in the user's source first.
	blame := func(r *route) int {
		v, score := r.visits[len(r.visits)-1], min(len(r.visits), 2)
		if _, shrinks := g.changes(r, v); !shrinks && v.callee == r.fn {
			score += 2
		}
		if v.place != nil {
			score += 8
		}
		if isUsers(v.callee) {
			score += 8
		}
		return score
	}
	culprit := slices.MaxFunc(rounds, func(a, b *route) int { return blame(a) - blame(b) })
	v := culprit.visits[len(culprit.visits)-1]
	changes, shrinks := g.changes(culprit, v)
	d := &refusal{
		Code: uncountedCalls, Span: spanOf(v.place), Hint: hintDescend + " " + hintFuel,
		Message: "The checker cannot count how often this recursion goes round",
	}
	if isUsers(v.callee) {
		d.Message = "The checker cannot count how often this recursive call of " + nameOf(v.callee.source) + " is made"
	}
	if len(changes) > 0 {
		d.Message += ": " + strings.Join(changes, ", ")
	}
	d.Message += "."
	if first := culprit.visits[0]; len(culprit.visits) > 1 && (shrinks || v.callee != culprit.fn) {
		d.Message += " It follows another, and the two may share their work, which would then double at each level."
		d.Hint = hintOverlap
		d = withNote(d, first.place, "the other call")
	}
	return d
}

// changes describes a function's call of itself, and reports whether that is sure to shrink something.
func (g *group) changes(r *route, v visit) (changes []string, shrinks bool) {
	const mostShown, unchanged = 6, "stays the same"
	f := r.fn
	if v.callee != f || !isUsers(f) {
		return nil, false
	}
	for i, size := range g.sizesOf(f) {
		fall := r.sizes[i].minus(v.sizes[i])
		falls := g.proves(r.facts, fall.shifted(-1))
		shrinks = shrinks || falls && !size.signed()
		holder, _ := holderOf(size, f.inputs...)
		if !size.signed() && (holder == nil || holder.sizes[0].lone() != size) {
			continue
		}
		var change string
		switch {
		case fall.equal(form{}):
			change = unchanged
		case falls:
			change = "gets smaller"
		case g.proves(r.facts, fall.negation()):
			change = "grows"
		case g.proves(r.facts, fall):
			change = "may stay the same"
		default:
			change = "may grow"
		}
		changes = append(changes, "`"+nameAt(f, g.describe(f, size).Path)+"` "+change)
	}
	// What stays the same says the least, so it is left out first.
	for i := len(changes) - 1; i >= 0 && len(changes) > mostShown; i-- {
		if strings.HasSuffix(changes[i], unchanged) {
			changes = slices.Delete(changes, i, i+1)
		}
	}
	return changes[:min(len(changes), mostShown)], shrinks
}
