package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/tarry/tarry/internal/diag"
)

// Verify explores a case. The error is the context's, or a fault of the checker's own.
func (c *Case) Verify(ctx context.Context, options Options) (*Report, error) {
	s := &search{
		world: c.newWorld(ctx, c.newMachine(), options, searching),
		seen:  map[fingerprint]int32{}, found: map[symptom]*finding{}, tally: tally{outcomes: map[string]bool{}},
	}
	if s.explore(); s.err == nil {
		s.findLivelock()
	}
	report := &Report{Coverage: Exhaustive, States: len(s.places)}
	if s.cutBy != "" && s.err == nil {
		report.Coverage = Sampled
		report.Bounds = append(report.Bounds, s.describeCut(s.sample()))
	}
	if s.err != nil {
		return nil, s.err
	}
	report.Bounds = append(report.Bounds, slices.Sorted(maps.Keys(s.bounds))...)
	if len(report.Bounds) > 0 && report.Coverage == Exhaustive {
		report.Coverage = Bounded
	}
	s.addOutcomesTo(report)
	forks := s.findForks()
	for _, f := range slices.SortedFunc(maps.Values(s.found), (*finding).compare) {
		s.retell(f, forks)
		report.Problems = append(report.Problems, f.Problem)
	}
	return report, s.err
}

type search struct {
	*world
	places []place
	seen   map[fingerprint]int32
	queues [][]int32 // of the places still to be left, by their faults
	found  map[symptom]*finding
	tally

	cutBy string // the limit that stopped it, if any
	cutAt int    // the faults of the place where it did
}

// A place is a state that the search has reached.
type place struct {
	way
	print fingerprint
	saved *saved // until it has been left in every way

	// To find livelocks.
	exits []exit // that need no fault
	alive bool   // it has an exit that ends the case, or makes progress
}

// A way is the best that is known to a place, or to a problem.
type way struct {
	from          int32 // -1 at the start
	choices       Schedule
	faults, steps int
}

func (w way) compare(other way) int {
	return cmp.Or(cmp.Compare(w.faults, other.faults), cmp.Compare(w.steps, other.steps))
}

type exit struct {
	to      int32
	choices Schedule
}

// Problems with one symptom are reported once.
type symptom struct {
	kind Kind
	at   diag.Span
}

type finding struct {
	*Problem
	way
}

func (f *finding) compare(other *finding) int {
	return cmp.Or(f.way.compare(other.way), cmp.Compare(f.Span.Start, other.Span.Start), cmp.Compare(f.Kind, other.Kind))
}

func (s *search) explore() {
	s.chooser = &odometer{}
	s.begin()
	s.arrive(way{from: -1})
	for faults, left := 0, 0; faults < len(s.queues); faults++ {
		// A place that was reached with a fault may be deeper than those that others in its queue lead to.
		slices.SortStableFunc(s.queues[faults], func(a, b int32) int { return s.places[a].compare(s.places[b].way) })
		entered := s.queues[faults]
		for s.queues[faults] = nil; len(entered)+len(s.queues[faults]) > 0 && s.err == nil; {
			queue := &s.queues[faults]
			if len(*queue) == 0 || len(entered) > 0 && s.places[entered[0]].steps <= s.places[(*queue)[0]].steps {
				queue = &entered
			}
			at := (*queue)[0]
			if *queue = (*queue)[1:]; s.places[at].saved == nil {
				continue
			}
			if !s.leave(at) {
				s.cutAt = faults
				return
			}
			if left++; s.options.Progress != nil {
				s.options.Progress(len(s.places), len(s.places)-left, faults)
			}
		}
	}
}

// leave takes every step from a place, unless it reaches a limit first.
func (s *search) leave(at int32) bool {
	from, choices := s.places[at], &odometer{}
	s.chooser = choices
	for tried, more := 0, true; more && s.err == nil; tried, more = tried+1, choices.turn() {
		if s.cutBy = s.limit(s.world, max(len(s.places), tried)); s.cutBy != "" {
			return false
		}
		// A crash at any point is harmless if what was saved there is all that there is to know.
		if s.load(from.saved); tried == 0 && !s.over && s.fingerprint() != from.print {
			s.err = errors.New("a saved run did not come back as it was, which is a fault in Tarry")
			break
		}
		s.advance()
		taken := way{at, slices.Clone(choices.digits), from.faults + s.faults, from.steps + 1}
		if s.tooMany(taken.faults) {
			continue
		}
		if to := s.arrive(taken); s.faults > 0 {
			continue
		} else if to < 0 || s.progressed {
			s.places[at].alive = true
		} else {
			s.places[at].exits = append(s.places[at].exits, exit{to, taken.choices})
		}
	}
	s.held -= from.saved.size()
	s.places[at].saved = nil
	return true
}

// arrive notes where a step has left the world, and returns that place, or -1 if it is over.
func (s *search) arrive(by way) int32 {
	if s.record(by); s.over {
		return -1
	}
	print := s.fingerprint()
	at, known := s.seen[print]
	if !known {
		at = int32(len(s.places))
		s.seen[print], s.places = at, append(s.places, place{print: print})
	} else if p := &s.places[at]; p.saved == nil || by.compare(p.way) >= 0 {
		return at
	} else {
		s.held -= p.saved.size()
	}
	p := &s.places[at]
	p.way, p.saved = by, s.save()
	for s.held += p.saved.size(); len(s.queues) <= by.faults; {
		s.queues = append(s.queues, nil)
	}
	s.queues[by.faults] = append(s.queues[by.faults], at)
	return at
}

// record keeps the outcome and the problems that a way has led to.
func (s *search) record(by way) {
	s.addOutcome(s.outcome)
	for _, problem := range s.problems {
		key := symptom{problem.Kind, problem.Span}
		if earlier := s.found[key]; earlier == nil || by.compare(earlier.way) < 0 {
			s.found[key] = &finding{problem, by}
		}
	}
}

// findLivelock looks for a place from which no schedule without a fault ever ends.
func (s *search) findLivelock() {
	entries := make([][]int32, len(s.places))
	var alive []int32
	for at := range s.places {
		p := &s.places[at]
		if p.alive = p.alive || p.saved != nil; p.alive {
			alive = append(alive, int32(at))
		}
		for _, e := range p.exits {
			entries[e.to] = append(entries[e.to], int32(at))
		}
	}
	for ; len(alive) > 0; alive = alive[1:] {
		for _, from := range entries[alive[0]] {
			if !s.places[from].alive {
				s.places[from].alive, alive = true, append(alive, from)
			}
		}
	}
	doomed := -1
	for at, p := range s.places {
		if !p.alive && (doomed < 0 || p.compare(s.places[doomed].way) < 0) {
			doomed = at
		}
	}
	if doomed < 0 {
		return
	}
	// Its story goes once round the loop.
	lasso := way{from: int32(doomed), faults: s.places[doomed].faults, steps: s.places[doomed].steps}
	for at, passed := int32(doomed), map[int32]bool{}; !passed[at]; lasso.steps++ {
		next := s.places[at].exits[0]
		passed[at], at, lasso.choices = true, next.to, append(lasso.choices, next.choices...)
	}
	const message = "It keeps moving, but comes back to a state that it was in, and can never end."
	s.found[symptom{kind: Livelock}] = &finding{&Problem{Kind: Livelock, Message: message}, lasso}
}

// The effort of sampling.
const (
	maxSamples     = 2000
	maxSampleSteps = 5000
)

// sample plays random schedules, the same each time, for about as long as the search took. It returns how many.
func (s *search) sample() (samples int) {
	random := rand.New(rand.NewPCG(1, 1))
	s.work = 0
	able := func() bool { return s.work <= s.options.maxWork()/4 && s.err == nil }
	for moves := 0; samples < maxSamples && moves/20 < s.options.maxStates() && able(); samples++ {
		dice := &die{random: random}
		s.chooser = dice
		s.begin()
		for steps := 1; steps <= maxSampleSteps && !s.over && able(); steps++ {
			if s.advance(); s.tooMany(s.faults) {
				break
			}
			s.record(way{-1, dice.thrown, s.faults, steps})
			s.problems = nil
		}
		moves += s.moves
	}
	return samples
}

func (s *search) describeCut(samples int) string {
	covered := ""
	if s.cutAt > 0 {
		covered = fmt.Sprintf(", having tried every schedule with no more faults than %d", s.cutAt-1)
	}
	return fmt.Sprintf("the search reached its limit of %s%s, and then tried %d random schedules", s.cutBy, covered, samples)
}
