package bridge

// The translation executes core symbolically. Every call is inlined, and a call of a function to itself in tail
// position becomes a loop. A tuple or a case that the program builds is never made: it is remembered part by part until
// it is taken apart or stored in the result. A recursion over such a value, like a search of a list written in the
// source, is unrolled. Whatever cannot be translated gives up at run time, so the other paths keep their speed.

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// maxEffort is the most expressions and values that a translation looks at.
const maxEffort = 32_000

// maxInstructions is where this code outgrows the processor's cache, and the machine's denser code is faster.
const maxInstructions = 1000

// These are about the most instructions that a call runs. A longer one has paid for a machine, whose loops are faster,
// unless it walks a slice that the machine would have to copy.
const shortRun, longRun = 1 << 16, 1 << 24

// Globals is a machine that has computed the program's top-level values. It may be nil if there are none.
type Globals interface {
	Heap() state.Heap
	Globals() []state.Word
}

// NewDirect translates entry, whose externals these handlers serve. It keeps nothing of the machine's.
func NewDirect[In, Out any](
	entry *core.Func, in *Plan[In], out *Plan[Out], machine Globals, handlers []run.Handler, limits state.Limits,
) *Direct[In, Out] {
	return &Direct[In, Out]{directCode: translate(entry, &in.plan, &out.plan, machine, handlers, limits)}
}

func translate(entry *core.Func, in, out *plan, machine Globals, handlers []run.Handler, limits state.Limits) directCode {
	if in.whole != nil {
		return directCode{}
	}
	t := translator{machine: machine, handlers: handlers, globals: map[*core.Global]*value{}, surveys: map[*core.Func]*survey{}}
	t.words.limit, t.frameTexts.limit, t.bases.limit = maxWords, maxTexts, maxBases-fixedBases
	t.code, t.numbers = make([]instruction, 0, 16), make([]state.Word, 0, 8)
	t.emit(instruction{opcode: giveUp})
	t.guessFrom(in)
	arguments := make([]*value, len(in.parts))
	for i, part := range in.parts {
		arguments[i] = t.place(part.node, address{inBase, part.offset})
	}
	t.inline(entry, arguments, &exit{result: out.parts[0].node})

	never := directCode{guesses: t.guesses}
	has := func(wanted opcode) bool {
		return slices.ContainsFunc(t.code, func(in instruction) bool { return in.opcode == wanted })
	}
	// Giving up repeats the calls of the host so far, which had better be rare.
	if t.partial && has(callHost) {
		return never
	}
	if !has(finish) || t.tired() || t.hoardsReplies() {
		return never
	}
	t.start, t.frameWords = link(t.code), len(t.words.used)
	length, maxRun := int64(len(t.code)-t.hashLadders()), int64(shortRun)
	if has(element) {
		maxRun = longRun
	}
	t.allowance = min(limits.Steps/2, limits.Memory, state.MaxMessage) // a step builds a byte at most
	if t.turns = min((limits.Steps-t.allowance)/max(t.weight, 1), maxRun/max(length, 1)); t.turns == 0 || length > maxInstructions {
		return never
	}
	t.light, t.small = !t.works, t.frameWords <= fewWords && t.frameTexts.used == nil
	return t.directCode
}

// hoardsReplies reports whether a loop may fill a list with replies of the host's whose size only a copy would tell.
func (t *translator) hoardsReplies() bool {
	latest := -1
	for i := range t.code {
		switch in := &t.code[i]; {
		case in.opcode == callHost && !in.host.reply.scalar() && in.host.reply.kind != stringKind:
			latest = i
		case in.opcode == loop && in.target <= latest:
			return t.works
		}
	}
	return false
}

type translator struct {
	directCode
	code                     []instruction // begins with giveUp, which is the target of whatever has no other
	handlers                 []run.Handler
	machine                  Globals
	globals                  map[*core.Global]*value
	words, frameTexts, bases allocator
	active                   []*activation
	surveys                  map[*core.Func]*survey
	catcher                  *exit // of the innermost try, or nil
	selected                 []selection
	labelled                 int   // the latest place that is jumped to
	weight                   int64 // at least the steps of any path that goes round no loop, apart from those that are spent as it runs
	effort                   int   // see maxEffort
}

// An exit is where paths meet, and the slots that they fill on the way there.
type exit struct {
	result *node   // if the values go to the caller instead
	growth *growth // or end this
	slots  []*value
	jumps  []int
}

func (t *translator) emit(in instruction) int {
	t.code = append(t.code, in)
	return len(t.code) - 1
}

// label makes these instructions go to the next one that is emitted.
func (t *translator) label(sources ...int) int {
	last := len(t.code) - 1
	if t.labelled <= last && t.code[last].opcode == jump && slices.Contains(sources, last) {
		t.code = t.code[:last]
	}
	t.labelled = len(t.code)
	for _, source := range sources {
		if source < len(t.code) {
			t.code[source].target = len(t.code)
		}
	}
	return t.labelled
}

func (t *translator) abandon() {
	t.partial = true
	t.emit(instruction{opcode: giveUp})
}

// tired takes one of the effort, and reports whether the translation has failed. From then on it need only end soon.
func (t *translator) tired() bool {
	t.effort++
	return t.effort > maxEffort || t.words.overflowed || t.frameTexts.overflowed || t.bases.overflowed
}

// block translates b so that every path through it ends by leaving.
func (t *translator) block(a *activation, b *core.Block, to *exit) {
	defer t.release(t.mark())
	lets, result := b.Lets, b.Result
	var item core.Atom
	if to.growth != nil {
		if item = consesOntoCall(b); item != nil {
			lets, result = lets[:len(lets)-1], lets[len(lets)-1].Value
		}
	}
	for _, let := range lets {
		_, a.locals[let.Var].primitive = let.Value.(*core.Primitive)
		if a.vars[let.Var] = t.valueOf(a, let.Value); a.vars[let.Var] == nil {
			return
		}
	}
	if item != nil && !t.add(to.growth, t.atom(a, item)) {
		t.abandon()
		return
	}
	t.expr(a, result, to)
}

// valueOf translates e, and returns nil if no path goes on from it.
func (t *translator) valueOf(a *activation, e core.Expr) *value {
	switch e.(type) {
	case core.Atom, *core.Construct, *core.Select, *core.Primitive, *core.Request:
		if !t.tired() {
			if v := t.simple(a, e); v != nil {
				return v
			}
		}
		t.abandon()
		return nil
	}
	var after exit
	t.expr(a, e, &after)
	if !t.arrive(&after) {
		return nil
	}
	return after.slots[0]
}

// arrive begins the code after an exit, and reports whether any path reaches it.
func (t *translator) arrive(at *exit) bool {
	if t.label(at.jumps...); t.tired() { // then a slot may be any value, whose shared parts would take for ever to visit
		return false
	}
	for _, slot := range at.slots {
		t.letGo(slot)
		slot.close()
	}
	return at.jumps != nil
}

func (t *translator) expr(a *activation, e core.Expr, to *exit) {
	if t.tired() {
		t.abandon()
		return
	}
	switch e := e.(type) {
	case *core.Call:
		t.inline(e.Func, t.atoms(a, e.Args), to)
	case *core.If:
		test := t.test(t.atom(a, e.Test))
		if in := &t.code[test]; in.opcode > within && a.onlyTested(e.Test) {
			in.onlyTests = true
			t.words.giveBack(int(in.to.offset / wordSize))
		}
		t.block(a, e.Then, to)
		t.label(test)
		t.block(a, e.Else, to)
	case *core.Match:
		t.match(a, e, to)
	case *core.Join:
		target := new(exit)
		if a.joins == nil {
			a.joins = map[core.Label]*exit{}
		}
		a.joins[e.Label] = target
		if t.block(a, e.Body, to); t.arrive(target) {
			a.bind(e.Params, target.slots)
			t.block(a, e.Target, to)
		}
	case *core.Jump:
		t.leave(a.joins[e.Label], t.atoms(a, e.Args)...)
	case *core.Try:
		t.try(a, e, to)
	case *core.Raise:
		t.raise(t.atom(a, e.Exception))
	case *core.Control:
		t.abandon()
	default:
		if v := t.valueOf(a, e); v != nil {
			t.leave(to, v)
		}
	}
}

func (t *translator) try(a *activation, e *core.Try, to *exit) {
	var after, caught exit
	outer := t.catcher
	t.catcher = &caught
	t.block(a, e.Body, &after)
	if t.catcher = outer; t.arrive(&after) {
		a.vars[e.Value] = after.slots[0]
		t.block(a, e.Then, to)
	}
	if t.arrive(&caught) {
		a.vars[e.Exception] = caught.slots[0]
		t.block(a, e.Handler, to)
	}
}

func (t *translator) raise(exception *value) {
	if t.catcher == nil {
		t.emit(instruction{opcode: giveUp})
	} else {
		t.leave(t.catcher, exception)
	}
}

func (a *activation) bind(vars []core.Var, values []*value) {
	for i, v := range vars {
		a.vars[v] = values[i]
	}
}

func (t *translator) leave(to *exit, values ...*value) {
	if to.result != nil {
		if to.result.kind == boolKind && values[0].scalar() {
			test := t.test(values[0])
			t.emit(instruction{opcode: finishTrue})
			t.label(test)
			t.emit(instruction{opcode: finish}) // the result is false to begin with
		} else if t.store(values[0], to.result, address{base: outBase}) {
			t.emit(instruction{opcode: finish})
		} else {
			t.abandon()
		}
		return
	}
	if to.growth != nil {
		if !t.addAll(to.growth, values[0]) {
			t.abandon()
			return
		}
	} else if to.jumps == nil {
		to.slots = to.slots[:0]
		for _, v := range values {
			to.slots = append(to.slots, t.slotLike(v, true))
		}
	}
	if !t.fill(to.slots, values) {
		t.abandon()
		return
	}
	to.jumps = append(to.jumps, t.emit(instruction{opcode: jump}))
}

// test emits a test of a bool, and returns it. That is the comparison itself, if it has just been made.
func (t *translator) test(v *value) int {
	if !v.scalar() {
		t.abandon()
		return len(t.code) - 1
	}
	switch v.form {
	case placeForm:
		return t.emit(instruction{opcode: ifBool, a: v.at})
	case rangeForm:
		return t.emit(instruction{opcode: ifWithin, a: v.at, low: v.low, span: v.span})
	}
	last := len(t.code) - 1
	if in := &t.code[last]; t.labelled <= last && equalInts <= in.opcode && in.opcode <= equalTexts &&
		in.to == v.at && in.target == len(t.code) {
		in.target = 0
		return last
	}
	return t.emit(instruction{opcode: ifWord, a: v.at})
}

func (t *translator) match(a *activation, e *core.Match, to *exit) {
	subject := t.atom(a, e.Subject)
	// take translates the arm for a tag. Its fields are asked for only if it has an arm of its own.
	take := func(tag int, fields func() []*value) {
		if i := slices.IndexFunc(e.Arms, func(arm core.Arm) bool { return arm.Tag == tag }); i >= 0 {
			if len(e.Arms[i].Fields) > 0 {
				a.bind(e.Arms[i].Fields, fields())
			}
			t.block(a, e.Arms[i].Body, to)
		} else if e.Default != nil {
			t.block(a, e.Default, to)
		} else {
			t.abandon()
		}
	}
	// choose tries the arms in turn against a tag that is known only at run time.
	choose := func(tag address, fields func(tag int) []*value) {
		for _, arm := range e.Arms {
			test := t.emit(instruction{opcode: ifWithin, a: tag, low: uint64(arm.Tag)})
			take(arm.Tag, func() []*value { return fields(arm.Tag) })
			t.label(test)
		}
		if e.Default == nil {
			t.emit(instruction{opcode: giveUp})
		} else {
			t.block(a, e.Default, to)
		}
	}
	switch n := subject.node; {
	case subject.form == builtForm:
		take(subject.tag, func() []*value { return subject.fields })
	case subject.form == tableForm:
		t.abandon()
	case subject.form == choiceForm:
		t.split(subject, func(built *value) { take(built.tag, func() []*value { return built.fields }) })
	case subject.form == wordForm || n.kind == enumKind:
		choose(t.word(subject), nil)
	case n.kind == optionKind:
		pointee := t.newBase()
		test := t.emit(instruction{opcode: follow, to: pointee, a: subject.at})
		take(core.SomeTag, func() []*value { return t.parts(n.parts, pointee) })
		t.label(test)
		take(core.NoneTag, nil)
	case n.kind == oneOfKind:
		choose(t.compute(instruction{opcode: whichCase, a: subject.at, node: n}).at, func(tag int) []*value {
			pointee := t.newBase()
			t.emit(instruction{opcode: follow, to: pointee, a: subject.at.plus(n.cases[tag].offset)})
			return t.parts(n.cases[tag].parts, pointee)
		})
	default:
		mark := t.mark()
		test, fields := t.uncons(subject)
		if fields == nil {
			t.abandon()
			return
		}
		take(core.ConsTag, fields)
		t.release(mark)
		t.label(test)
		take(core.NilTag, nil)
	}
}

// split emits the code for each case that a choice may be. None of it may run on into the next.
func (t *translator) split(choice *value, each func(built *value)) {
	for _, built := range choice.fields {
		test := t.emit(instruction{opcode: ifWithin, a: choice.at, low: uint64(built.tag)})
		each(built)
		t.label(test)
	}
	t.emit(instruction{opcode: giveUp})
}

// splitAndMeet is split for code that goes on afterwards, from the cases that each could translate.
func (t *translator) splitAndMeet(choice *value, each func(built *value) bool) {
	var done []int
	t.split(choice, func(built *value) {
		if each(built) {
			done = append(done, t.emit(instruction{opcode: jump}))
		} else {
			t.abandon()
		}
	})
	t.label(done...)
}
