package cost

import (
	"cmp"

	"github.com/tarry/tarry/internal/core"
)

// An operation is a primitive with its operands.
type operation struct {
	*core.Primitive
	args    []*value
	place   *core.Place
	matters bool
}

// order returns the one on t that the first operand names.
func (op operation) order(t *core.Type) core.Order {
	return core.ParseOrder(string(op.Args[0].(core.String)), t)
}

// The most bytes that a number is written as, apart from any width or precision.
const (
	longestInt       = 20
	longestFormatted = 32
	longestDecimal   = 42 // an instant is shorter
	longestFloat     = 420
)

// longestShortComplaint covers a message about a pattern, a zone or a date, which repeats only so much of it.
const longestShortComplaint = 500

// primitive charges an operation, and says what is known of its result. The library tests every precondition that
// would be a fault, so those are taken to hold.
func (x *explorer) primitive(op operation, t trail, out []outcome) []outcome {
	for _, c := range op.Op.Info().Charges {
		t = x.charge(t, x.measure(c, op), op.place)
	}
	if op.Op.Info().Raises && x.catching() {
		if exception := x.raisedBy(op); exception != nil {
			out = append(out, x.raising(x.made(t, exception), exception))
		}
	}
	before := t
	t, possible := t.assuming(op.place, x.preconditions(op)...)
	if !possible || op.Op == core.Retry {
		return append(out, before.stopping())
	}
	if op.Op == core.JSONRead || op.Op == core.JSONWrite {
		return append(out, x.translated(op, t)...)
	}
	switch op.Op {
	case core.RegexMatches, core.RegexFind, core.RegexSplit:
		return append(out, x.searched(op, t)...)
	case core.ZoneOffset, core.DateIn, core.DateAt, core.DateAddDays, core.DateAddMonths, core.DateWeekday:
		return append(out, x.calendar(op, t)...)
	case core.Compare:
		if x.thorough && op.args[0].typ == core.IntType && op.args[0].tracked && op.args[1].tracked {
			return append(out, x.ordered(op.args[0].number, op.args[1].number, t)...)
		}
	}
	if known := x.recall(op, t); known != nil {
		return append(out, x.returning(t, known))
	}
	t, result := x.apply(op, t)
	if x.thorough && (op.Op == core.StringOfInt || op.Op == core.StringConcat) {
		result.spells = spelt(op)
	}
	if x.thorough && (op.Type == core.CharType || op.Type == core.BoolType) {
		t = t.then(computation{op, result}, nil)
	}
	return append(out, x.returning(x.madeBy(op, result, t), result))
}

// recall returns what the same operation gave a short while ago, so that a test that is repeated has one outcome.
func (x *explorer) recall(op operation, t trail) *value {
	if !x.thorough {
		return nil
	}
	for s := range t.recent {
		earlier, same := s.event.(computation)
		same = same && earlier.Op == op.Op
		for i := 0; same && i < len(op.args); i++ {
			_, isLocal := op.Args[i].(core.Var)
			same = earlier.args[i] == op.args[i] || !isLocal && earlier.Args[i] == op.Args[i]
		}
		if same {
			return earlier.value
		}
	}
	return nil
}

// translated is JSONRead or JSONWrite, which gives Ok or else Error.
func (x *explorer) translated(op operation, t trail) []outcome {
	arg := op.args[0]
	ok := x.shapedIn(field{op.Type, core.OkTag, 0}, false, func(k key) form {
		switch {
		case op.Op == core.JSONWrite:
			return x.upTo(x.price(&x.json, arg))
		case k == core.IntType:
			return x.newSize(k)
		}
		return x.upTo(arg.bytes()) // each node of one type takes a byte of the text at least
	})
	return x.okOrError(op, t, ok, x.longestComplaint(arg.typ).covering(x.longestComplaint(op.Type)))
}

// okOrError returns both outcomes of an operation that may give an Error, of at most so many bytes.
func (x *explorer) okOrError(op operation, t trail, ok *value, longest form) []outcome {
	complaint := x.text(x.upTo(longest))
	return []outcome{
		x.returning(x.made(t, ok), x.construct(op.Type, core.OkTag, ok)),
		x.returning(x.made(t, complaint), x.construct(op.Type, core.ErrorTag, complaint)),
	}
}

// measure returns one of an operation's charges. Those that depend on an int or on the result are left to apply.
func (x *explorer) measure(c core.Charge, op operation) form {
	arg := op.args[c.Arg]
	switch c.Measure {
	case core.Bytes:
		return arg.bytes()
	case core.Length:
		return arg.size(arg.typ)
	case core.Tree:
		return x.price(&x.tree, arg)
	case core.AllBytes:
		return totalSize(core.StringType, op.args)
	case core.Shorter:
		return x.lesser(x.loosened(op.args[0].bytes()), x.loosened(op.args[1].bytes()))
	case core.Flat:
		return constant(core.FlatSteps)
	case core.Places:
		return constant(core.MaxPlaces)
	case core.Descent:
		return constant(core.MapHeight)
	case core.Search:
		return arg.bytes().shifted(1).times(core.MapHeight)
	case core.Locating:
		if op.order(arg.typ).ReadsStrings() {
			return arg.bytes().shifted(1).times(core.MapHeight)
		}
		return constant(core.MapHeight)
	case core.Ranking:
		order := op.order(arg.typ.Args[0])
		steps := arg.size(arg.typ).times(core.MapHeight * int64(len(order)))
		if order.ReadsStrings() {
			return steps.plus(arg.bytes())
		}
		return steps
	case core.Sorting:
		return arg.bytes().plus(arg.size(arg.typ)).times(core.MapHeight)
	}
	return form{}
}

// lesser returns a size that is at most both a and b, which leaves the linear program to pay with the cheaper.
func (a *analysis) lesser(first, second form) form {
	switch {
	case first.isConstant() && (!second.isConstant() || first.constant < second.constant):
		return first
	case second.isConstant():
		return second
	}
	return a.defined(func(v form) []fact { return []fact{atMost(v, first), atMost(v, second)} }).form()
}

// raisedBy returns the exception that an operation may raise, or nil if it cannot after all.
func (x *explorer) raisedBy(op operation) *value {
	switch op.Op {
	case core.IntDiv, core.IntMod:
		if divisor, known := op.args[1].literal(); known && divisor != 0 {
			return nil
		}
		return x.construct(x.program.Exn, core.DivisionByZeroTag)
	case core.MapFind:
		return x.construct(x.program.Exn, core.NotFoundTag)
	case core.Await:
		return x.construct(x.program.Exn, core.WasCancelledTag)
	case core.StringGet, core.ArrayGet:
		return x.construct(x.program.Exn, core.InvalidArgumentTag, x.literal("index out of bounds"))
	}
	return x.fresh(x.program.Exn, false)
}

// preconditions returns what holds of the operands if an operation returns.
func (x *explorer) preconditions(op operation) []fact {
	if len(op.args) < 2 || !op.args[1].tracked {
		return nil
	}
	length, start := op.args[0].size(op.args[0].typ), op.args[1].number
	switch op.Op {
	case core.StringGet, core.ArrayGet:
		if x.group.recursive {
			return []fact{atLeastZero(start), below(start, length)}
		}
	case core.StringIndex:
		return []fact{atLeastZero(start), atMost(start, length)}
	case core.StringLastIndex:
		return []fact{atLeastZero(start.shifted(1)), below(start, length)}
	}
	return nil
}

func (x *explorer) apply(op operation, t trail) (trail, *value) {
	args := op.args
	switch op.Op {
	case core.IntAdd, core.IntSub, core.IntMul, core.IntDiv, core.IntMod, core.BitAnd, core.ShiftRight, core.ShiftRightLogical:
		return x.arithmetic(op, t)
	case core.Equal, core.Less, core.LessEqual:
		return t, x.compare(op)
	case core.CharCode:
		return t, x.integer(x.upTo(constant(255)))
	case core.StringLength, core.ArrayLength, core.MapSize:
		if length := args[0].size(args[0].typ); !x.hasLength(args[0].typ) {
			return t, x.integer(x.upTo(length))
		}
		return t, x.number(args[0].size(args[0].typ), op.matters)
	case core.StringSub, core.ArraySub:
		return x.slice(op, t)
	case core.StringMake, core.ArrayMake:
		return x.repeat(op, t)
	case core.StringIndex, core.StringLastIndex:
		return x.scan(op, t)
	case core.StringJoin:
		return x.join(op, t)
	case core.FormatInt, core.FormatFloat:
		return x.format(op, t)
	case core.ArrayGet:
		return x.element(op, t)
	case core.ArrayOfList, core.ArrayOfReversed, core.ArrayToList, core.MapBindings, core.MapOfSorted:
		return t, x.converted(op.Type, args[0], true)
	case core.MapOfList:
		return t, x.converted(op.Type, args[0], false)
	case core.ListSort:
		return t, x.shaped(op.Type, false, args[1].size)
	case core.ArrayAppend:
		return t, x.shaped(op.Type, false, func(k key) form { return totalSize(k, args) })
	}
	if v := cmp.Or(x.textual(op), x.cellOperation(op)); v != nil {
		return t, v
	}
	if t, v := x.mapOperation(op, t); v != nil {
		return t, v
	}
	return t, x.fresh(op.Type, op.matters)
}

// textual returns the result of an operation that makes or reads a string, or nil for any other.
func (x *explorer) textual(op operation) *value {
	switch arg := op.args[0]; op.Op {
	case core.StringConcat:
		return x.text(totalSize(core.StringType, op.args))
	case core.StringUpper, core.StringLower:
		return x.text(arg.bytes())
	case core.StringOfChars:
		return x.text(arg.size(arg.typ))
	case core.StringEscape:
		return x.text(x.upTo(arg.bytes().times(4)))
	case core.StringOfInt:
		return x.text(x.upTo(constant(longestInt)))
	case core.StringOfDecimal, core.StringOfInstant:
		return x.text(x.upTo(constant(longestDecimal)))
	case core.StringSplit:
		// Each piece but the last stands for a separator.
		further, bytes := x.divided(op.args[1].bytes())
		return x.shaped(op.Type, false, func(k key) form {
			if k == op.Type {
				return further.shifted(1)
			}
			return bytes
		})
	case core.ExnText:
		return x.text(x.upTo(x.price(&x.json, arg)))
	}
	return nil
}

// longestComplaint covers a message about a value of t that has no JSON, or about JSON that is no value of t. It
// repeats only so much of the input, and names some of the type's cases and fields.
func (x *explorer) longestComplaint(t *core.Type) form {
	const quoted = 12_000
	longest := int64(0)
	for _, part := range append(x.heldBy(t), t) {
		for tag := range max(len(part.Cases), 1) {
			if part.Kind != core.VariantKind || len(part.Cases) > 0 {
				longest = max(longest, x.json.node(part, tag))
			}
		}
	}
	return constant(quoted + 16*longest)
}

// slice is StringSub or ArraySub.
func (x *explorer) slice(op operation, t trail) (trail, *value) {
	whole, start, length := op.args[0], op.args[1], x.numberOf(op.args[2])
	taken := length
	if !length.evident() {
		taken = x.newCount().form()
	}
	facts := []fact{equals(taken, length), atMost(taken, whole.size(whole.typ))}
	if start.tracked {
		facts = append(facts[:1], atLeastZero(start.number), atMost(start.number.plus(taken), whole.size(whole.typ)))
	}
	t, _ = t.assuming(op.place, facts...)
	return x.charge(t, taken, op.place), x.shaped(op.Type, false, func(k key) form {
		if k == op.Type && x.hasLength(k) {
			return taken
		}
		return x.upTo(whole.size(k))
	})
}

// repeat is StringMake or ArrayMake.
func (x *explorer) repeat(op operation, t trail) (trail, *value) {
	t, length := x.positivePart(x.numberOf(op.args[0]), op.place, t)
	t = x.charge(t, length, op.place)
	filler := op.args[1]
	if op.Op == core.ArrayMake {
		t, filler = x.stored(filler, field{op.Type, 0, 0}, t)
	}
	v := x.shaped(op.Type, false, func(k key) (size form) {
		if t, size = x.sizeProduct(length, filler.size(k), op.place, t); k == op.Type {
			return size.plus(length)
		}
		return size
	})
	return t, v
}

// scan is StringIndex or StringLastIndex, which is charged the bytes between its start and where it stops.
func (x *explorer) scan(op operation, t trail) (trail, *value) {
	length := op.args[0].bytes()
	if !op.matters || !op.args[1].tracked {
		return x.charge(t, length, op.place), x.fresh(core.IntType, op.matters)
	}
	start, found, passed := op.args[1].number, x.newSigned().form(), x.newCount().form()
	distance, whole := found.minus(start), length.minus(start)
	if op.Op == core.StringLastIndex {
		distance, whole = distance.times(-1), start.shifted(1)
	}
	t = t.then(choice{
		cases:  [][]fact{{equals(found, constant(-1)), equals(passed, whole)}, {atLeastZero(found), equals(passed, distance)}},
		common: []fact{atLeastZero(found.shifted(1)), below(found, length), atMost(passed, length)},
	}, op.place)
	return x.charge(t, passed, op.place), x.integer(found)
}

func (x *explorer) join(op operation, t trail) (trail, *value) {
	pieces := op.args[1]
	t, separators := x.sizeProduct(op.args[0].bytes(), pieces.size(pieces.typ), op.place, t)
	bytes := pieces.bytes().plus(separators)
	return x.charge(t, bytes.plus(pieces.size(pieces.typ)), op.place), x.text(x.upTo(bytes))
}

func (x *explorer) format(op operation, t trail) (trail, *value) {
	t, width := x.magnitude(x.numberOf(op.args[1]), op.place, t)
	t, precision := x.magnitude(x.numberOf(op.args[2]), op.place, t)
	digits := int64(longestFormatted)
	if op.Op == core.FormatFloat {
		digits = longestFloat
	}
	bytes := width.plusTimes(2, precision).shifted(digits) // digits may be grouped by underscores
	return x.charge(t, width.plus(precision), op.place), x.text(x.upTo(bytes))
}

// converted returns a sequence of type t with the items of another: all of them, or else some.
func (x *explorer) converted(t *core.Type, from *value, whole bool) *value {
	length, nested := from.size(from.typ), form{}
	if !x.hasLength(from.typ) {
		length, nested = x.divided(length)
	}
	return x.shaped(t, false, func(k key) form {
		size := from.size(k)
		switch k {
		case t:
			size = size.plus(length)
		case from.typ:
			size = nested
		}
		if whole {
			return size
		}
		return x.upTo(size)
	})
}

// divided returns two sizes that add up to another.
func (a *analysis) divided(size form) (first, second form) {
	one, other := a.newCount(), a.newCount()
	shares := &axiom{facts: []fact{equals(one.form().plus(other.form()), size)}}
	a.about(one).axiom, a.about(other).axiom = shares, shares
	return one.form(), other.form()
}
