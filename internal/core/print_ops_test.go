package core

import (
	"slices"
	"testing"
)

func TestEveryOpCanBePrinted(t *testing.T) {
	byHand := []Op{StringConcat, FloatMath1, FloatMath2, FormatInt, FormatFloat}
	for op := range opCount {
		if (meanings[op] == "") != slices.Contains(byHand, op) {
			t.Errorf("%s should have just one meaning in the public library", op)
		}
	}
}
