package fiber_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

// Each case is two sides that run at once, on variables that start at 0. A transaction is in brackets. An ending is
// what the left side gives, -1 if it raises, and then x and y.
var transactions = []struct{ name, left, right, want string }{
	{"lost update", "[set x (get x + 1)]; 0", "[set x (get x + 1)]", "(0, 2, 0)"},
	{"write skew", "[set x (get y + 1)]; 0", "[set y (get x + 1)]", "(0, 1, 2) | (0, 2, 1)"},
	{"torn read", "[get x + get y]", "[set x 1; set y 1]", "(0, 1, 1) | (2, 1, 1)"},
	{"zombie", `[if get x <> get y then (Debug.log "zombie"; raise E) else 0]`, "[set x 1; set y 1]", "(0, 1, 1)"},
	{"repeated read", "[get x + get x]", "[set x 1]; [set x 0]", "(0, 0, 0) | (2, 0, 0)"},
	{"separate blocks", "[get x] + [get x]", "[set x 1]", "(0, 1, 0) | (1, 1, 0) | (2, 1, 0)"},
	{"own write", "[set x 1; get x]", "()", "(1, 1, 0)"},
	{"branch rollback", "[set x 1; or_else (fun () -> set x 2; retry ()) (fun () -> get x)]", "()", "(1, 1, 0)"},
	{"left bias", "[or_else (fun () -> 1) (fun () -> 2)]", "()", "(1, 0, 0)"},
	{"no backtracking", "[if or_else (fun () -> 1) (fun () -> 2) = 1 then retry () else 0]", "()", "blocked"},
	{"abort", "[set x 1; raise E]", "()", "(-1, 0, 0)"},
	{"catch", "[set y 1; try set x 1; raise E with E -> get x]", "()", "(0, 0, 1)"},
	{"raise in a branch", "[or_else (fun () -> raise E) (fun () -> 2)]", "()", "(-1, 0, 0)"},
	{"retry under try", "[or_else (fun () -> try retry () with _ -> 1) (fun () -> 2)]", "()", "(2, 0, 0)"},
	{"wake-up", "[check (get x <> 0); 1]", "[set x 1]", "(1, 1, 0)"},
	{"wake on left read", "[or_else (fun () -> check (get x <> 0)) (fun () -> check (get y <> 0)); 1]",
		"[set x 1]", "(1, 1, 0)"},
	{"wake on caught read", "[try if get x = 0 then raise E else 1 with E -> retry ()]", "[set x 1]", "(1, 1, 0)"},
	{"empty wait set", "[retry ()]", "[set x 1]", "blocked"},
	{"catch around a choice", "[try or_else (fun () -> set x 1; raise E) (fun () -> 2) with E -> set y 3; get x]",
		"()", "(0, 0, 3)"},
	{"a branch's writes join the try's", "[try or_else (fun () -> set x 1) ignore; set y 1; raise E with E -> 5]",
		"()", "(5, 0, 0)"},
	{"blind write", "[let seen = get x in set y 1; seen]", "[set x 1; set y 2]", "(0, 1, 2) | (1, 1, 1)"},
}

func sides(left, right string) string {
	return strings.NewReplacer("[", "atomic (fun () -> ", "]", ")").Replace(fmt.Sprintf(`
		open Stm
		let table = shared "table" 0
		let left x y : int = try %s with E -> -1
		let right x y = %s
		let run x y =
		  let seen, () = Flow.both (fun () -> left x y) (fun () -> right x y) in
		  [(seen, get x, get y)]
		let x = at table "x" and y = at table "y"
		let left_alone () = left x y
		let right_alone () = right x y
		let final () = [(get x, get y)]
	`, left, right))
}

func TestTransactions(t *testing.T) {
	for _, c := range transactions {
		t.Run(c.name, func(t *testing.T) {
			for variables, main := range map[string]string{"private": "run (make 0) (make 0)", "shared": "run x y"} {
				p := compile(t, sides(c.left, c.right)+"let main () = "+main)
				for _, m := range p.machines() {
					for _, interleave := range []bool{false, true} {
						if got := strings.Join(p.explore(t, m, fiber.Options{Interleave: interleave}), " | "); got != c.want {
							t.Errorf("%s, on %T, interleaved %v: got %s, want %s", variables, m, interleave, got, c.want)
						}
					}
				}
			}
		})
	}
}

// A rival lets another run take a step before each of the chosen calls.
type rival struct {
	fiber.Variables
	schedule uint // a bit for each call
	move     func()
}

func (r *rival) turn() {
	if r.schedule&1 != 0 {
		r.move()
	}
	r.schedule >>= 1
}

func (r *rival) Fetch(ctx context.Context, name fiber.Name, reads []fiber.Read) ([]byte, int64, error) {
	r.turn()
	return r.Variables.Fetch(ctx, name, reads)
}

func (r *rival) Commit(ctx context.Context, reads []fiber.Read, writes []fiber.Write) error {
	r.turn()
	return r.Variables.Commit(ctx, reads, writes)
}

func (r *rival) Park(ctx context.Context, reads []fiber.Read) error {
	r.turn()
	return r.Variables.Park(ctx, reads)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// alone runs an entry as far as it goes.
func (p program) alone(t *testing.T, m state.Threaded, variables fiber.Variables, entry string) *world {
	t.Helper()
	w := p.world(m, fiber.Options{Variables: variables})
	must(t, w.start(t.Context(), entry))
	must(t, w.Advance(t.Context()))
	return w
}

func TestTransactionsBetweenRuns(t *testing.T) {
	for _, c := range transactions {
		t.Run(c.name, func(t *testing.T) {
			p := compile(t, sides(c.left, c.right))
			for i, m := range p.machines() {
				endings, other := map[string]bool{}, p.machines()[1-i]
				for schedule := range uint(1 << 5) {
					endings[p.compete(t, m, other, schedule)] = true
				}
				if got := strings.Join(slices.Sorted(maps.Keys(endings)), " | "); got != c.want {
					t.Errorf("on %T: got %s, want %s", m, got, c.want)
				}
			}
		})
	}
}

// compete runs the two sides as two runs, and returns their ending.
func (p program) compete(t *testing.T, m, other state.Threaded, schedule uint) string {
	var memory fiber.Memory
	var wakes []fiber.Name
	right, started := p.world(other, fiber.Options{Variables: memory.Connect(nil)}), false
	move := func() {
		if !started {
			started = true
			must(t, right.start(t.Context(), "right_alone"))
		} else if !right.Ended() {
			must(t, right.Step(t.Context(), right.Ready()[0]))
		}
	}
	client := memory.Connect(func(name fiber.Name) { wakes = append(wakes, name) })
	defer client.Close()
	left := p.alone(t, m, &rival{client, schedule, move}, "left_alone")
	move()
	must(t, right.Advance(t.Context()))
	for _, name := range wakes {
		left.Wake(name)
	}
	if must(t, left.Advance(t.Context())); !left.Ended() {
		return "blocked"
	}
	final := p.alone(t, other, memory.Connect(nil), "final").ending()
	return "(" + left.ending() + ", " + final[1:] + strings.Join(left.log, "")
}

// A crashing store saves the run within each commit, and turns down the first.
type crashing struct {
	fiber.Variables
	world *world
	saved [][]byte
}

func (c *crashing) Commit(ctx context.Context, reads []fiber.Read, writes []fiber.Write) error {
	if c.saved = append(c.saved, c.world.Save(nil, c.world.codec)); len(c.saved) == 1 {
		return fiber.ErrConflict
	}
	return c.Variables.Commit(ctx, reads, writes)
}

func TestACommitIsSavedAsDoneAndCanBeTakenBack(t *testing.T) {
	p := compile(t, `open Stm
		let table = shared "table" 0
		let main () =
		  let mine = make 0 and x = at table "" in
		  Flow.both
		    (fun () -> atomic (fun () -> check (get mine > 0); get mine))
		    (fun () -> atomic (fun () -> modify mine succ; modify x succ); atomic (fun () -> get x))`)
	for i, m := range p.machines() {
		store := &crashing{Variables: new(fiber.Memory).Connect(nil)}
		store.world = p.world(m, fiber.Options{Variables: store})
		w := store.world
		must(t, w.start(t.Context(), "main"))
		must(t, w.Advance(t.Context()))
		if _, steps := p.play(t, p.machines()[i]); w.ending() != "(1, 1)" || m.Steps() != steps {
			t.Errorf("after a conflict: %s in %d steps, where one attempt takes %d", w.ending(), m.Steps(), steps)
		}
		w.restore(t, p.machines()[1-i], store.saved[1])
		if must(t, w.Advance(t.Context())); w.ending() != "(1, 1)" || len(store.saved) != 2 {
			t.Errorf("from within the commit: %s, after %d commits", w.ending(), len(store.saved))
		}
	}
}

func TestALongTransactionIsNotStarved(t *testing.T) {
	p := compile(t, `open Stm
		let table = shared "table" 0
		let x = at table "x"
		let short () = atomic (fun () -> modify x succ)
		let long () = atomic (fun () -> let n = get x in Debug.log "attempt"; for _ = 1 to 500_000 do () done; set x (n + 1))
		let final () = atomic (fun () -> get x)`)
	var (
		memory  fiber.Memory
		writers sync.WaitGroup
		done    atomic.Bool
		added   atomic.Int64
	)
	for range 3 {
		writers.Go(func() {
			for m := vm.New(p.code, limits); !done.Load(); added.Add(1) {
				p.alone(t, m, memory.Connect(nil), "short")
			}
		})
	}
	m := vm.New(p.code, limits)
	for range 5 {
		if attempts := len(p.alone(t, m, memory.Connect(nil), "long").log); attempts > 2 {
			t.Errorf("it took %d attempts", attempts)
		}
		added.Add(1)
	}
	done.Store(true)
	writers.Wait()
	if got := p.alone(t, m, memory.Connect(nil), "final").ending(); got != fmt.Sprint(added.Load()) {
		t.Errorf("the total is %s, after %d additions", got, added.Load())
	}
}

func TestASharedMapIsPutInItsReadersOrder(t *testing.T) {
	var memory fiber.Memory
	for _, c := range []struct{ order, want string }{{"a b", "[1; 2; 3]"}, {"b a", "[3; 2; 1]"}} {
		p := compile(t, `module S = Set.Make (struct type t = int let compare a b = 0 + compare `+c.order+` end)
			let table = Stm.shared "table" S.empty
			let add v = if S.is_empty (Stm.get v) then Stm.set v (S.of_list [2; 3; 1]); Stm.get v
			let main () = S.elements (Stm.atomic (fun () -> add (Stm.at table "")))`)
		if got := p.alone(t, vm.New(p.code, limits), memory.Connect(nil), "main").ending(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
