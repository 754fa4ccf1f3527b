// Package types infers the types of a program, and reduces it to the small language of package typed.
//
// Inference is Hindley and Milner's, on a graph of types with levels (unify.go). As in OCaml, the type that the context
// expects is pushed down into each expression as a goal. That tells apart fields and constructors of one name, and
// lets an error point at the smallest thing that is wrong. Whatever cannot be typed gets a type that agrees with every
// other, so one mistake makes one error, and checking goes on to the next.
//
// The same pass removes modules, labels, formats and loops. A module is a table of names that exists only here, and a
// functor is a template whose body is checked again for each argument.
//
// Nodes come from an arena (arena.go), which a program that has been released hands on to the next.
//
// The library's modules are checked on first mention and then shared by the whole process. Sharing needs no copies:
// their types are ground or generic, and inference never writes to a node of either kind.
package types

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

const (
	maxErrors    = 30    // after so many, more would help nobody
	maxNesting   = 1000  // of the source, counting each element of a list pattern
	maxTypeDepth = 2000  // of a type, as a graph
	maxRecursion = 20000 // of the checker's own calls, across files
)

// Check types the program that starts at main. The program is nil if any diagnostic is an error.
//
// find returns the file that holds a module, such as pricing.ml for "Pricing", or nil and nil if there is none.
// When the budget runs out, or its context ends, Check reports an error at the place that it had reached.
// Several goroutines may call Check at once.
func Check(
	budget *diag.Budget, main *diag.File, find func(module string) (*diag.File, error),
) (*typed.Program, diag.List) {
	s := newSession(budget, &processLibrary, arenas.Get().(*arena))
	s.find = find
	s.at = diag.Span{File: main}
	var top *module
	s.run(func() {
		s.stdlib = s.libraryModule(stdlibName)
		top = s.userFile(moduleOf(main), main, "")
	})
	if diagnostics := s.sorted(); diagnostics.Failed() {
		s.mem.sweep()
		s.mem.release()
		return nil, diagnostics
	}
	defer s.mem.sweep()
	return &typed.Program{
		Items:   s.items,
		Exports: exports(top, main),
		Aliases: s.aliases,
		Library: libraryValue,
		Array:   s.basic.array,
		Json:    jsonDecl,
		Reader:  &s.mem.reader,
		Release: s.mem.release,
	}, s.diagnostics
}

// A session is one compilation, or the checking of one library module.
type session struct {
	budget *diag.Budget
	mem    *arena
	shelf  *shelf
	basic  *basics
	stdlib *module // nil while it is being checked itself
	shared bool    // what this session makes goes on the shelf, whose lock it holds

	find      func(module string) (*diag.File, error)
	roots     map[string]*module // files and library modules; nil for a name that is neither
	importing []string           // the files being checked, outermost first
	instances map[application]*module
	aliases   []typed.Alias
	items     []*typed.Group

	diagnostics diag.List
	errors      int // counts also those that were kept quiet, as the effects of others
	warnings    int
	reported    map[complaint]bool
	at          diag.Span // the user's phrase in hand

	recursion int
	stamp     int32 // of the latest walk over a type
}

func newSession(budget *diag.Budget, library *shelf, mem *arena) *session {
	return &session{
		budget: budget,
		mem:    mem,
		shelf:  library,
		basic:  library.basics(),
		roots:  map[string]*module{},
	}
}

// A checker types one file, or one instance of a functor.
type checker struct {
	*session
	library bool
	source  *syntax.Module
	scope   scope
	items   []*typed.Group

	level       int32
	phraseLevel int32                  // of the type variables that annotations name
	typeVars    map[string]*typed.Type // named in the current phrase
	defining    []*syntax.Binding      // the lets without rec that enclose this expression
	swallowing  diag.Span              // the latest match that may have taken arms meant for the one around it
	mentioned   *[]symbol              // the names looked up so far, within a module type
	rebuilt     map[*typed.Var]*widened

	locals      int32     // counts the names that have been bound inside expressions
	oldestLocal int32     // the least number of those that the innermost local module mentions
	inner       []*symbol // the values of the local modules being checked
	inLocal     bool      // inside a local module
}

// giveUp unwinds a session that has reported why it cannot go on.
type giveUp struct{}

// run does work, and reports the end of the budget if that comes first.
func (s *session) run(work func()) {
	defer func() {
		if r := recover(); r != nil && r != (giveUp{}) {
			panic(r)
		}
	}()
	if finished, _ := diag.Guard(work); !finished {
		s.tooComplex("Checking this program takes more work than the compiler's limit allows.")
	}
}

// tooComplex reports that the phrase in hand has reached a limit, and gives up.
func (s *session) tooComplex(format string, args ...any) {
	s.fail(s.at, "too-complex", format, args...).Hint =
		"Split it into smaller definitions, and give large types names of their own."
	panic(giveUp{})
}

// enter and leave bracket a recursive call whose depth the parser does not bound.
func (s *session) enter() {
	s.budget.Spend(1)
	if s.recursion++; s.recursion > maxRecursion {
		s.tooComplex("This is nested too deeply to check: the limit is %d levels.", maxRecursion)
	}
}

func (s *session) leave() { s.recursion-- }

// reach notes how far checking has come, for the report of a limit.
func (c *checker) reach(span diag.Span) {
	if !c.library {
		c.at = span
	}
}

// A complaint identifies a diagnostic, so that it is made only once.
type complaint struct {
	span diag.Span
	text string
}

// first reports whether this is the first time that the complaint comes up.
func (s *session) first(about complaint) bool {
	if s.reported == nil {
		s.reported = map[complaint]bool{}
	}
	seen := s.reported[about]
	s.reported[about] = true
	return !seen
}

// fail reports an error, and returns it so that the caller may add a hint.
func (s *session) fail(span diag.Span, code, format string, args ...any) *diag.Diagnostic {
	if len(s.diagnostics)-s.warnings >= maxErrors {
		panic(giveUp{})
	}
	s.errors++
	d := &diag.Diagnostic{Code: code, Span: span, Message: fmt.Sprintf(format, args...)}
	if s.first(complaint{span, d.Message}) {
		s.diagnostics = append(s.diagnostics, d)
	}
	return d
}

// warn reports something that is allowed, but is probably a mistake.
func (s *session) warn(span diag.Span, code, message, hint string) {
	if s.warnings < maxErrors {
		s.warnings++
		s.diagnostics = append(s.diagnostics,
			&diag.Diagnostic{Severity: diag.Warning, Code: code, Span: span, Message: message, Hint: hint})
	}
}

// adopt takes over the diagnostics of the parser or of another session.
func (s *session) adopt(list diag.List) {
	for _, d := range list {
		if s.first(complaint{d.Span, d.Message}) {
			s.diagnostics = append(s.diagnostics, d)
		}
	}
	if list.Failed() {
		s.errors++
	}
}

// sorted puts the diagnostics in source order, file by file.
func (s *session) sorted() diag.List {
	if len(s.diagnostics) < 2 {
		return s.diagnostics
	}
	rank := map[*diag.File]int{}
	for _, d := range s.diagnostics {
		if rank[d.Span.File] == 0 {
			rank[d.Span.File] = len(rank) + 1
		}
	}
	slices.SortStableFunc(s.diagnostics, func(a, b *diag.Diagnostic) int {
		return cmp.Or(rank[a.Span.File]-rank[b.Span.File], int(a.Span.Start-b.Span.Start))
	})
	return s.diagnostics
}

// exports lists the values that file defines and that can be reached from top.
func exports(top *module, file *diag.File) []typed.Export {
	var list []typed.Export
	seen := map[*module]bool{}
	var visit func(m *module, prefix string)
	visit = func(m *module, prefix string) {
		if seen[m] || m.file != file {
			return
		}
		seen[m], list = true, slices.Grow(list, len(m.members.entries))
		for sym := range m.members.latest {
			switch {
			case sym.space == modules:
				visit(sym.module, prefix+sym.name+".")
			case sym.space == values && sym.value.Span.File == file:
				list = append(list, typed.Export{Name: prefix + sym.name, Var: sym.value})
			}
		}
	}
	visit(top, "")
	return list
}
