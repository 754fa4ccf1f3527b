package verify

import "math/rand/v2"

// A chooser settles what a world leaves open.
type chooser interface {
	// choose returns one of so many options, of which there are at least two. The last few are faults.
	choose(options, faults int) int
}

// A script makes the choices that it was given, and then the first.
type script struct {
	given  Schedule
	made   int
	misfit bool // one of them was not on offer
}

func (s *script) choose(options, _ int) int {
	if s.made++; s.made > len(s.given) {
		return 0
	}
	choice := s.given[s.made-1]
	s.misfit = s.misfit || choice >= options
	return min(choice, options-1)
}

// An odometer goes through all the ways of making the choices in a step, though each may decide which come after it.
type odometer struct {
	digits Schedule
	bases  []int
	made   int
}

func (o *odometer) choose(options, _ int) int {
	if o.made++; o.made > len(o.digits) {
		o.digits, o.bases = append(o.digits, 0), append(o.bases, options)
	}
	return o.digits[o.made-1]
}

// turn moves on to the next way, and reports whether there is one.
func (o *odometer) turn() bool {
	o.made = 0
	for last := len(o.digits) - 1; last >= 0; last-- {
		if o.digits[last]++; o.digits[last] < o.bases[last] {
			return true
		}
		o.digits, o.bases = o.digits[:last], o.bases[:last]
	}
	return false
}

// A die chooses at random. It makes faults rare, or few schedules would get far.
type die struct {
	random *rand.Rand
	thrown Schedule
}

func (d *die) choose(options, faults int) int {
	const faultOdds = 16
	choice := d.random.IntN(options - faults)
	if faults > 0 && d.random.IntN(faultOdds) == 0 {
		choice = options - faults + d.random.IntN(faults)
	}
	d.thrown = append(d.thrown, choice)
	return choice
}
