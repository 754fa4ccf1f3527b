package verify_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/verify"
)

var everything = verify.Options{MaxFaults: -1}

func load(t testing.TB, source, mark string, entries ...string) *verify.Program {
	t.Helper()
	p, err := verify.Compile(t.Context(), "t.ml", []byte(source), mark, compile.Options{Entries: entries}, state.Limits{})
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, source)
	}
	return p
}

func caseOf(t testing.TB, p *verify.Program, entry *core.Entry) *verify.Case {
	t.Helper()
	c, err := p.Case(entry, nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// only returns the one let[@verify] case in source, or else its main.
func only(t testing.TB, source string) *verify.Case {
	t.Helper()
	p := load(t, source, "verify", "main")
	return caseOf(t, p, p.Cases[0])
}

// summary lists a report's outcomes, and then the kinds of its problems.
func summary(t testing.TB, report *verify.Report, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, outcome := range report.Outcomes {
		words = append(words, string(outcome))
	}
	for _, problem := range report.Problems {
		words = append(words, string(problem.Kind))
	}
	return strings.Join(words, " ")
}

func TestCasesThatPass(t *testing.T) {
	source, err := os.ReadFile("testdata/passing.ml")
	if err != nil {
		t.Fatal(err)
	}
	for _, mark := range []string{"test", "verify"} {
		p := load(t, string(source), mark)
		for _, entry := range p.Cases {
			t.Run(entry.Name, func(t *testing.T) {
				c := caseOf(t, p, entry)
				report, err := c.Test(t.Context())
				if mark == "verify" && err == nil {
					report, err = c.Verify(t.Context(), everything)
				}
				if got := summary(t, report, err); got != "true" && got != "null" || len(report.Bounds) > 0 {
					t.Error(got, report.Bounds, report.Problems)
				}
			})
		}
	}
}

const tasks = `external ping : unit -> unit = "ping"
external ready : unit -> bool = "ready"
external once : unit -> unit = "once" [@@at_most_once]
external name : unit -> string = "name"
external go : unit -> bool = "go" [@@signal]
external rate : int -> int = "rate" [@@pure]
let get v = Stm.atomic (fun () -> Stm.get v)
let set v n = Stm.atomic (fun () -> Stm.set v n)
let bump v = Stm.atomic (fun () -> Stm.modify v succ)
let pause n = Flow.sleep (Time.hours n)
`

const fakeHTTP = `let sends request = let n = Stm.make 0 in
	Test.fake_http (fun _ _ _ _ -> bump n; { Http.status = 200; headers = []; body = "ok" });
	let said = try (request () : Http.response).body with Task_failed _ -> "failed" | Task_unknown _ -> "unknown" in
	(said, get n)
let main () = sends `

func TestWhatASearchFinds(t *testing.T) {
	cancelling, failingUndo := verify.Options{MaxFaults: -1, Cancel: true}, verify.Options{MaxFaults: -1, FailUndo: true}
	for _, c := range []struct {
		name, source string
		options      verify.Options
		want         string
		coverage     verify.Coverage // if it is not exhaustive
	}{
		{"every answer", `let main () = (ready (), go ())`, everything,
			"[false,false] [false,true] [true,false] [true,true] exception", ""},
		{"no faults", `let main () = ping ()`, verify.Options{}, "null", verify.Bounded},
		{"one fault", `let tries () = try ping (); 0 with _ -> 1 let main () = tries () + tries ()`,
			verify.Options{MaxFaults: 1}, "0 1", verify.Bounded},
		{"sample values", `let main () = try name () with _ -> ""`, everything, `"" "sample"`, verify.Bounded},
		{"at most once", `let main () = try once (); 0 with Task_failed _ -> 1 | Task_unknown _ -> 2`, everything, "0 1 2", ""},
		{"order of replies", `let say n () = (try ping () with _ -> ()); n let main () = Flow.race (say 1) (say 2)`,
			everything, "1 2", ""},
		{"a timer beats a task", `let main () = Flow.timeout (Time.days 9) go`, everything, "false null true", ""},
		{"timers keep their order", `let main () = Flow.race (fun () -> pause 1; pause 1; 1) (fun () -> pause 3; 2)`,
			everything, "1", ""},
		{"a task takes any time", `let main () = let v = Stm.make 0 in
			ignore (Flow.fork (fun () -> ignore (go ()); set v 1; pause 1; set v 2)); pause 3; get v`, everything, "0 1 2", ""},
		{"every choice", `let main () = Test.choose [ 10; 20 ] + Flow.random 2`, everything, "10 11 20 21", ""},
		{"choices are not memoised", `let rec sum n = if n <= 0 then Test.choose [ 0; 1 ] else sum (n - 1) + sum (n - 1)
			let main () = sum 2`, everything, "0 1 2 3 4", ""},
		{"a repeat", `let main () = let n = Stm.make 0 in Test.fake ping (fun () -> bump n); (try ping () with _ -> ()); get n`,
			everything, "0 1 2", ""},
		{"no repeat at most once", `let main () = let n = Stm.make 0 in Test.fake once (fun () -> bump n);
			(try once () with _ -> ()); get n`, everything, "0 1", ""},
		{"any response", `let main () = try (Http.request "GET" "u").status with Task_failed _ -> -1`,
			everything, "-1 200 404 500", verify.Bounded},
		{"a POST is not repeated", fakeHTTP + `(fun () -> Http.request "POST" "u")`, everything,
			`["failed",0] ["ok",1] ["unknown",0] ["unknown",1]`, ""},
		{"unless it may be retried", fakeHTTP + `(fun () -> Http.request ~retry:1 "POST" "u")`, everything,
			`["failed",0] ["ok",1] ["ok",2]`, ""},
		{"runs compete", `let stock = Stm.shared "s" 1
			let buy () = let v = Stm.at stock "" in get v > 0 && (set v 0; true)
			let[@verify] one () = let a = Test.start ~id:"a" buy in let b = Test.start ~id:"b" buy in Flow.join a <> Flow.join b`,
			everything, "false true assertion", ""},
		{"an invariant", `let main () = let v = Stm.make 0 in Test.always (fun () -> Stm.get v < 2); bump v; bump v; set v 0`,
			everything, "invariant", ""},
		{"an invariant outlives the case", `let[@verify] late () = let v = Stm.make 0 in Test.always (fun () -> Stm.get v = 0);
			ignore (Test.start ~id:"a" (fun () -> bump v))`, everything, "null invariant", ""},
		{"an assertion in a run", `let[@verify] inside () = ignore (Test.start ~id:"a" (fun () -> assert (ready ())))`,
			everything, "null assertion", ""},
		{"a deadlock", `let locks = Stm.shared "locks" false
			let take k = Stm.atomic (fun () -> let v = Stm.at locks k in Stm.check (not (Stm.get v)); Stm.set v true)
			let use a b () = take a; take b; set (Stm.at locks a) false; set (Stm.at locks b) false
			let[@verify] two () = List.iter Flow.join [ Test.start ~id:"a" (use "x" "y"); Test.start ~id:"b" (use "y" "x") ]`,
			everything, "null deadlock", ""},
		{"a spin", `let rec spin v = if get v = 0 then spin v
			let main () = let v = Stm.make 0 in ignore (Flow.fork (fun () -> bump v)); spin v`, everything, "livelock", ""},
		{"a poll that can end", `let rec poll () = if not (try ready () with _ -> false) then (pause 1; poll ())
			let main () = poll ()`, everything, "null", ""},
		{"a poll that cannot", `let rec poll () = if not (ready ()) then (pause 1; poll ())
			let main () = Test.fake ready (fun () -> false); poll ()`, everything, "livelock exception", ""},
		{"a server", `let rec serve () : unit = ignore (go ()); serve () let main () = serve ()`, everything, "", ""},
		{"a restart", `let main () = if go () then 1 else Flow.restart ()`, everything, "1", ""},
		{"an undo that raises", `let main () = Flow.on_undo (fun () -> failwith "no"); go ()`, cancelling,
			"false true failed-undo", ""},
		{"undo tasks succeed", `let main () = Flow.on_undo ping; go ()`, cancelling, "false true", ""},
		{"undo tasks may fail", `let main () = try Flow.scope (fun () -> Flow.on_undo ping; raise Exit) with Exit -> ()`,
			failingUndo, "null failed-undo", ""},
		{"an overflow", `let main () = if go () then max_int + Flow.random 1 + 1 else 0`, everything, "0 fault", ""},
		{"a top-level value raises", `let n : int = failwith "early" let main () = n`, everything, "exception", ""},
		{"no stand-in", `let main () = rate 1`, everything, "misuse", ""},
		{"one id twice", `let main () = for _ = 1 to 2 do ignore (Test.start ~id:"a" go) done`, everything, "misuse", ""},
		{"no such run", `let main () = Test.send ~run:"b" go () true`, everything, "misuse", ""},
		{"past the limit", `let rec count n = assert (n < 9); if go () then count (n + 1) else if go () then count n
			let main () = count 0`, verify.Options{MaxFaults: -1, MaxStates: 10}, "null", verify.Sampled},
	} {
		t.Run(c.name, func(t *testing.T) {
			subject := only(t, tasks+c.source)
			report, err := subject.Verify(t.Context(), c.options)
			got := summary(t, report, err)
			if c.coverage == verify.Sampled {
				got = strings.TrimSuffix(got, " assertion") // which a sample may happen upon
			}
			if got != c.want || (c.coverage == "") != (report.Coverage == verify.Exhaustive) ||
				c.coverage != "" && report.Coverage != c.coverage {
				t.Errorf("got %q, %s; want %q, %s\n%v", got, report.Coverage, c.want, c.coverage, report.Problems)
			}
			for _, problem := range report.Problems {
				if problem.Kind != verify.Livelock {
					replays(t, subject, c.options, problem)
				}
			}
		})
	}
}

func replays(t *testing.T, c *verify.Case, options verify.Options, problem *verify.Problem) {
	t.Helper()
	schedule, err := verify.ParseSchedule(problem.Schedule.String())
	if err != nil {
		t.Fatal(err)
	}
	again, err := c.Replay(t.Context(), options, schedule)
	if err != nil {
		t.Fatal(err)
	}
	if len(again.Problems) == 0 || again.Problems[0].Message != problem.Message ||
		len(again.Story) < len(problem.Story) || !slices.Equal(again.Story[:len(problem.Story)], problem.Story) {
		t.Errorf("replaying %v\ngave %v", problem, again.Problems)
	}
}

func TestSamplingGoesDeeperThanTheSearch(t *testing.T) {
	c := only(t, tasks+`let rec count n = assert (n < 500); count (n + if go () then 1 else 2) let main () : unit = count 0`)
	report, err := c.Verify(t.Context(), verify.Options{MaxStates: 50})
	if got := summary(t, report, err); got != "assertion" || report.Coverage != verify.Sampled {
		t.Fatal(got, report.Coverage)
	}
	replays(t, c, verify.Options{}, report.Problems[0])
}

func TestLargeOrSlowStatesEndASearchSooner(t *testing.T) {
	for want, source := range map[string]string{
		"work": `let rec count s n = if go () then count s (n + 1) else String.length s + n
			let main () = count (String.make 1_000_000 'x') 0`,
		"ordinary states": `let rec spin n = if n > 0 then spin (n - 1)
			let rec count n : unit = if go () then count (n + 1) else spin (2_000_000 + n) let main () = count 0`,
		"outcomes": `let main () = String.make (4_000_000 + Flow.random 9) 'x'`,
	} {
		report, err := only(t, tasks+source).Verify(t.Context(), verify.Options{MaxStates: 500})
		if err != nil || report.Coverage != verify.Sampled || report.States > 100 || !strings.Contains(report.Bounds[0], want) {
			t.Errorf("%s: %v, %d states, %q", want, err, report.States, report.Bounds)
		}
	}
}

func TestAScheduleHasTheFewestFaultsAndThenChoices(t *testing.T) {
	c := only(t, tasks+`let rec count n = assert (n < 3); count (try ping (); n + if go () then 1 else 0 with _ -> 3)
		let main () : unit = count 0`)
	report, err := c.Verify(t.Context(), everything)
	if got := summary(t, report, err); got != "assertion" || report.Problems[0].Schedule.String() != "0.1.0.1.0.1" {
		t.Error(got, report.Problems[0].Schedule)
	}
}

func TestTheContextEndsASearch(t *testing.T) {
	c := only(t, tasks+`let rec count n : unit = count (n + if go () then 1 else 2) let main () = count 0`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := c.Verify(ctx, verify.Options{Progress: func(_, _, _ int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func FuzzParseSchedule(f *testing.F) {
	f.Add("0.12.3")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := verify.ParseSchedule(text); err == nil {
			if again, err := verify.ParseSchedule(s.String()); err != nil || again.String() != s.String() {
				t.Error(s, again, err)
			}
		}
	})
}

// branches returns a program of so many parallel branches, each of two tasks with their compensations.
func branches(count int) string {
	source := `external step : int -> unit = "step" external undo : int -> unit = "undo"
		let act n = step n; Flow.on_undo (fun () -> undo n)
		let main () = try Flow.scope (fun () -> `
	for n := range count {
		source += fmt.Sprintf("ignore (Flow.fork (fun () -> act %d; act %d)); ", 2*n, 2*n+1)
	}
	return source + "true) with Task_failed _ -> false"
}

func TestStatesAreMerged(t *testing.T) {
	report, err := only(t, branches(4)).Verify(t.Context(), everything)
	if got := summary(t, report, err); got != "false true" || report.Coverage != verify.Exhaustive || report.States > 2500 {
		t.Error(got, report.Coverage, report.States)
	}
}

func BenchmarkFourBranches(b *testing.B) {
	c := only(b, branches(4))
	for b.Loop() {
		report, err := c.Verify(b.Context(), everything)
		summary(b, report, err)
		b.ReportMetric(float64(report.States), "states")
	}
}

// Each failure is a problem of its own, whose story begins as the one before it does.
func TestStoriesShareTheirBeginnings(t *testing.T) {
	allocations := func(calls int) float64 {
		c := only(t, tasks+"let main () = "+strings.Repeat("ping (); ", calls)+"true")
		var report *verify.Report
		count := testing.AllocsPerRun(1, func() { report, _ = c.Verify(t.Context(), everything) })
		if len(report.Problems) != calls {
			t.Fatalf("%d calls gave %d problems", calls, len(report.Problems))
		}
		for _, problem := range []*verify.Problem{report.Problems[1], report.Problems[calls-1]} {
			again, err := c.Replay(t.Context(), everything, problem.Schedule)
			if err != nil || !slices.Equal(again.Story, problem.Story) {
				t.Errorf("%v: the replay tells %v of %v", err, again, problem)
			}
		}
		return count
	}
	if growth := allocations(400) / allocations(40); growth > 12 {
		t.Errorf("ten times the calls take %.1f times the allocations", growth)
	}
}
