package bridge_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/bridge"
)

func replying[Out any](out Out) bridge.Task {
	return bridge.NewTask(func(context.Context, int) (Out, error) { return out, nil })
}

// finishes reports whether a program whose function is f runs in place to its end, in a mebibyte.
func finishes[Out, In any](t *testing.T, source string, f bridge.Task, in In) bool {
	return inPlace(t, bindProgram[In, Out](t, source, map[string]bridge.Task{"f": f}).direct(1e9), &in, new(Out))
}

func TestWhatIsKeptInPlaceCountsTowardsTheLimit(t *testing.T) {
	type wide struct {
		N   int
		Pad [1 << 16]byte
	}
	const keep = `external f : int -> %s = "f" [@@pure] let main l = List.length (List.map (fun n -> %s (f n)) l)`
	page := strings.Repeat("x", 1<<16)
	for length, fits := range map[int]bool{2: true, 300: false} {
		numbers := make([]int, length)
		if finishes[int](t, fmt.Sprintf(keep, "string", "Fun.id"), replying(page), numbers) != fits {
			t.Errorf("%d strings from the host", length)
		}
		if !fits && finishes[int](t, fmt.Sprintf(keep, "string list", "List.hd"), replying([]string{page}), numbers) {
			t.Errorf("%d lists from the host", length)
		}
		if finishes[[]*wide](t, `type r = { n : int } let main l = List.map (fun n -> { n }) l`, nil, numbers) != fits {
			t.Errorf("%d wide results", length)
		}
		if finishes[int](t, `type r = { n : int } module M = Map.Make (Int)
			let main (l, m) = List.fold_left (fun a r -> a + r.n) 0 (List.map (fun n -> M.find n m) l)`, nil, struct {
			L []int
			M map[int]wide
		}{numbers, map[int]wide{0: {}}}) != fits {
			t.Errorf("%d wide items of a map", length)
		}
	}
}

func TestTheTypeOfAReplyIsLearnt(t *testing.T) {
	var reply any = []any{"a"}
	b := bindProgram[int, int](t, `external f : int -> string list = "f" [@@pure] let main n = List.length (f n)`,
		map[string]bridge.Task{"f": bridge.NewTask(func(context.Context, int) (any, error) { return reply, nil })})
	first := b.direct(1e6)
	reply = []string{"a"}
	if must(b.onMachine(t.Context(), new(int))); !first.Outdated() {
		t.Error("the first translation still stands")
	}
	if got := 0; !inPlace(t, b.direct(1e6), new(int), &got) || got != 1 {
		t.Errorf("got %d in place", got)
	}
}

func TestTranslationDoesNotUnfoldSharedValues(t *testing.T) {
	types, lets := "type t0 = { v : int }\n", "let x0 = { v = n } in "
	for i := 1; i <= 50; i++ {
		types += fmt.Sprintf("type t%d = { a%[1]d : t%d; b%[1]d : t%[2]d }\n", i, i-1)
		lets += fmt.Sprintf("let x%d = { a%[1]d = x%d; b%[1]d = x%[2]d } in ", i, i-1)
	}
	if finishes[int](t, types+"let main n = "+lets+"List.length (List.rev (if n > 0 then [x50] else []))", nil, 1) {
		t.Error("so large a value fitted in a frame")
	}
}
