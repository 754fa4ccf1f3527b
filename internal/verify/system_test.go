package verify

import (
	"fmt"
	"strings"
	"testing"
)

func TestWeakBisimilarity(t *testing.T) {
	// An edge is a state, a label and a state, and - is silent. The states to compare are 0 and 5.
	for _, c := range []struct {
		name, edges   string
		similar, loop bool
		trace         string
	}{
		{"silent steps", "0a1 1b2 5-6 6a7 7-8 8b9", true, false, ""},
		{"a missing step", "0a1 1b2 5a6", false, false, "ab"},
		{"an early choice", "0a1 1b2 1c3 5a6 5a7 6b8 7c9", false, false, ""},
		{"a silent choice", "0a1 0b2 5a6 5-7 7b8", false, false, ""},
		{"visible cycles", "0a0 5a6 6-7 7a5", true, false, ""},
		{"a silent cycle", "0a1 5-6 6-5 6a7", true, true, ""},
	} {
		g := &system{edges: make([][]edge, 10), labels: []string{""}, numbers: map[string]int32{"": silent}}
		for e := range strings.FieldsSeq(c.edges) {
			g.addEdge(int32(e[0]-'0'), strings.Trim(e[1:2], "-"), int32(e[2]-'0'))
		}
		groups, cyclic := g.collapse()
		classes, err := g.classes(t.Context(), groups)
		labels, _, _ := g.distinguish([2]int32{0, 5}, 100)
		trace := ""
		for _, label := range labels {
			trace += g.labels[label]
		}
		got := fmt.Sprint(classes[0] == classes[5], cyclic != nil, trace, err)
		if want := fmt.Sprint(c.similar, c.loop, c.trace, nil); got != want {
			t.Errorf("%s: got %s, want %s", c.name, got, want)
		}
	}
}
