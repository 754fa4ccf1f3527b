package cost

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// relevance says which integers can bear on cost. The rest are never given a variable, so thirty discounts on a
// price cost the checker nothing, while `min n 100` is followed down both of its branches.
//
// An integer matters if it flows into a size, or into a test that decides whether a recursive call is made. That is
// worked out backwards over the whole program, as reachability in a graph of locals, results and fields. The same
// graph finds the functions whose exceptions are watched, by a handler that reads what they carry.
//
// Which integers matter is only a choice of what to track: to forget a number is always sound.
type relevance struct {
	first  []node // by function ID: its locals, then its result, then its exceptions
	fields map[field]node
	marked []bool // by node

	everything bool // matters for now, whatever is marked
}

type node int32

// A node that is never marked stands for any value that holds no integer worth following.
const nowhere node = 0

func (r *relevance) resultNode(f *core.Func) node { return r.first[f.ID] + node(len(f.Vars)) }

func (r *relevance) matters(n node) bool { return r.everything || r.marked[n] }

func (r *relevance) local(f *core.Func, v core.Var) bool { return r.matters(r.first[f.ID] + node(v)) }
func (r *relevance) result(f *core.Func) bool            { return r.matters(r.resultNode(f)) }
func (r *relevance) watched(f *core.Func) bool           { return r.marked[r.resultNode(f)+1] }

func (r *relevance) field(t *core.Type, tag, index int) bool {
	return r.matters(r.fields[field{t, tag, index}])
}

// A tracer builds the graph. It reads each function backwards, and for each piece of code learns how many recursive
// calls can follow its start: none, one, or two and more.
type tracer struct {
	*analysis
	latest []int32 // by node, its last edge
	edges  []edge
	seeds  []node

	fn      *core.Func
	read    []bool // by local: its contents are used
	sought  []bool // by local: a loop looks for it, or for a string that it is a piece of
	joins   map[core.Label]tracedJoin
	sites   int  // the recursive calls met so far
	onRaise int  // the recursive calls that can follow an exception
	watched bool // an enclosing handler reads its exception
}

type edge struct {
	to       node
	previous int32
}

type tracedJoin struct {
	params []core.Var
	calls  int
	isArm  bool // it is code that several branches share, and makes a recursive call
}

func (a *analysis) findRelevance() {
	t := tracer{analysis: a, edges: make([]edge, 1, 1+a.operations), joins: map[core.Label]tracedJoin{}}
	r := &a.relevance
	r.fields = map[field]node{}
	r.first = make([]node, len(a.program.Funcs))
	next := nowhere + 1
	for i, f := range a.program.Funcs {
		r.first[i] = next
		next += node(len(f.Vars) + 2)
	}
	t.latest = make([]int32, next, next+16)
	read, sought := make([]bool, next), make([]bool, next)
	for _, f := range slices.Concat(a.groups...) {
		t.fn, t.read, t.sought = f, read[r.first[f.ID]:], sought[r.first[f.ID]:]
		if t.block(f.Body, t.followed(f.Result, r.resultNode(f)), 0) > 1 {
			for v := range core.Var(f.Arity) { // any of them may be part of a memo table's key
				t.seed(v)
			}
		}
	}
	r.marked = make([]bool, len(t.latest))
	for pending := t.seeds; len(pending) > 0; {
		n := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; n != nowhere && !r.marked[n] {
			r.marked[n] = true
			for e := t.latest[n]; e != 0; e = t.edges[e].previous {
				pending = append(pending, t.edges[e].to)
			}
		}
	}
}

func (t *tracer) newNode() node {
	t.latest = appended(t.latest, 0)
	return node(len(t.latest) - 1)
}

// link says that if from matters, so does to.
func (t *tracer) link(from, to node) {
	if from != nowhere && to != nowhere {
		t.edges = appended(t.edges, edge{to, t.latest[from]})
		t.latest[from] = int32(len(t.edges) - 1)
	}
}

func (t *tracer) seed(a core.Atom) { t.seeds = append(t.seeds, t.node(a)) }

// followed returns n if a value of that type can carry what is known of an integer.
func (t *tracer) followed(typ *core.Type, n node) node {
	if typ.Kind == core.IntKind || typ.Kind == core.BoolKind || typ.Kind == core.TupleKind ||
		typ.Kind == core.VariantKind && !t.isKey(typ) {
		return n
	}
	return nowhere
}

func (t *tracer) node(a core.Atom) node {
	switch a := a.(type) {
	case core.Var:
		return t.followed(t.fn.Vars[a].Type, t.relevance.first[t.fn.ID]+node(a))
	case *core.Global:
		return t.followed(a.Init.Result, t.relevance.resultNode(a.Init))
	}
	return nowhere
}

func (t *tracer) fieldNode(typ *core.Type, tag, index int) node {
	name := field{typ, tag, index}
	if t.relevance.fields[name] == nowhere {
		t.relevance.fields[name] = t.newNode()
	}
	return t.relevance.fields[name]
}

// block traces code whose value goes into a node, and after which so many recursive calls can be made.
func (t *tracer) block(b *core.Block, into node, after int) int {
	calls := t.expr(b.Result, into, after)
	for i := len(b.Lets) - 1; i >= 0; i-- {
		t.seek(b.Lets[i])
		calls = t.expr(b.Lets[i].Value, t.node(b.Lets[i].Var), calls)
	}
	return calls
}

// seek finds the integers that a loop spells out in the keys that it looks for; see taken.go.
func (t *tracer) seek(let core.Let) {
	op, isPrimitive := let.Value.(*core.Primitive)
	_, isCall := let.Value.(*core.Call)
	switch {
	case !t.funcs[t.fn.ID].recursive:
	case isPrimitive && op.Op == core.StringOfInt && t.sought[let.Var]:
		t.seed(op.Args[0])
	case isPrimitive && (op.Op == core.MapMem || op.Op == core.StringConcat && t.sought[let.Var]),
		isCall && t.fn.Vars[let.Var].Type == core.BoolType:
		core.Operands(let.Value, func(a core.Atom) {
			if v, ok := a.(core.Var); ok {
				t.sought[v] = true
			}
		})
	}
}

func (t *tracer) expr(e core.Expr, into node, after int) int {
	t.Spend(1)
	switch e := e.(type) {
	case *core.Raise:
		return t.onRaise
	case *core.Match:
		return t.match(e, into, after)
	}
	core.Operands(e, func(a core.Atom) {
		if v, ok := a.(core.Var); ok {
			t.read[v] = true
		}
	})
	switch e := e.(type) {
	case core.Atom:
		t.link(into, t.node(e))
	case *core.Construct:
		for i, arg := range e.Args {
			if t.isCounted(fieldOf(e, i)) {
				t.seed(arg)
			}
			if into != nowhere && t.node(arg) != nowhere {
				t.link(t.fieldNode(e.Type, e.Tag, i), t.node(arg))
			}
		}
	case *core.Select:
		t.link(into, t.node(e.Tuple))
		t.link(into, t.fieldNode(t.fn.TypeOf(e.Tuple), 0, e.Index))
	case *core.Primitive:
		t.primitive(e, into)
	case *core.If:
		return t.branches(e, e.Test, into, after)
	case *core.Join:
		return t.join(e, into, after)
	case *core.Jump:
		for i, arg := range e.Args {
			t.link(t.node(t.joins[e.Label].params[i]), t.node(arg))
		}
		if t.joins[e.Label].isArm {
			t.sites++
		}
		return t.joins[e.Label].calls
	case *core.Try:
		return t.try(e, into, after)
	}
	core.Calls(e, func(call *core.Call) { after = t.call(call, into, after) })
	return after
}

func (t *tracer) primitive(e *core.Primitive, into node) {
	for _, arg := range e.Args {
		if t.link(into, t.node(arg)); e.Type.Kind >= core.ArrayKind && slices.Contains(t.counted, anonymous) {
			t.seed(arg)
		}
	}
	for _, charge := range e.Op.Info().Charges {
		if charge.Measure == core.Magnitude {
			t.seed(e.Args[charge.Arg])
		}
	}
	// Running off the end may be all that stops a scan.
	if (e.Op == core.StringGet || e.Op == core.ArrayGet) && t.funcs[t.fn.ID].recursive {
		t.seed(e.Args[1])
	}
}

func (t *tracer) call(call *core.Call, into node, after int) int {
	r, callee := &t.relevance, call.Func
	t.link(into, t.followed(callee.Result, r.resultNode(callee)))
	for i, arg := range call.Args {
		t.link(r.first[callee.ID]+node(i), t.node(arg))
	}
	t.link(r.resultNode(t.fn)+1, r.resultNode(callee)+1)
	if t.watched {
		t.seeds = append(t.seeds, r.resultNode(callee)+1)
	}
	if t.funcs[callee.ID].group != t.funcs[t.fn.ID].group {
		return after
	}
	t.sites++
	return min(after+1, 2)
}

func (t *tracer) branches(e core.Expr, subject core.Atom, into node, after int) int {
	sites, fewest, most := t.sites, 2, 0
	core.Blocks(e, func(b *core.Block) {
		calls := t.block(b, into, after)
		fewest, most = min(fewest, calls), max(most, calls)
	})
	t.link(into, t.node(subject))
	if fewest < most || t.sites > sites {
		t.seed(subject)
	}
	return most
}

func (t *tracer) match(e *core.Match, into node, after int) int {
	calls, subject := t.branches(e, e.Subject, into, after), t.node(e.Subject)
	for _, arm := range e.Arms {
		for i, field := range arm.Fields {
			if subject != nowhere && t.node(field) != nowhere {
				t.link(t.node(field), subject)
				t.link(t.node(field), t.fieldNode(t.fn.TypeOf(e.Subject), arm.Tag, i))
			}
			if v, ok := e.Subject.(core.Var); ok && t.read[field] && !t.fn.Vars[field].Type.Scalar() {
				t.read[v] = true
			}
		}
	}
	return calls
}

func (t *tracer) join(e *core.Join, into node, after int) int {
	sites := t.sites
	calls := t.block(e.Target, into, after)
	t.joins[e.Label] = tracedJoin{e.Params, calls, len(e.Params) == 0 && t.sites > sites}
	body := t.newNode() // the tests in the body decide the parameters too
	t.link(into, body)
	for _, param := range e.Params {
		t.link(t.node(param), body)
	}
	return t.block(e.Body, body, after)
}

func (t *tracer) try(e *core.Try, into node, after int) int {
	handled, returned := t.block(e.Handler, into, after), t.block(e.Then, into, after)
	onRaise, watched := t.onRaise, t.watched
	t.onRaise, t.watched = handled, watched || t.read[e.Exception]
	calls := t.block(e.Body, t.node(e.Value), returned)
	t.onRaise, t.watched = onRaise, watched
	return max(calls, handled)
}
