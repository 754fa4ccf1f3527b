package flatten

import (
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// The code under test is compiled as it would be to run: a task is still a request. Each function that is handed to
// the Test module gets an entry of its own, a runner, which takes that function as data and then its arguments. The
// request names the runner by its index, so the explorer can call the function whenever it likes.

// A Suite is a program to be explored. Besides its cases, its entries are its runners and its child runs.
type Suite struct {
	Program  *core.Program
	Stage    *core.Entry     // waits for ever, while the explorer launches the others beside it
	Cases    []*core.Entry   // the marked definitions, or else the one entry that was asked for
	Marked   bool            // which of those
	Restarts []*core.Entry   // where Flow.restart may begin, in order of definition
	Counted  map[string]bool // the externals that Test.calls is given
}

// The names of the Test module's requests, with their arguments. A runner is an index into the program's entries.
const (
	TestFake   = "Test.fake"   // the stand-in, its runner, and the external's name
	TestStart  = "Test.start"  // the body, its runner, and the run's id
	TestAlways = "Test.always" // the check, and its runner
	TestSend   = "Test.send"   // the run's id as an option, the signal's name, its key, and its value
	TestCalls  = "Test.calls"  // the external's name
	TestChoose = "Test.choose" // how many choices there are
)

// suiteRoots is what a flattener needs to build a Suite.
type suiteRoots struct {
	Suite
	runners map[*core.External]*core.Func
}

// ProgramSuite returns the definitions in options.File that have a mark, "test" or "verify". If there are none, or
// the mark is empty, the cases are options.Entries. The error is as Program's.
func ProgramSuite(budget *diag.Budget, source *typed.Program, options Options, mark string) (*Suite, error) {
	var suite *Suite
	program, err := build(budget, source, options.File, func(f *flattener) {
		f.suite = &suiteRoots{Suite{Counted: map[string]bool{}}, map[*core.External]*core.Func{}}
		suite = &f.suite.Suite
		f.addCases(options, mark)
	})
	if err != nil {
		return nil, err
	}
	// A function that only a transaction may call is no entry, whatever its parameters. Runners keep their indices.
	does := program.Doings()
	suite.Restarts = slices.DeleteFunc(suite.Restarts, func(e *core.Entry) bool {
		unfit := does[e.Func.ID]&core.DoesStm != 0
		if unfit {
			e.Func = suite.Stage.Func
		}
		return unfit
	})
	program.Seal()
	suite.Program = program
	return suite, nil
}

func (f *flattener) addCases(options Options, mark string) {
	exports := f.markedCases(options.File, mark)
	if f.suite.Marked = len(exports) > 0; f.suite.Marked {
		f.evaluateItems()
		for _, export := range exports {
			f.addEntry(export, nil)
		}
	} else if len(options.Entries) > 0 {
		f.addEntries(f.chooseEntries(options), f.evaluateItems(), options)
	}
	f.suite.Cases = slices.Clone(f.program.Entries)

	unit := []*core.Type{core.UnitType}
	f.define("Test.stage", f.newFunc("", unit, core.UnitType), nil, func(*builder) core.Expr {
		forever := &core.External{Service: core.Signal, Name: "Test.stage", Params: unit, Result: core.UnitType}
		return &core.Request{External: forever, Args: []core.Atom{core.Unit{}}}
	})
	f.suite.Stage = f.lastEntry()
}

func (f *flattener) lastEntry() *core.Entry { return f.program.Entries[len(f.program.Entries)-1] }

func (f *flattener) markedCases(file *diag.File, mark string) (cases []typed.Export) {
	for _, g := range f.source.Items {
		for _, b := range g.Bindings {
			at := b.Value.Where().Span
			if _, marked := b.Attribute(mark); !marked || at.File != file {
				continue
			}
			if v := typed.NameOf(b.Pattern); v != nil && f.isCase(v) {
				cases = append(cases, typed.Export{Name: v.Path, Var: v})
				continue
			} else if v != nil {
				at = v.Span
			}
			f.refuse("bad-test", at, "A case needs a name, takes `()`, and returns a bool or unit.",
				fmt.Sprintf("Write `let[@%s] name () = ... = expected`.", mark))
		}
	}
	return cases
}

func (f *flattener) isCase(v *typed.Var) bool {
	f.blame = v.Span
	params, result := f.uncurry(f.entryType(v))
	open := len(v.Generic()) > 0 && result.Role == core.JSONRole // it can only raise
	return slices.Equal(params, []*core.Type{core.UnitType}) && (result == core.BoolType || result == core.UnitType || open)
}

// addTargets gives a suite the entries that a request for x may begin.
func (f *flattener) addTargets(x *core.External) {
	if f.suite == nil || x.Service != core.Child && x.Service != core.Restart {
		return
	}
	defer func(blame diag.Span) { f.blame = blame }(f.blame)
	for _, export := range f.source.Exports {
		v := export.Var
		if v.Library || v.External != nil || marked(v) || x.Service == core.Child && export.Name != x.Name ||
			!f.overPlainData(v.Type) {
			continue
		}
		if params, _ := f.uncurry(f.entryType(v)); x.Service == core.Restart && !x.Params[0].Spreads(params) {
			continue
		}
		if f.program.Entry(export.Name) == nil {
			f.addEntry(export, nil)
		}
		if x.Service == core.Restart {
			f.suite.Restarts = append(f.suite.Restarts, f.program.Entry(export.Name))
		}
	}
}

// testing emits a function of the Test module.
func (b *builder) testing(name string, args []value, result *core.Type, at *core.Place) core.Atom {
	ask := func(service core.Service, result *core.Type, args ...core.Atom) *core.Request {
		x := &core.External{Service: service, Name: name, Params: slices.Clone(b.typesOf(args)), Result: result}
		if b.suite == nil {
			x.Span = b.blame // where a host will refuse it
		}
		return &core.Request{External: x, Args: args, Place: at}
	}
	handOver := func(fn value, arity int, rest ...core.Atom) core.Atom {
		stored := b.store(fn)
		runner := b.addRunner(b.fn.TypeOf(stored), arity)
		request := ask(core.Test, result, append([]core.Atom{stored, core.Int(len(b.program.Entries) - 1)}, rest...)...)
		b.suite.runners[request.External] = runner
		return b.emit(request, result)
	}
	switch {
	case name == TestChoose:
		return b.emit(ask(core.Function, result, args[0].atom), result)
	case name == TestCalls:
		x := b.namedExternal(name, args[0])
		if b.suite != nil {
			b.suite.Counted[x.Name] = true
		}
		return b.emit(ask(core.Function, result, core.String(x.Name)), result)
	case b.suite == nil: // outside a suite it is a task that nothing serves
		b.emit(ask(core.Task, core.UnitType, core.Unit{}), core.UnitType)
		return b.emit(b.unreachable(), result)
	case name == TestFake:
		x := b.namedExternal(name, args[0])
		return handOver(args[1], len(x.Params), core.String(x.Name))
	case name == TestStart:
		b.requireData(result.Args[0], "A run returns")
		return handOver(args[1], 1, args[0].atom)
	case name == TestAlways:
		return handOver(args[0], 1)
	}
	x := b.namedExternal(name, args[1])
	if x.Service != core.Signal || len(x.Params) != 1 {
		b.refuse("bad-test", b.blame, fmt.Sprintf("`Test.send` needs a signal of one parameter, and `%s` is not one.", x.Name),
			"Declare it with `[@@signal]`, or give a task a stand-in with `Test.fake`.")
	}
	return b.emit(ask(core.Test, result, args[0].atom, core.String(x.Name), b.store(args[2]), b.store(args[3])), result)
}

// namedExternal returns the external that v is. If it is none, that is an error, and the result only a placeholder.
func (b *builder) namedExternal(taker string, v value) *core.External {
	if c := v.fn; c != nil && c.code.builtin != nil && c.given == 0 {
		if declared := c.code.external; declared != nil && declared.External.Name[0] != '%' {
			return b.hostExternal(declared, c.code.builtin)
		}
	}
	b.refuse("bad-test", b.blame, fmt.Sprintf("`%s` needs an external, by name.", taker),
		"Only what is declared with `external` reaches the host. Other functions run as they are.")
	return &core.External{}
}

// addRunner adds an entry that applies a function of type t to so many arguments.
func (b *builder) addRunner(t *core.Type, arity int) *core.Func {
	params := []*core.Type{t}
	for i := range arity {
		params = append(params, resultAfter(t, i).Args[0])
	}
	fn := b.newFunc("", params, resultAfter(t, arity))
	fn.Span = b.blame
	name := fmt.Sprint("Test.runner", len(b.program.Entries))
	b.program.Entries = append(b.program.Entries, &core.Entry{Name: name, Func: fn})
	b.enqueue(fn, func(b *builder) core.Expr {
		given := values(parameters(fn)...)
		return b.store(b.apply(given[0], given[1:], nil))
	})
	return fn
}
