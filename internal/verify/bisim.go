package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/machine/reference"
)

// Bisimulate checks that a case behaves alike on the two machines, with any ready fiber free to move: that whatever
// one can visibly do, the other can match, and so on for ever. It also looks for a cycle of silent steps. The error
// is the context's, or a fault of the checker's own.
func (c *Case) Bisimulate(ctx context.Context, options Options) (*Report, error) {
	g := &system{labels: []string{silent: ""}, numbers: map[string]int32{"": silent}}
	b := &builder{system: g, tally: tally{outcomes: map[string]bool{}}, bounds: map[string]bool{}}
	var starts [2]int32
	for i, w := range []*world{
		c.newWorld(ctx, reference.New(c.Suite.Program, c.limits, nil), options, comparing),
		c.newWorld(ctx, c.newMachine(), options, interleaved),
	} {
		starts[i] = int32(len(g.edges))
		limit := b.build(w)
		if w.err != nil {
			return nil, w.err
		}
		if limit != "" {
			return nil, fmt.Errorf("the machines cannot be compared, since %s %w of %s", machineNames[i], ErrTooLarge, limit)
		}
	}
	report := &Report{Coverage: Exhaustive, States: len(g.edges), Bounds: slices.Sorted(maps.Keys(b.bounds))}
	if len(report.Bounds) > 0 {
		report.Coverage = Bounded
	}
	b.addOutcomesTo(report)
	problem := func(kind Kind, message string, trace []int32) {
		p := &Problem{Kind: kind, Span: c.entry.Func.Span, Message: message}
		for _, label := range trace {
			p.Story = append(p.Story, Line{Text: g.labels[label]})
		}
		report.Problems = append(report.Problems, p)
	}

	groups, cyclic := g.collapse()
	classes, err := g.classes(ctx, groups)
	if err != nil {
		return nil, err
	}
	if classes[starts[0]] != classes[starts[1]] {
		if trace, side, found := g.distinguish(starts, options.maxStates()); found {
			problem(Mismatch, fmt.Sprintf("Only %s can take the last of these steps.", machineNames[side]), trace)
		} else {
			problem(Mismatch, "The machines differ in when they settle a choice.", nil)
		}
	}
	if len(cyclic) > 0 {
		at, side := slices.Min(cyclic), 0
		if at >= starts[1] {
			side = 1
		}
		problem(Livelock, fmt.Sprintf("After these steps, %s can go round for ever and do nothing.", machineNames[side]),
			g.traceTo(starts[side], at))
	}
	return report, nil
}

var machineNames = [...]string{"the reference machine", "the bytecode machine"}

// ErrTooLarge is part of Bisimulate's error for a case that is past Options.MaxStates.
var ErrTooLarge = errors.New("reached the limit")

// A builder adds all that a world can do to a system.
type builder struct {
	*system
	tally
	bounds map[string]bool
}

// build returns the limit that stopped it, if any. The first state that it adds is where the world begins.
func (b *builder) build(w *world) (limit string) {
	type key struct {
		fingerprint
		faults int // only if they are limited
	}
	type visit struct {
		*saved
		at     int32
		faults int
	}
	first, seen := len(b.edges), map[key]int32{}
	var queue []visit
	arrive := func(from int32, faults int) {
		b.addOutcome(w.outcome)
		k := key{faults: -1}
		if !w.over {
			k = key{w.fingerprint(), faults}
		}
		to, known := seen[k]
		if !known {
			to = b.addState()
			if seen[k] = to; !w.over {
				queue = append(queue, visit{w.save(), to, faults})
				b.held += queue[len(queue)-1].size()
			}
		}
		b.addEdge(from, w.label, to)
	}
	w.bounds, w.chooser = b.bounds, &odometer{}
	w.begin()
	for arrive(b.addState(), 0); len(queue) > 0 && w.err == nil; queue = queue[1:] {
		from, choices := queue[0], &odometer{}
		queue[0], b.held, w.chooser = visit{}, b.held-from.size(), choices
		for tried, more := 0, true; more && w.err == nil; tried, more = tried+1, choices.turn() {
			if limit := b.limit(w, max(len(b.edges)-first, tried)); limit != "" {
				return limit
			}
			if w.load(from.saved); !w.over {
				w.advance()
			}
			if faults := from.faults + w.faults; w.options.MaxFaults < 0 {
				arrive(from.at, 0)
			} else if !w.tooMany(faults) {
				arrive(from.at, faults)
			}
		}
	}
	return ""
}
