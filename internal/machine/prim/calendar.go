package prim

import (
	"github.com/tarry/tarry/internal/calendar"
	"github.com/tarry/tarry/internal/core"
)

// calendar is any of the operations on zones and dates.
func (e *Env) calendar(op *core.Primitive, args []Word) (Word, error) {
	given := func() calendar.Date {
		return calendar.Date{Year: int64(args[0]), Month: int64(args[1]), Day: int64(args[2])}
	}
	var date calendar.Date
	var n int64
	var err error
	switch op.Op {
	case core.ZoneOffset:
		n, err = calendar.Offset(e.Heap.Bytes(args[0]), int64(args[1]))
	case core.DateIn:
		date, err = calendar.DateIn(e.Heap.Bytes(args[0]), int64(args[1]))
	case core.DateAt:
		n, err = given().At(e.Heap.Bytes(args[3]), int64(args[4]), int64(args[5]))
	case core.DateAddDays:
		date, err = given().AddDays(int64(args[3]))
	case core.DateAddMonths:
		date, err = given().AddMonths(int64(args[3]))
	case core.DateWeekday:
		n, err = given().Weekday()
	}
	if t := op.Type.Args[0]; t.Kind == core.TupleKind {
		return e.result(op.Type, e.construct(t, 0, Word(date.Year), Word(date.Month), Word(date.Day)), "Time", err)
	}
	return e.result(op.Type, Word(n), "Time", err)
}
