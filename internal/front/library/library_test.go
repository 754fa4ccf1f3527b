package library_test

import (
	"cmp"
	"context"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/library"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

var update = flag.Bool("update", false, "rewrite the expected output of the programs that OCaml cannot run")

// ownOutput names the programs that use Tarry's additions. Every other .out file is what OCaml prints.
var ownOutput = map[string]bool{
	"additions": true, "json": true, "flow": true, "decimal": true, "time": true, "regex": true,
}

func TestPrograms(t *testing.T) {
	for _, path := range programs(t) {
		name, source := strings.TrimSuffix(filepath.Base(path), ".ml"), read(t, path)
		keys := []string{"natural_key"}
		if strings.Contains(source, "(Key)") {
			keys = append(keys, "known_key", "custom_key")
		}
		for _, key := range keys {
			t.Run(name+"/"+key, func(t *testing.T) {
				got, expected := output(t, build(t, source, key)), filepath.Join("testdata", name+".out")
				if *update && ownOutput[name] {
					if err := os.WriteFile(expected, []byte(got), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				if want := read(t, expected); got != want {
					t.Errorf("%s", diff.Diff(expected, []byte(want), "output", []byte(got)))
				}
			})
		}
	}
}

// A specialised program is printed, and so each primitive must mean the same in the library's public words.
func TestPrintedPrimitivesMeanTheSame(t *testing.T) {
	for _, name := range []string{"decimal", "time", "regex", "sorts"} {
		printed := build(t, read(t, "testdata/"+name+".ml"), "natural_key").Print()
		if got, want := output(t, build(t, printed, "natural_key")), read(t, "testdata/"+name+".out"); got != want {
			t.Errorf("%s", diff.Diff(name, []byte(want), "printed", []byte(got)))
		}
	}
}

func TestWhichOrdersTheMachineIsGiven(t *testing.T) {
	for comparison, want := range map[string]string{
		"compare a.n b.n":                                        "<.0",
		"-Int.compare a.n b.n":                                   ">.0",
		"compare b.pair a.pair":                                  ">.2.0 >.2.1",
		"compare (a.s, b.n) (b.s, a.n)":                          "<.1 >.0",
		"compare a.kind b.kind":                                  "<.4",
		"if a.s = b.s then compare a.x b.x else compare b.s a.s": ">.1 <.3",
		"if a.n < b.n then -1 else if a.n > b.n then 1 else 0":   "<.0",
		"let c = compare a.n b.n and d = compare a.s b.s in if c = 0 then d else c": "<.0 <.1",

		"if a.n < b.n then -1 else 1":                          "", // no true order
		"if a.n = b.n then 0 else 1":                           "",
		"if a.x < b.x then -1 else if a.x > b.x then 1 else 0": "", // nor is this, with nan
		"compare a.n a.n":                                      "",
		"compare a.n (fst b.pair)":                             "",
		"a.n - b.n":                                            "", // may overflow
		"compare (abs a.n) (abs b.n)":                          "",
		"if flag then compare a.n b.n else compare b.n a.n":    "",
		"if a.n = b.n then raise Exit else compare a.n b.n":    "",
		"print_string a.s; compare a.n b.n":                    "",
		"let rec spin () = spin () in spin ()":                 "",
		"0":                                                    "",

		"let c = compare a.n b.n and d = compare a.s b.s in if d = 0 then c else d": "",
	} {
		source := `type kind = A | B  type r = { n : int; s : string; pair : int * bool; x : float; kind : kind }
			let main (flag : bool) (items : r list) = List.sort (fun a b -> ` + comparison + `) items`
		got := ""
		for _, f := range build(t, source, "natural_key").Funcs {
			f.Body.Walk(func(e core.Expr) {
				if op, ok := e.(*core.Primitive); ok {
					got += f.OrderOf(op).String()
				}
			})
		}
		if got != want {
			t.Errorf("%s gives the order %q, want %q", comparison, got, want)
		}
	}
}

func TestEveryLoopHasABound(t *testing.T) {
	source := []byte(read(t, "testdata/bounds/loops.ml"))
	for _, order := range []string{"compare a b", "compare b a", "compare [ b ] [ a ]"} {
		modules := fstest.MapFS{"key.ml": {Data: []byte("type t = string let compare a b = " + order)}}
		result, err := compile.Source(t.Context(), "loops.ml", source, compile.Options{FS: modules})
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range result.Program.Entries {
			if entry.Cost.Verdict == core.Uncertified {
				t.Errorf("%s, with keys in the order %s: %v", entry.Name, order, result.Refusals[entry.Name].Message)
			}
		}
	}
}

// definition matches a value of a module or of a functor, with the end of any doc comment just before it.
var definition = regexp.MustCompile(`(?m)(\*\)\n)?^(  )?(?:let(?: rec)?|external) (?:\( (\S+) \)|(\w+))`)

func TestEveryPublicValueIsDocumentedAndExercised(t *testing.T) {
	var tests strings.Builder
	tests.WriteString(read(t, "../../../cmd/tarry/testdata/http.txtar")) // which has a server
	tests.WriteString(read(t, "../../verify/testdata/passing.ml"))       // which has a virtual world
	for _, path := range programs(t) {
		if name := strings.TrimSuffix(filepath.Base(path), ".ml"); ownOutput[name] {
			tests.WriteString(read(t, path))
		}
	}
	for _, module := range library.Modules() {
		source, _ := library.Source(module)
		own, _ := os.ReadFile(filepath.Join("testdata", strings.ToLower(module)+".ml")) // a small module has none
		_, functor, isFunctor := strings.Cut(source, "\nmodule Make")
		if isFunctor {
			source = functor
		}
		for paragraph := range strings.SplitSeq(source, "\n\n") {
			found := definition.FindStringSubmatch(paragraph)
			if found == nil || (found[2] != "") != isFunctor || strings.Contains(paragraph, "[@@private]") {
				continue
			}
			if found[1] == "" {
				t.Errorf("%s.%s has no doc comment", module, found[3]+found[4])
			}
			mention := regexp.MustCompile(regexp.QuoteMeta(found[3]) + `\b` + found[4] + `\b`)
			if found[3] != "" {
				mention = regexp.MustCompile(regexp.QuoteMeta(found[3]))
			}
			if !mention.Match(own) && !mention.MatchString(tests.String()) {
				t.Errorf("no test mentions %s.%s", module, found[3]+found[4])
			}
		}
	}
}

func TestSourceKnowsOnlyModuleNames(t *testing.T) {
	for _, name := range []string{"", "list", "LIST", "List.ml", "Library", "../List"} {
		if _, ok := library.Source(name); ok {
			t.Errorf("found a module %q", name)
		}
	}
}

func programs(t *testing.T) []string {
	paths, err := filepath.Glob("testdata/*.ml")
	if err != nil || len(paths) == 0 {
		t.Fatal("no programs", err)
	}
	return paths
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func build(t *testing.T, source, key string) *core.Program {
	modules := fstest.MapFS{
		"show.ml": {Data: []byte(read(t, "testdata/modules/show.ml"))},
		"key.ml":  {Data: []byte(read(t, "testdata/modules/"+key+".ml"))},
	}
	options := compile.Options{FS: modules, Entries: []string{"main"}}
	result, err := compile.Source(t.Context(), "test.ml", []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	if err := core.Check(result.Program); err != nil {
		t.Fatal(err)
	}
	return result.Program
}

// output runs a program on both machines, which must print the same in the same number of steps.
func output(t *testing.T, p *core.Program) string {
	code, err := bytecode.Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	limits := state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory}
	fast, slow := vm.New(code, limits), reference.New(p, limits, nil)
	got, gotSlowly := transcript(t, p, fast), transcript(t, p, slow)
	if got != gotSlowly || fast.Steps() != slow.Steps() {
		t.Errorf("the machines took %d and %d steps\n%s",
			fast.Steps(), slow.Steps(), diff.Diff("vm", []byte(got), "reference", []byte(gotSlowly)))
	}
	return got
}

// A console is a driver that keeps what is printed, and shows any other request in its place. It answers with zeros.
type console struct {
	*fiber.Run
	stdout, stderr strings.Builder
}

func (c *console) show(x *core.External, args []state.Word) {
	c.stdout.WriteString("<" + x.Name + " " + state.Show(c.Heap(), x.Params[0], args[0], 80) + ">")
}

func (c *console) Notice(e fiber.Event) {
	if e.Kind == fiber.Began {
		c.show(e.Wait.External, e.Wait.Args())
	}
}

func (c *console) Ask(_ context.Context, request fiber.Request) (fiber.Reply, error) {
	switch x := request.External; x.Service {
	case core.Print:
		c.stdout.Write(c.Heap().Bytes(request.Args[0]))
	case core.PrintError:
		c.stderr.Write(c.Heap().Bytes(request.Args[0]))
	default:
		c.show(x, request.Args)
	}
	return fiber.Reply{Value: state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		if clear(into); request.External.Result == core.StringType {
			into[0] = state.NewText(h, "")
		}
		return nil
	})}, nil
}

// transcript returns standard output, and then standard error.
func transcript(t *testing.T, p *core.Program, m state.Threaded) string {
	ctx, c := t.Context(), new(console)
	c.Run = fiber.New(m, p, c, fiber.Options{})
	err := c.Start(ctx, p.Entries[0].Func, nil)
	for err == nil {
		if err = cmp.Or(c.Advance(ctx), c.Deadlock()); err != nil || c.Ended() {
			break
		}
		err = c.Answer(ctx, slices.Collect(c.Waits())[0], nil)
	}
	if err == nil && c.Outcome().Ending == fiber.Failed {
		err = c.Outcome().Exception
	}
	if err != nil {
		t.Errorf("the run ended with: %v", err)
	}
	if c.stderr.Len() > 0 {
		c.stdout.WriteString("-- standard error --\n" + c.stderr.String())
	}
	return c.stdout.String()
}
