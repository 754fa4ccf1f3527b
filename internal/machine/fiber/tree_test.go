package fiber_test

import (
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/machine/fiber"
)

func TestSagas(t *testing.T) {
	const failure = " | raise Not_found"
	for body, want := range map[string]string{
		`step "a"; step "b"; step "c"`:                                    "() abc" + failure,
		`ignore (Flow.both a b)`:                                          "() ab" + failure,
		`Flow.race a b`:                                                   "() a | () b" + failure,
		`Flow.timeout (Time.days 1) (fun () -> a (); b ())`:               "None | Some () ab" + failure,
		`Flow.race (fun () -> ignore (Flow.both a b)) c; step "d"`:        "() abd | () cd" + failure,
		`ignore (Flow.map ~limit:2 step ["a"; "b"])`:                      "() ab" + failure,
		`a (); Flow.commit b; c ()`:                                       "() abc" + failure + failure + " ab",
		`Flow.race (fun () -> a (); Flow.commit b) (fun () -> nap 1); ()`: "() | () ab" + failure,
	} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			p := compile(t, `let a () = step "a" and b () = step "b" and c () = step "c"
				let main () = `+body)
			for _, m := range p.machines() {
				if got := strings.Join(p.explore(t, m, fiber.Options{}), " | "); got != want {
					t.Errorf("on %T:\n got %s\nwant %s", m, got, want)
				}
			}
		})
	}
}

var scripts = []struct{ name, body, want string }{
	{"the queue is first in, first out",
		`scope (fun () -> go (fun () -> say "a"; go (fun () -> say "c")); go (fun () -> say "b"); say "parent")`,
		"parent a b c => ()"},
	{"fibers wake in the order in which they parked",
		`let x = Stm.make false and y = Stm.make false in
		let after v name () = Stm.(atomic (fun () -> check (get v))); say name in
		go (fun () -> nap 1; after x "a" ()); go (after y "b"); go (after x "c");
		nap 2; Stm.(atomic (fun () -> set x true; set y true)); say "writer"`,
		"writer b c a => ()"},
	{"a child's entries stand where it was forked",
		`step "a"; let f = fork (fun () -> nap 1; step "b") in scope (fun () -> step "c"); join f; step "d"; raise E`,
		"act:a act:c act:b act:d undo:d undo:c undo:b undo:a => raise E"},
	{"a failed scope undoes only its own work",
		`step "a"; (try scope (fun () -> step "b"; act "bad") with Not_found -> say "caught"); 1`,
		"act:a act:b act:bad undo:b caught => 1"},
	{"a failed undo does not stop the rest",
		`step "a"; on_undo (fun () -> undo "bad"); step "c"; raise E`,
		"act:a act:c undo:c undo:bad undo-failed:Not_found undo:a => raise E"},
	{"an undo's own entries run only if it fails",
		`on_undo (fun () -> step "x"; raise Exit); on_undo (fun () -> step "y"); raise E`,
		"act:y act:x undo:x undo-failed:Exit => raise E"},
	{"the first exception wins",
		`go (fun () -> raise E); go (fun () -> raise Exit); nap 1; say "not reached"`, "lost:Exit => raise E"},
	{"no handler catches a cancellation",
		`let f = fork (fun () -> try nap 5 with _ -> say "caught") in nap 1; cancel f;
		try join f; "joined" with Was_cancelled -> "cancelled"`, `=> "cancelled"`},
	{"a finished fiber is undone by a cancel",
		`let f = fork (fun () -> step "a"; 1) in ignore (join f); cancel f; step "b"; try join f with Was_cancelled -> 2`,
		"act:a act:b undo:a => 2"},
	{"until its scope has closed",
		`let f = scope (fun () -> fork (fun () -> step "a"; 1)) in cancel f; join f`, "act:a => 1"},
	{"a task that succeeds too late is undone",
		`step "cancel"; say "goes on"; step "b"`, "act:cancel interrupted:cancel goes on undo:cancel => cancelled"},
	{"a cancel does not reach into an undo",
		`on_undo (fun () -> act "cancel"; act "b"); raise E`, "act:cancel act:b => raise E"},
	{"nor into a commit, after which nothing is undone",
		`step "a"; join (fork (fun () -> step "b"));
		commit (fun () -> act "cancel"; ignore (both ignore (fun () -> act "c"))); act "d"`,
		"act:a act:b act:cancel act:c => cancelled"},
	{"a commit tests the flag on entry", `step "cancel"; commit (fun () -> say "no")`,
		"act:cancel interrupted:cancel undo:cancel => cancelled"},
	{"a failed commit drops nothing", `step "a"; commit (fun () -> step "b"; act "bad")`,
		"act:a act:b act:bad undo:b undo:a => raise Not_found"},
	{"a commit spares the entries of a loser",
		`let f = fork (fun () -> step "a") in join f; cancel f; commit ignore`, "act:a undo:a => ()"},
	{"protect on success, and not again", `protect ~finally:(fun () -> act "z") (fun () -> step "a"); raise E`,
		"act:a act:z undo:a => raise E"},
	{"protect on failure",
		`protect ~finally:(fun () -> act "z") (fun () -> step "a"; raise E)`, "act:a undo:a act:z => raise E"},
	{"protect on cancellation, past a commit",
		`timeout (Time.seconds 1) (fun () -> protect ~finally:(fun () -> act "z") (fun () -> commit ignore; nap 2))`,
		"act:z => None"},
	{"a failing finally fails its scope", `protect ~finally:(fun () -> act "bad") (fun () -> step "a")`,
		"act:a act:bad undo:a => raise Not_found"},
	{"map keeps its order and its limit",
		`map ~limit:2 (fun n -> say (string_of_int n); nap n; say "end"; n * n) [3; 1; 4]`, "3 1 end 4 end end => [9; 1; 16]"},
	{"permits go in order, past those who gave up",
		`let use name () = with_permit ~name:"n" ~key:"k" ~limit:2 (fun () -> say name; nap 10) in
		let impatient name () = ignore (timeout (Time.seconds 1) (use name)); say "gave up" in
		for _ = 1 to 2 do
		  scope (fun () -> List.iter (fun f -> go f; nap 0) [use "a"; use "b"; use "c"; impatient "x"; use "d"; use "e"])
		done`, "a b gave up c d e a b gave up c d e => ()"},
	{"a permit is given back on failure",
		`let use f = with_permit ~name:"n" ~key:"" ~limit:1 f in
		(try use (fun () -> raise E) with E -> ()); use (fun () -> 1)`, "=> 1"},
	{"restart cancels what is under way, and keeps the rest",
		`step "a"; join (fork (fun () -> step "b")); go (fun () -> step "c"; nap 9); nap 1;
		protect ~finally:(fun () -> act "z") (fun () -> restart ())`, "act:a act:b act:c act:z undo:c => restart ()"},
	{"variables and fibers compare by identity",
		`let a = Stm.make succ and b = Stm.make succ and f = fork ignore and g = fork ignore in
		(a = a, a = b, List.mem (1, b) [(1, a); (1, b)], f = g, f < g, Stm.at table "k" = Stm.at table ("" ^ "k"))`,
		"=> (true, false, true, false, true, true)"},
	{"variables and fibers hold functions, each with its own effect",
		`let inside = Stm.make (fun () -> ()) and outside = Stm.make (fun () -> act "a") and n = Stm.make 0 in
		Stm.(atomic (fun () -> set inside (fun () -> set n 7)));
		Stm.(atomic (fun () -> get inside (); get outside)) ();
		join (fork (fun () -> let k = Stm.(atomic (fun () -> get n)) in fun x -> x + k)) 1`, "act:a => 8"},
	{"a variable may hold itself",
		`let v = Stm.make Nothing in Stm.(atomic (fun () -> set v (Link v))); nap 1; Stm.(atomic (fun () -> get v)) = Link v`,
		"=> true"},
	{"long logs",
		`let vs = List.init 40 (fun i -> Stm.make [i]) in nap 1;
		let bump () = List.iter (fun v -> try Stm.modify v (List.map succ) with E -> ()) vs in
		let total () = List.fold_left (fun sum v -> sum + List.hd (Stm.get v)) 0 vs in
		Stm.(atomic (fun () -> bump (); or_else (fun () -> bump (); retry ()) (fun () -> try bump (); bump () with E -> ())));
		Stm.atomic total`, "=> 900"},
	{"deep stacks",
		`let rec down n = if n = 0 then (nap 1; nap 1; []) else let s = string_of_int n in s :: down (n - 1) in
		let a, b = both (fun () -> down 900) (fun () -> down 200) in (List.nth a 899, List.hd b)`, `=> ("1", "200")`},
	{"a retry with nothing to wait for", `Stm.atomic Stm.retry + 1`, "=> blocked"},
}

func TestScripts(t *testing.T) {
	for _, c := range scripts {
		t.Run(c.name, func(t *testing.T) {
			p := compileScript(t, c.body)
			machines := p.machines()
			want, steps := p.play(t, machines[0])
			if want != c.want {
				t.Fatalf("\n got %s\nwant %s", want, c.want)
			}
			for name, on := range map[string]int{"on the bytecode machine": 1, "moved at every step": 0} {
				if got, took := p.play(t, machines[on:]...); got != want || took != steps {
					t.Errorf("%s: %s in %d steps, and not %d", name, got, took, steps)
				}
			}
		})
	}
}

func compileScript(t testing.TB, body string) program {
	t.Helper()
	return compile(t, `open Flow
		type chain = Nothing | Link of chain Stm.var
		let table = Stm.shared "table" 0
		let go f = ignore (fork f)
		let main () = `+body)
}
