package verify

import (
	"fmt"
	"maps"
	"slices"
)

// A count of states alone would bound neither time nor memory, since one state may be large or slow to leave.
const (
	workPerState = 16 << 10 // on average; a unit is a byte that is restored, or stepsPerWork steps
	stepsPerWork = 8
	workPerWait  = 4 // that is looked at for a move

	maxHeld     = 256 << 20 // bytes of the states that are still to be left
	maxOutcomes = 16 << 20  // bytes
)

func (o Options) maxWork() int64 { return int64(min(o.maxStates(), 1<<30)) * workPerState }

// A tally is what an exploration has gathered.
type tally struct {
	held         int
	outcomes     map[string]bool
	outcomeBytes int
}

func (t *tally) addOutcome(outcome []byte) {
	if outcome != nil && !t.outcomes[string(outcome)] && t.outcomeBytes <= maxOutcomes {
		t.outcomes[string(outcome)] = true
		t.outcomeBytes += len(outcome)
	}
}

func (t *tally) addOutcomesTo(report *Report) {
	for _, outcome := range slices.Sorted(maps.Keys(t.outcomes)) {
		report.Outcomes = append(report.Outcomes, []byte(outcome))
	}
}

// limit names the one that w has reached with so many states, or is empty.
func (t *tally) limit(w *world, states int) string {
	switch {
	case states >= w.options.maxStates():
		return fmt.Sprintf("%d states", w.options.maxStates())
	case w.work > w.options.maxWork():
		return fmt.Sprintf("the work that %d ordinary states take", w.options.maxStates())
	case t.held > maxHeld:
		return fmt.Sprintf("%d MiB of waiting states", maxHeld>>20)
	case t.outcomeBytes > maxOutcomes:
		return fmt.Sprintf("%d MiB of outcomes", maxOutcomes>>20)
	}
	return ""
}

// size estimates the bytes that s holds.
func (s *saved) size() int {
	const entry = 100 // of one of the books
	n := len(s.run) + len(s.outcome) + entry*(len(s.calls)+len(s.actors)+len(s.letters)+len(s.started)+len(s.invariants))
	for _, c := range s.calls {
		n += len(c.answer.text)
	}
	for _, l := range s.letters {
		n += len(l.value)
	}
	return n
}
