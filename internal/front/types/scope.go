package types

import (
	"iter"
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// A space is a kind of name. Names in different spaces never hide each other.
type space uint8

const (
	values space = iota
	constructors
	fields
	typeNames
	modules
	moduleTypes
	spaces
)

func (s space) String() string {
	return [...]string{"value", "constructor", "field", "type", "module", "module type"}[s]
}

// A symbol is what a name stands for.
type symbol struct {
	space   space
	name    string
	private bool // to the library

	value       *typed.Var
	local       int // a value's number among those bound inside expressions, or zero at the top level
	constructor *typed.Constructor
	decl        *typed.Decl // a type, or the record that a field belongs to
	index       int         // of a field
	module      *module
	template    *moduleType
}

// An entry is a symbol in a table. The one that it hides is kept, since types can tell fields and constructors apart.
type entry struct {
	*symbol
	hidden *entry
	time   int // how many definitions the scope held before this one
}

// A table holds the latest entry for each name.
type table [spaces]map[string]*entry

func (t *table) add(sym *symbol, time int) {
	if t[sym.space] == nil {
		t[sym.space] = map[string]*entry{}
	}
	t[sym.space][sym.name] = &entry{sym, t[sym.space][sym.name], time}
}

// A module is a structure, a file or a functor.
type module struct {
	name    string
	file    *diag.File
	members table
	order   []*symbol
	functor *functor
	hides   *module // that it shows a part of, by a signature

	broken bool      // it had an error, so a name that it lacks is not another
	shared bool      // it is on the shelf
	faults diag.List // of a shared module: what is wrong with the library itself
}

func (m *module) add(sym *symbol) {
	m.members.add(sym, 0)
	m.order = append(m.order, sym)
}

// A scope holds the names in view. Binding a name and opening a module take constant time, and are undone by restore.
type scope struct {
	names table
	log   []*symbol
	opens []opening
}

// An opening is an open module. It hides the names bound before its time.
type opening struct {
	module *module
	time   int
}

// A checkpoint is a state that a scope can go back to.
type checkpoint struct{ names, opens int }

func (s *scope) bind(sym *symbol) {
	s.names.add(sym, len(s.log))
	s.log = append(s.log, sym)
}

func (s *scope) open(m *module) { s.opens = append(s.opens, opening{m, len(s.log)}) }

func (s *scope) save() checkpoint { return checkpoint{len(s.log), len(s.opens)} }

func (s *scope) restore(to checkpoint) {
	for _, sym := range slices.Backward(s.log[to.names:]) {
		names := s.names[sym.space]
		if hidden := names[sym.name].hidden; hidden != nil {
			names[sym.name] = hidden
		} else {
			delete(names, sym.name)
		}
	}
	s.log, s.opens = s.log[:to.names], s.opens[:to.opens]
}

func (s *scope) clone() scope {
	twin := scope{log: slices.Clone(s.log), opens: slices.Clone(s.opens)}
	for space, names := range s.names {
		twin.names[space] = maps.Clone(names)
	}
	return twin
}

// meanings yields what name may stand for, latest first: in home, or in the scope if home is nil.
func (c *checker) meanings(home *module, space space, name string) iter.Seq[*symbol] {
	return func(yield func(*symbol) bool) {
		var bound, member *entry
		var opens []opening
		if home != nil {
			member = home.members[space][name]
		} else {
			bound, opens = c.scope.names[space][name], c.scope.opens
		}
		for {
			c.budget.Spend(1)
			var next *entry
			switch last := len(opens) - 1; {
			case member != nil:
				next, member = member, member.hidden
			case bound != nil && (last < 0 || bound.time >= opens[last].time):
				next, bound = bound, bound.hidden
			case last >= 0:
				member, opens = opens[last].module.members[space][name], opens[:last]
				continue
			default:
				return
			}
			if (c.library || !next.private) && !yield(next.symbol) {
				return
			}
		}
	}
}

// meaning returns the first of meanings, or nil.
func (c *checker) meaning(home *module, space space, name string) *symbol {
	if home == nil && c.mentioned != nil {
		*c.mentioned = append(*c.mentioned, symbol{space: space, name: name})
	}
	for sym := range c.meanings(home, space, name) {
		return sym
	}
	return nil
}

// namesIn lists the names of a space that may be written: in home, or in the scope if home is nil.
func (c *checker) namesIn(home *module, space space) []string {
	var list []string
	gather := func(t *table) {
		c.budget.Spend(1 + len(t[space])/8)
		for name, e := range t[space] {
			if c.library || !e.private {
				list = append(list, name)
			}
		}
	}
	if home != nil {
		gather(&home.members)
		return list
	}
	gather(&c.scope.names)
	for _, o := range c.scope.opens {
		gather(&o.module.members)
	}
	return list
}

// qualifier returns the module that the names lead to, which is nil if there are none and broken after an error.
func (c *checker) qualifier(names []syntax.Name) *module {
	var home *module
	for _, name := range names {
		home = c.structureOnly(c.moduleIn(home, name), name.Span)
	}
	return home
}

// lookup returns what path stands for, or reports that it is unknown and returns nil.
func (c *checker) lookup(space space, path syntax.Path) *symbol {
	home := c.qualifier(path.Modules)
	sym := c.meaning(home, space, path.Name.Text)
	if sym == nil {
		c.unknownName(home, space, path, nil)
	}
	return sym
}

// bindLocals brings variables into scope inside an expression.
func (c *checker) bindLocals(vars []*typed.Var) {
	for _, v := range vars {
		c.locals++
		c.scope.bind(&symbol{name: v.Name, value: v, local: c.locals})
	}
}
