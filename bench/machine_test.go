package main

import "testing"

// The full inputs take minutes, so this checks every program's answer on a small one.
func TestLanguagesAgree(t *testing.T) {
	for _, w := range workloads {
		w.input = 6
		if _, err := w.measure(1); err != nil {
			t.Errorf("%s: %v", w.folder, err)
		}
	}
}
