package slab_test

import (
	"slices"
	"testing"

	"github.com/tarry/tarry/internal/slab"
)

func TestValuesNeverOverlap(t *testing.T) {
	var s slab.Of[int]
	var singles []*int
	var lists [][]int
	var long []int
	for n := range 600 {
		singles, long = append(singles, s.New(n)), s.Append(long, n)
		lists = append(lists, s.List(slices.Repeat([]int{n}, n)...))
	}
	for _, list := range lists {
		_ = append(list, -1)
	}
	for n, list := range lists {
		if *singles[n] != n || long[n] != n || !slices.Equal(list, slices.Repeat([]int{n}, n)) {
			t.Fatalf("at %d: %d, %d and %v", n, *singles[n], long[n], list)
		}
	}
}

func TestResetReusesZeroedMemory(t *testing.T) {
	var s slab.Of[int]
	use := func() {
		for range 20 {
			pair := s.Make(2)
			if pair[0] != 0 || pair[1] != 0 {
				t.Fatalf("got %v", pair)
			}
			pair[0], pair[1] = 1, *s.New(2)
		}
		s.Reset()
	}
	use()
	use()
	if allocations := testing.AllocsPerRun(1, use); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
