package cost_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tarry/tarry/internal/bound"
	"github.com/tarry/tarry/internal/check/cost"
	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

var update = flag.Bool("update", false, "rewrite the expected verdicts")

func compiled(t testing.TB, name, source string, options compile.Options) *compile.Result {
	t.Helper()
	options.Entries = []string{"main"}
	result, err := compile.Source(t.Context(), name, []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

var arguments = regexp.MustCompile(`^\(\* (.*) \*\)\n`)

// Each program of an archive is followed by its verdict, or by its refusal. One that has arguments is run on them too.
func TestVerdicts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		got := &txtar.Archive{Comment: archive.Comment}
		for _, file := range archive.Files {
			name, isProgram := strings.CutSuffix(file.Name, ".ml")
			if !isProgram {
				continue
			}
			result := compiled(t, file.Name, string(file.Data), compile.Options{})
			got.Files = append(got.Files, file, txtar.File{Name: name + ".out", Data: verdict(result)})
			if args := arguments.FindSubmatch(file.Data); args != nil {
				failing := bytes.Contains(file.Data, []byte("Task_failed"))
				t.Run(name, func(t *testing.T) { runWithinBound(t, result.Program, args[1], failing) })
			}
		}
		if want := txtar.Format(archive); *update {
			if err := os.WriteFile(path, txtar.Format(got), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if !bytes.Equal(txtar.Format(got), want) {
			t.Errorf("%s", diff.Diff(path, want, "got", txtar.Format(got)))
		}
	}
}

func verdict(result *compile.Result) []byte {
	var out bytes.Buffer
	if refusal := result.Refusals["main"]; refusal != nil {
		diag.Render(&out, refusal, false)
		return out.Bytes()
	}
	c := result.Program.Entry("main").Cost
	fmt.Fprintf(&out, "%v, degree %d: %s\n", c.Verdict, c.Degree(), c.Order())
	for _, f := range result.Program.Funcs {
		if f.Memo {
			fmt.Fprintf(&out, "memoised: %s\n", f.Name)
		}
	}
	return out.Bytes()
}

// runWithinBound runs the stored form of a program. Its tasks give long answers and empty ones, after
// failing for a while if they are to.
func runWithinBound(t *testing.T, p *core.Program, args []byte, failing bool) {
	stored, err := p.MarshalBinary()
	if err == nil {
		p, err = core.Load(stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	entry, ctx := p.Entry("main"), t.Context()
	m := bound.Watch(reference.New(p, state.Limits{Steps: 1e7, Memory: state.DefaultMemory}, nil), p, entry)
	r := fiber.New(m, p, silent{}, fiber.Options{})
	err = r.Start(ctx, entry.Func, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		return jsonmap.ReadArgs(h, entry.Func.ParamTypes(), args, into)
	}))
	answers := []string{"", "", strings.Repeat("long ", 40), "", "", "", "", "done"}
	for turn := 0; err == nil; turn++ {
		if err = r.Advance(ctx); err != nil || r.Ended() {
			break
		}
		switch w := slices.Collect(r.Waits())[0]; {
		case w.External.Result != core.StringType:
			err = r.Answer(ctx, w, nil)
		case failing && turn < 6:
			err = r.Fail(ctx, w, run.TaskFailed(p, "task", answers[2]))
		default:
			err = r.Answer(ctx, w, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
				into[0] = state.NewText(h, answers[(turn+2)%len(answers)])
				return nil
			}))
		}
	}
	if err == nil && r.Outcome().Ending == fiber.Failed {
		err = r.Outcome().Exception
	}
	if err != nil {
		t.Fatal(err)
	}
	if m.Tally == nil {
		t.Fatal("it is uncertified")
	}
	if m.Steps() > m.Tally.Steps() {
		t.Errorf("it took %d steps, but %s is %d", m.Steps(), entry.Cost.Exact(), m.Tally.Steps())
	}
}

// A silent driver answers every request with unit.
type silent struct{}

func (silent) Ask(context.Context, fiber.Request) (fiber.Reply, error) { return fiber.Reply{}, nil }
func (silent) Notice(fiber.Event)                                      {}

// Analyses share their memory through a pool, and none may see what another left there.
func TestCertificatesDoNotDependOnWhatCameBefore(t *testing.T) {
	const programs = 60
	stored := func(seed uint64) []byte {
		source, _ := generate(seed)
		result, err := compile.Source(t.Context(), "random.ml", []byte(source), compile.Options{})
		if err != nil {
			t.Error(err)
			return nil
		}
		data, _ := result.Program.MarshalBinary()
		return data
	}
	var forwards, backwards [programs][]byte
	var group sync.WaitGroup
	group.Go(func() {
		for seed := range uint64(programs) {
			forwards[seed] = stored(seed)
		}
	})
	for seed := range slices.Backward(backwards[:]) {
		backwards[seed] = stored(uint64(seed))
	}
	group.Wait()
	for seed := range programs {
		if !bytes.Equal(forwards[seed], backwards[seed]) {
			t.Errorf("seed %d compiled in two ways", seed)
		}
	}
}

func TestNaiveMemoisesNothing(t *testing.T) {
	const source = "let rec main n = if n < 2 then 1 else main (n - 1) + main (n - 2)"
	for naive, want := range map[bool]core.Verdict{false: core.ByValue, true: core.Uncertified} {
		p := compiled(t, "fib.ml", source, compile.Options{Naive: naive}).Program
		memoised := slices.ContainsFunc(p.Funcs, func(f *core.Func) bool { return f.Memo })
		if got := p.Entry("main").Cost.Verdict; got != want || memoised == naive {
			t.Errorf("naive %v: %v, memoised %v", naive, got, memoised)
		}
	}
}

func TestOneEntrysRefusalLeavesTheOthers(t *testing.T) {
	const source = "let rec fact n = if n = 0 then 1 else n * fact (n - 1)\nlet ten () = fact 10"
	result, err := compile.Source(t.Context(), "fact.ml", []byte(source), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Refusals) != 1 || result.Refusals["fact"] == nil || result.Program.Entry("ten").Cost.Order() != "O(1)" {
		t.Errorf("refused %v", result.Refusals)
	}
}

func repeated(format string) string {
	var text strings.Builder
	for i := range 2000 {
		text.WriteString(strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return text.String()
}

// The budget grows only in proportion to the program, so none of these can have taken quadratic work.
func TestLongFunctionsCertify(t *testing.T) {
	for name, body := range map[string]string{
		"guards": repeated(`if n = # then failwith ("bad " ^ s);`) + "s",
		"arms":   "match n with " + repeated(`| # -> s ^ "#"`) + "| _ -> s",
		"lets":   repeated(`let s = if s < "#" then s ^ "a" else String.trim s in `) + "s",
		"clamps": repeated(`print_string (String.make (max 0 (min (n - #) 20)) 'x');`) + "s",
		"tasks":  repeated(`print_string (try task s with Task_failed (_, why) -> why);`) + "s",
		"dates": `let d = Time.date ~zone:s (Time.of_unix_micros n) in ` + strings.Repeat(
			`let d = if Time.weekday d > 5 then Time.add_days d n else Time.add_months d 1 in `, 25) +
			"s ^ String.make (min 31 d.day) 'x'",
		"vast":  "List.map String.trim [" + strings.Repeat(repeated(`s; "#";`), 100) + "]",
		"items": `String.concat "" [` + repeated(`String.trim s ^ "#";`) + "]",
	} {
		source := "external task : string -> string = \"task\"\nlet main (s : string) (n : int) = " + body
		result := compiled(t, name+".ml", source, compile.Options{})
		if c := result.Program.Entry("main").Cost; c.Verdict != core.Polynomial || c.Degree() != 1 {
			t.Errorf("%s: %v %v", name, c.Order(), result.Refusals)
		}
	}
}

func TestRunningOutOfBudgetIsARefusal(t *testing.T) {
	source := "let rec main l s = state0 l s\n"
	for i := range 400 {
		source += fmt.Sprintf("and state%d l s = match l with [] -> s | n :: l -> "+
			"if n > %[1]d then state%d l (s ^ s) else state%d l s\n",
			i, (i+1)%400, i*7%400)
	}
	refusal := compiled(t, "wide.ml", source, compile.Options{}).Refusals["main"]
	if refusal == nil || !strings.Contains(refusal.Message, "budget ran out") {
		t.Errorf("got %v", refusal)
	}
}

func TestTheContextEndsIt(t *testing.T) {
	p := compiled(t, "long.ml", "let main s = "+repeated(`print_string (s ^ "#");`)+"()", compile.Options{}).Program
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cost.Certify(ctx, p, true); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkCertify times the checker alone on a rule without loops, and on so many copies of each program here.
func BenchmarkCertify(b *testing.B) {
	data, err := txtar.ParseFile("testdata/data.txtar")
	if err != nil {
		b.Fatal(err)
	}
	sources := map[string]string{"rule": string(data.Files[0].Data)}
	for _, copies := range []int{3, 30} {
		var all strings.Builder
		for i := range copies * len(data.Files) {
			if file := data.Files[i%len(data.Files)]; strings.HasSuffix(file.Name, ".ml") {
				fmt.Fprintf(&all, "module M%d = struct\n%send let entry%d = M%d.main\n", i, file.Data, i, i)
			}
		}
		sources[fmt.Sprint(strings.Count(all.String(), "\n"), "_lines")] = all.String()
	}
	for name, source := range sources {
		b.Run(name, func(b *testing.B) {
			entries := regexp.MustCompile(`\bentry\d+`).FindAllString(source, -1)
			result, err := compile.Source(b.Context(), "all.ml", []byte(source), compile.Options{Entries: entries})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if refusals, _ := cost.Certify(b.Context(), result.Program, true); len(refusals) > 0 {
					b.Fatalf("%d entries are refused", len(refusals))
				}
			}
		})
	}
}
