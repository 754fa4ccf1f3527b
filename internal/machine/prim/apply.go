package prim

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/tarry/tarry/internal/calendar"
	"github.com/tarry/tarry/internal/core"
)

// Apply takes op's charges from env.Steps and returns its result; types are those of args. The error is a Raise,
// a Fault or the context's.
//
// The operations that walk a map's tree, from MapKeyAt to MapRemoveAt and from MapFind to MapRemove, and MapPosition,
// belong to each machine, which takes their charges with Charge.
func Apply(env *Env, op *core.Primitive, types []*core.Type, args []Word) (Word, error) {
	if err := Charge(env, op.Op, types, args); err != nil {
		return 0, err
	}
	h := env.Heap
	switch op.Op {
	case core.Equal, core.Less, core.LessEqual, core.Compare:
		if types[0].Kind == core.StringKind {
			return Comparison(op.Op, int64(bytes.Compare(h.Bytes(args[0]), h.Bytes(args[1]))), 0), nil
		}
	case core.FloatMath1:
		if f := math1(string(h.Bytes(args[0]))); f != nil {
			return math.Float64bits(f(math.Float64frombits(args[1]))), nil
		}
	case core.FloatMath2:
		if f := math2(string(h.Bytes(args[0]))); f != nil {
			return math.Float64bits(f(math.Float64frombits(args[1]), math.Float64frombits(args[2]))), nil
		}

	case core.StringLength:
		return Word(len(h.Bytes(args[0]))), nil
	case core.StringGet:
		if text := h.Bytes(args[0]); args[1] < Word(len(text)) {
			return Word(text[args[1]]), nil
		}
		return 0, OutOfBounds
	case core.StringConcat:
		return env.concat(args)
	case core.StringJoin:
		return env.join(h.Bytes(args[0]), types[1], args[1])
	case core.StringSub:
		return env.substring(h.Bytes(args[0]), args[1], args[2])
	case core.StringMake:
		return env.makeString(int64(args[0]), byte(args[1]))
	case core.StringIndex:
		return env.index(h.Bytes(args[0]), int64(args[1]), byte(args[2]))
	case core.StringLastIndex:
		return env.lastIndex(h.Bytes(args[0]), int64(args[1]), byte(args[2]))
	case core.StringSplit:
		return env.split(byte(args[0]), h.Bytes(args[1]), op.Type)
	case core.StringOfChars:
		return env.stringOfChars(types[0], args[0])
	case core.StringUpper, core.StringLower:
		text := h.Bytes(args[0])
		changed, into := h.NewString(len(text))
		copy(into, text)
		ChangeCase(op.Op, into)
		return changed, nil
	case core.StringEscape:
		text := h.Bytes(args[0])
		return env.copyOut(appendEscaped(env.scratch(escapedLength(text)), text)), nil
	case core.StringOfInt:
		return env.copyOut(strconv.AppendInt(env.scratch(0), int64(args[0]), 10)), nil
	case core.ParseFloat:
		h.Reserve(int64(len(h.Bytes(args[0])))) // for a copy without underscores
		fallthrough
	case core.ParseInt, core.ParseInstant:
		number, ok := Parse(op.Op, h.Bytes(args[0]))
		return env.option(op.Type, number, ok), nil
	case core.FormatInt, core.FormatFloat:
		return env.format(op.Op, h.Bytes(args[0]), int64(args[1]), int64(args[2]), args[3])

	case core.ArrayLength, core.MapSize:
		return Word(h.Len(types[0], args[0])), nil
	case core.ArrayGet:
		if args[1] < Word(h.Len(types[0], args[0])) {
			return h.Element(types[0], args[0], int(args[1])), nil
		}
		return 0, OutOfBounds
	case core.ArrayOfList, core.ArrayOfReversed:
		return env.arrayOfList(op, types[0], args[0])
	case core.ArrayToList:
		return env.listOfArray(op.Type, types[0], args[0])
	case core.ArrayMake:
		return env.makeArray(op.Type, int64(args[0]), args[1])
	case core.ArraySub:
		return env.subarray(op.Type, args[0], args[1], args[2])
	case core.ArrayAppend:
		return env.appendArrays(op.Type, args[0], args[1]), nil

	case core.MapEmpty:
		return h.NewMapNode(op.Type, 0, nil), nil
	case core.MapBindings:
		return env.bindings(op.Type, types[0], args[0])
	case core.MapOfSorted, core.MapOfList:
		return env.mapOfList(op, types[0], args[0])
	case core.ListSort:
		return env.sort(op.Type, args[1])

	case core.JSONWrite:
		return env.writeJSON(op.Type, types[0], args[0])
	case core.JSONRead:
		return env.readJSON(op.Type, h.Bytes(args[0]))
	case core.ExnText:
		return env.exceptionText(types[0], args[0]), nil

	case core.DecimalOfInt, core.DecimalAdd, core.DecimalSub, core.DecimalMul, core.DecimalDiv, core.DecimalCompare,
		core.IntOfDecimal, core.StringOfDecimal, core.ParseDecimal:
		return env.decimal(op, types, args)
	case core.ZoneOffset, core.DateIn, core.DateAt, core.DateAddDays, core.DateAddMonths, core.DateWeekday:
		return env.calendar(op, args)
	case core.StringOfInstant:
		text, _ := calendar.AppendInstant(env.scratch(0), int64(args[0]))
		return env.copyOut(text), nil
	case core.RegexMatches, core.RegexFind, core.RegexSplit:
		found, err := env.regex(op, h.Bytes(args[0]), h.Bytes(args[1]))
		return env.result(op.Type, found, "Regex", err)
	}
	return Scalar(op.Op, types[0].Kind, args)
}

func (e *Env) option(t *core.Type, v Word, present bool) Word {
	if !present {
		return e.construct(t, core.NoneTag)
	}
	return e.construct(t, core.SomeTag, v)
}

// result is Ok v, or else an Error in the name of a module of the library.
func (e *Env) result(t *core.Type, v Word, module string, err error) (Word, error) {
	if err != nil {
		return e.refusal(t, fmt.Errorf("%s: %w", module, err))
	}
	return e.construct(t, core.OkTag, v), nil
}

// Within reports whether so many items from start lie among the first size. A negative word is a large one.
func Within(start, length Word, size int) bool {
	return start <= Word(size) && length <= Word(size)-start
}
