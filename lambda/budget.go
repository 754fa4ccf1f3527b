package lambda

import (
	"cmp"
	"context"
	"fmt"
	"unsafe"

	"github.com/tarry/tarry/internal/diag"
)

const (
	maxSteps    = 1 << 30   // keeps every position in a history or a term within an int32
	defaultRoom = 256 << 20 // bytes, for DefaultSteps or fewer
)

// A budget is the steps that are left, and the room for histories, stacks and the result.
type budget struct {
	*diag.Budget
	room int64
}

// metered runs work on a budget.
func (o Options) metered(ctx context.Context, work func(steps *budget) error) (err error) {
	limit := min(cmp.Or(o.MaxSteps, DefaultSteps), maxSteps)
	room := defaultRoom * max(limit, DefaultSteps) / DefaultSteps
	steps := &budget{diag.NewBudget(ctx, limit), room}
	switch finished, cancelled := diag.Guard(func() { err = work(steps) }); {
	case finished || cancelled != nil:
		return cmp.Or(cancelled, err)
	case steps.room < 0:
		return fmt.Errorf("%w: there is no result within the %d MiB that %d steps may keep", ErrStepLimit, room>>20, limit)
	}
	return fmt.Errorf("%w: there is no result within %d steps", ErrStepLimit, limit)
}

// keep takes room for so many items.
func keep[T any](items int, b *budget) {
	if b.room -= int64(items) * int64(unsafe.Sizeof(*new(T))); b.room < 0 {
		b.Exhaust()
	}
}

// grown returns s with space for n more. It doubles, where append would copy a long slice five times over.
func grown[T any](s []T, n int, b *budget) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return double(s, n, b)
}

func double[T any](s []T, n int, b *budget) []T {
	more := max(n, len(s), 16)
	keep[T](more, b)
	return append(make([]T, 0, len(s)+more), s...)
}
