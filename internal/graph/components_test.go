package graph

import (
	"reflect"
	"testing"
)

func TestComponents(t *testing.T) {
	edges := map[int][]int{0: {1, 4}, 1: {2}, 2: {3, 1}, 3: {3}, 4: {3, 0}, 5: {4}, 6: {5}}
	got := Components([]int{0, 2, 5}, func(n int) []int { return edges[n] })
	if want := [][]int{{3}, {1, 2}, {0, 4}, {5}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
