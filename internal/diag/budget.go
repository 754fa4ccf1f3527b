package diag

import "context"

// A Budget bounds the work of one compilation, so that no program can hang the compiler. It counts work and not
// time, so that a program is accepted or refused alike on every machine.
type Budget struct {
	ctx  context.Context
	left int64
	poll int64 // the context is looked at when less than this is left
}

// pollEvery is the work between two looks at the context.
const pollEvery = 1 << 12

// NewBudget returns a budget of so many units, each about one node visited.
func NewBudget(ctx context.Context, units int64) *Budget {
	return &Budget{ctx, units, max(0, units-pollEvery)}
}

// exhausted unwinds a stage that may go no further. Its cause is nil unless the context ended.
type exhausted struct{ cause error }

// Spend takes units from the budget. When none are left, or the context has ended, it unwinds to Guard.
func (b *Budget) Spend(units int) {
	if b.left -= int64(units); b.left < b.poll {
		b.check()
	}
}

func (b *Budget) check() {
	if b.left < 0 {
		panic(exhausted{})
	}
	if b.ctx.Err() != nil {
		panic(exhausted{context.Cause(b.ctx)})
	}
	b.poll = max(0, b.left-pollEvery)
}

// Grant adds units to the budget.
func (b *Budget) Grant(units int64) { b.left, b.poll = b.left+units, b.poll+units }

// Exhaust unwinds to Guard at once, for a stage that has reached some other limit on its work.
func (b *Budget) Exhaust() { panic(exhausted{}) }

// Guard runs stage and reports whether it finished within its budget. The error is the context's, if that ended.
func Guard(stage func()) (finished bool, err error) {
	defer func() {
		if r := recover(); r != nil {
			stop, ok := r.(exhausted)
			if !ok {
				panic(r)
			}
			err = stop.cause
		}
	}()
	stage()
	return true, nil
}
