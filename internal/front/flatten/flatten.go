// Package flatten turns the typed tree, which is polymorphic and has functions as values, into core, which is neither.
//
// It evaluates the program as far as its functions go. While it compiles an expression it knows, for most values of
// function type, which code they run and what they captured (value.go). A call of such a function becomes a direct
// call of a copy made for its types and for the functions known among its arguments, with whatever those captured as
// further parameters (call.go). So List.map f xs costs what a loop written by hand would.
//
// A function that is stored in data, returned, or chosen by a branch is no longer known. It becomes a case of a
// variant, and a call of it becomes a match (closure.go), over just those cases that can reach that call (flow.go).
//
// Only what the entries and the top-level values reach is compiled, and all work is paid for from a budget, since
// both types and copies can multiply without end.
package flatten

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// Options choose a program's entries. By default they are its top-level functions over plain data.
type Options struct {
	File    *diag.File // the first file, where a missing entry is reported
	Entries []string
	IfPlain bool // leave out any of Entries that is not over plain data, and do not refuse it

	// Survey makes an entry of every top-level function, plain or not. Such a program can be studied but not run.
	Survey bool
}

// Program returns the core of source, sealed, in which no node is used twice. A function that is started as a child
// run becomes an entry too. The error is a diag.List, or the budget's context's.
func Program(budget *diag.Budget, source *typed.Program, options Options) (*core.Program, error) {
	for {
		p, err := build(budget, source, options.File, func(f *flattener) {
			exports := f.chooseEntries(options)
			f.addEntries(exports, f.evaluateItems(), options)
		})
		if err != nil || len(options.Entries) == 0 {
			return p, err
		}
		children := missingChildren(p, source, options.Entries)
		if len(children) == 0 {
			return p, nil
		}
		options.Entries = slices.Concat(options.Entries, children)
	}
}

// build returns the program that has the entries which addRoots gives it. It may call that more than once.
func build(budget *diag.Budget, source *typed.Program, file *diag.File, addRoots func(*flattener)) (*core.Program, error) {
	var carried table[*typed.Var, bool]
	for {
		f := newFlattener(budget, source, maps.Clone(carried))
		f.blame = diag.Span{File: file}
		finished, err := diag.Guard(func() { f.run(addRoots) })
		if err != nil {
			return nil, err
		}
		if !finished {
			f.errors = append(f.errors, TooLarge(f.blame))
		}
		if len(f.errors) > 0 {
			return nil, f.errors
		}
		late := f.orderGlobals()
		f.release()
		if len(late) == 0 {
			f.program.Seal()
			return f.program, nil
		}
		before := len(carried)
		for _, v := range late {
			carried.set(v, true)
		}
		if len(carried) == before {
			f.refuse("cyclic-value", late[0].Span,
				fmt.Sprintf("The compiler cannot rule out that `%s` is needed before it is computed.", late[0].Name),
				"Make it a function of `()`.")
			return nil, f.errors
		}
	}
}

type flattener struct {
	budget  *diag.Budget
	source  *typed.Program
	program *core.Program
	errors  diag.List
	blame   diag.Span // the user's code on whose account work is being done
	depth   int       // of Go's stack, where the source's nesting does not limit it
	serial  int       // the last number given to a type, a scope or a piece of code

	*workspace
	out output

	typeTable
	topLevel

	lastly    []func() // what must wait until every exception is known, or a comparison is written
	finally   func()   // if not nil, is called once all is written
	builtins  table[builtinKey, *code]
	externals table[*builtin, *core.External]
	derived   table[derivation, *core.Func]
	closures  closureTable

	writer builder // does each writing in turn

	shapes map[*core.Func]*closure // what each copy was made for; nil unless laws are to be proved
	suite  *suiteRoots             // nil unless the program is to be explored
}

func newFlattener(budget *diag.Budget, source *typed.Program, carried table[*typed.Var, bool]) *flattener {
	return &flattener{
		budget:    budget,
		source:    source,
		program:   &core.Program{Exn: core.NewExn()},
		serial:    len(core.BasicTypes),
		workspace: workspaces.Get().(*workspace),
		typeTable: newTypeTable(),
		topLevel:  topLevel{carried: carried},
	}
}

func (f *flattener) run(addRoots func(*flattener)) {
	f.program.Exn.ID = f.nextSerial()
	addRoots(f)

	flow := &flow{flattener: f}
	for {
		for len(f.unwritten) > 0 {
			f.underway, f.unwritten = f.unwritten, f.underway[:0]
			for _, w := range f.underway {
				f.write(w)
			}
		}
		if flow.solve(); len(f.unwritten) > 0 {
			continue
		}
		if len(f.lastly) == 0 {
			break
		}
		last := f.lastly[0]
		f.lastly = f.lastly[1:]
		last()
	}
	if f.finally != nil {
		f.finally()
	}
}

func (f *flattener) nextSerial() int {
	f.serial++
	return f.serial
}

// maxDepth bounds chains of types and of definitions, each of which is worked out inside the one before.
const maxDepth = 20_000

// descend notes one more level of such a chain. The caller takes it off f.depth again.
func (f *flattener) descend() {
	if f.depth++; f.depth > maxDepth {
		f.budget.Exhaust()
	}
}

func (f *flattener) refuse(code string, at diag.Span, message, hint string) {
	for _, earlier := range f.errors {
		if earlier.Span == at {
			return
		}
	}
	f.errors = append(f.errors, &diag.Diagnostic{Code: code, Span: at, Message: message, Hint: hint})
}

// TooLarge is the error for a program whose copies exhaust the budget.
func TooLarge(at diag.Span) *diag.Diagnostic {
	return &diag.Diagnostic{
		Code: "too-complex", Span: at, Message: "Compiling this reaches the compiler's work limit.",
		Hint: "A function is copied for each type and each function that it is used with. Look for a type, or a " +
			"chain of functions, that doubles at each step.",
	}
}
