//go:build !race

package tarry_test

import (
	"testing"

	"github.com/tarry/tarry"
)

// Under the race detector a sync.Pool drops what it is given, so this cannot be tested there.
func TestCallAllocatesNothing(t *testing.T) {
	f := bind[basket, pair](t,
		declarations+`let main b = (List.length b.items, List.fold_left (fun n i -> n + String.length i.sku) 0 b.items)`,
		tarry.Options{})
	in, ctx := basket{[]item{{SKU: "abc"}, {SKU: "de"}}}, t.Context()
	allocations := testing.AllocsPerRun(100, func() {
		if got, err := f.Call(ctx, in); got != (pair{2, 5}) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
	if allocations != 0 {
		t.Errorf("a call allocates %v times", allocations)
	}
}
