package verify

import (
	"cmp"
	"slices"
)

// A fork is a place where the ways to two findings part. The story up to there is told once.
type fork struct {
	saved    *saved // nil until it has been told
	story    *story
	schedule Schedule
}

func (s *search) findForks() map[int32]*fork {
	forks, passed := map[int32]*fork{}, map[int32]bool{}
	for _, f := range s.found {
		at := f.from
		for ; at >= 0 && !passed[at]; at = s.places[at].from {
			passed[at] = true
		}
		if at >= 0 {
			forks[at] = &fork{}
		}
	}
	return forks
}

// retell plays a finding's schedule again, from the last fork that has been told, to put it into words.
func (s *search) retell(f *finding, forks map[int32]*fork) {
	var untold []int32
	start := &fork{story: &story{}}
	for at := f.from; at >= 0; at = s.places[at].from {
		if forks[at] != nil && forks[at].saved != nil {
			start = forks[at]
			break
		}
		untold = append(untold, at)
	}
	f.Schedule = append(Schedule{}, start.schedule...)
	s.story = start.story.clone()
	if start.saved != nil {
		s.load(start.saved)
	}
	for _, at := range slices.Backward(untold) {
		if s.follow(s.places[at].way, &f.Schedule); forks[at] != nil {
			*forks[at] = fork{s.save(), s.story.clone(), slices.Clip(f.Schedule)}
			s.load(forks[at].saved)
		}
	}
	s.follow(f.way, &f.Schedule)
	if f.Story = s.story.lines(); f.Kind == Livelock {
		f.Story = withoutRepeats(f.Story)
		f.Span = s.entry.Func.Span
		for _, line := range f.Story {
			f.Span = cmp.Or(line.Span, f.Span)
		}
	}
}

// follow takes a way from its place, where the world must be, and adds its choices to a schedule.
func (s *search) follow(w way, schedule *Schedule) {
	s.chooser, *schedule = &script{given: w.choices}, append(*schedule, w.choices...)
	steps := 0
	if w.from < 0 {
		s.begin()
	} else {
		steps = s.places[w.from].steps
	}
	for ; steps < w.steps && !s.over; steps++ {
		s.advance()
	}
}

// withoutRepeats cuts a story where it first says the same few lines twice in a row, and goes on to a third time.
func withoutRepeats(lines []Line) []Line {
	for end := 3; end <= len(lines); end++ {
		for period := 1; 3*period <= end; period++ {
			if start := end - 3*period; slices.Equal(lines[start:end-period], lines[start+period:end]) {
				return append(lines[:end-period:end-period], Line{Text: "... and so on"})
			}
		}
	}
	return lines
}
