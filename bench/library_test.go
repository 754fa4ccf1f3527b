package main

import "testing"

func TestLibraryAnswersAgree(t *testing.T) {
	for _, j := range jobs {
		var answers []string
		for _, l := range languages {
			if !j.writtenIn(l) {
				continue
			}
			r, err := timeEntry(1, trial{l.name, j.function, 400}.load)
			if answers = append(answers, r.Answer); err != nil || r.Answer != answers[0] {
				t.Errorf("%s: %s answers %q and %v, and Tarry %q", j.name, l.name, r.Answer, err, answers[0])
			}
		}
		if len(answers) < 2 {
			t.Errorf("%s has no peer", j.name)
		}
	}
}
