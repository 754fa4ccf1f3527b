package verify_test

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tarry/tarry/internal/verify"
)

// Each is two bodies, which run at once. An outcome is their results, and then x and y.
var litmus = []struct{ name, left, right, want string }{
	{"lost update", `tx (fun () -> put x (get x + 1))`, `tx (fun () -> put x (get x + 1))`, "[0,0,2,0]"},
	{"write skew", `tx (fun () -> put x (get y + 1))`, `tx (fun () -> put y (get x + 1))`, "[0,0,1,2] [0,0,2,1]"},
	{"torn read", `tx (fun () -> set x 1; put y 1)`, `tx (fun () -> get x + get y)`, "[0,0,1,1] [0,2,1,1]"},
	{"zombie", `tx (fun () -> set x 1; put y 1)`, `tx (fun () -> if get x <> get y then raise Exit else 0)`, "[0,0,1,1]"},
	{"repeated read", `tx (fun () -> put x 1) + tx (fun () -> put x 0)`, `tx (fun () -> get x + get x)`, "[0,0,0,0] [0,2,0,0]"},
	{"separate blocks", `tx (fun () -> put x 1)`, `tx (fun () -> get x) + tx (fun () -> get x)`,
		"[0,0,1,0] [0,1,1,0] [0,2,1,0]"},
	{"own write", `tx (fun () -> set x 1; get x)`, `0`, "[1,0,1,0]"},
	{"branch rollback", `tx (fun () -> set x 1; or_else (fun () -> set x 2; retry ()) (fun () -> get x))`, `0`, "[1,0,1,0]"},
	{"deep rollback", `tx (fun () -> let n = get y + 7 in n + or_else (fun () -> deep x 3) (fun () -> n + get x))`,
		`0`, "[14,0,0,0]"},
	{"left bias", `tx (fun () -> or_else (fun () -> 1) (fun () -> 2))`, `0`, "[1,0,0,0]"},
	{"no backtracking", `tx (fun () -> if or_else (fun () -> 1) (fun () -> 2) = 1 then retry () else 0)`, `0`, "deadlock"},
	{"abort", `try tx (fun () -> set x 1; raise Exit) with Exit -> 9`, `0`, "[9,0,0,0]"},
	{"catch", `tx (fun () -> set y 1; try set x 1; fail_unless y 0 with Exit -> get x)`, `0`, "[0,0,0,1]"},
	{"raise in a branch", `try tx (fun () -> or_else (fun () -> raise Exit) (fun () -> 2)) with Exit -> 9`, `0`, "[9,0,0,0]"},
	{"retry under try", `tx (fun () -> or_else (fun () -> try retry () with _ -> 1) (fun () -> 2))`, `0`, "[2,0,0,0]"},
	{"wake-up", `tx (fun () -> wait x)`, `tx (fun () -> put x 1)`, "[1,0,1,0]"},
	{"wake on left read", `tx (fun () -> or_else (fun () -> wait x) (fun () -> wait y))`, `tx (fun () -> put x 1)`, "[1,0,1,0]"},
	{"wake on caught read", `tx (fun () -> try fail_unless x 1 with Exit -> retry ())`, `tx (fun () -> put x 1)`, "[1,0,1,0]"},
	{"empty wait set", `tx retry`, `0`, "deadlock"},
}

const litmusFrame = `open Stm
let table = shared "table" 0
let tx = atomic
let put v n = set v n; 0
let wait v = check (get v > 0); get v
let fail_unless v n = if get v <> n then raise Exit else n
let rec deep v n = if n <= 0 then wait v else 1 + deep v (n - 1)
let runs f g = let a = Test.start ~id:"a" f in let b = Test.start ~id:"b" g in let l = Flow.join a in (l, Flow.join b)
let main () =
  let x, y = %s in
  let l, r = %s (fun () -> %s) (fun () -> %s) in
  tx (fun () -> (l, r, get x, get y))`

const private, shared = `(make 0, make 0)`, `(at table "x", at table "y")`

func TestTransactions(t *testing.T) {
	for _, c := range litmus {
		for _, setting := range []struct {
			variables, together string
			anyOrder            bool
		}{{private, "Flow.both", true}, {shared, "Flow.both", true}, {shared, "runs", false}} {
			report, err := only(t, fmt.Sprintf(litmusFrame, setting.variables, setting.together, c.left, c.right)).
				Verify(t.Context(), verify.Options{AnyOrder: setting.anyOrder})
			if got := summary(t, report, err); got != c.want || report.Coverage != verify.Exhaustive {
				t.Errorf("%s, %v: got %s, want %s", c.name, setting, got, c.want)
			}
		}
	}
}

func TestTransactionsAreBisimilar(t *testing.T) {
	for _, c := range litmus {
		for _, variables := range []string{private, shared} {
			report, err := only(t, fmt.Sprintf(litmusFrame, variables, "Flow.both", c.left, c.right)).
				Bisimulate(t.Context(), everything)
			if got := summary(t, report, err); got != strings.TrimSuffix(c.want, "deadlock") {
				t.Errorf("%s, on %s: got %s\n%v", c.name, variables, got, report.Problems)
			}
		}
	}
}

func TestTasksAndTimersAreBisimilar(t *testing.T) {
	report, err := only(t, tasks+`let main () = let v = Stm.make 0 in
		Flow.timeout (Time.hours 1) (fun () -> bump v; Flow.on_undo (fun () -> bump v); ping (); get v)`).
		Bisimulate(t.Context(), verify.Options{MaxFaults: -1, Cancel: true})
	if got := summary(t, report, err); got != "1 null" {
		t.Error(got, report.Problems)
	}
}

var atomicSize = flag.Int("atomic", 7, "the size of the largest programs of the Atomic language to compare")

// atomicPrograms returns those of at most so many nodes, over the numbers 0 and 1 and two variables:
//
//	program     = number | program + program | fork program | atomic transaction
//	transaction = number | transaction + transaction | read variable | write variable transaction
func atomicPrograms(size int) []string {
	programs, transactions := [][]string{1: {"0", "1"}}, [][]string{1: {"0", "1", "Stm.get x", "Stm.get y"}}
	sums := func(of [][]string, n int) (all []string) {
		for left := 1; left < n-1; left++ {
			for _, a := range of[left] {
				for _, b := range of[n-1-left] {
					all = append(all, fmt.Sprintf("(%s + %s)", a, b))
				}
			}
		}
		return all
	}
	for n := 2; n <= size; n++ {
		p, s := sums(programs, n), sums(transactions, n)
		for _, body := range programs[n-1] {
			p = append(p, fmt.Sprintf("fork (fun () -> %s)", body))
		}
		for _, body := range transactions[n-1] {
			p = append(p, fmt.Sprintf("Stm.atomic (fun () -> %s)", body))
			s = append(s, fmt.Sprintf("write x (%s)", body), fmt.Sprintf("write y (%s)", body))
		}
		programs, transactions = append(programs, p), append(transactions, s)
	}
	return slices.Concat(programs...)
}

func TestTheAtomicLanguageIsBisimilar(t *testing.T) {
	if testing.Short() {
		t.Skip("it compares thousands of programs")
	}
	usual := debug.SetGCPercent(1000) // so little is live that collecting would take a third of the time
	t.Cleanup(func() { debug.SetGCPercent(usual) })
	programs := atomicPrograms(*atomicSize)
	if want := map[int]int{7: 8346, 9: 196074}[*atomicSize]; want != 0 && len(programs) != want {
		t.Fatalf("there are %d programs, want %d", len(programs), want)
	}
	var states atomic.Int64
	t.Cleanup(func() { t.Logf("%d programs, %d states", len(programs), states.Load()) })
	for batch := range slices.Chunk(programs, 250) {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			source, names := "let fork f = ignore (Flow.fork f); 0\nlet write v n = Stm.set v n; n\n", []string{}
			for i, program := range batch {
				names = append(names, fmt.Sprint("p", i))
				source += fmt.Sprintf("let p%d () = let x = Stm.make 0 in let y = Stm.make 0 in %s\n", i, program)
			}
			p := load(t, source, "", names...)
			for i, entry := range p.Cases {
				report, err := caseOf(t, p, entry).Bisimulate(t.Context(), everything)
				if err != nil || len(report.Problems) > 0 || len(report.Outcomes) == 0 {
					t.Fatalf("%s: %v %v", batch[i], err, report)
				}
				states.Add(int64(report.States))
			}
		})
	}
}
