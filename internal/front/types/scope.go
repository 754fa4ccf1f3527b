package types

import (
	"iter"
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
)

func (s space) String() string {
	return [...]string{"value", "constructor", "field", "type", "module", "module type"}[s]
}

// A symbol is what a name stands for.
type symbol struct {
	name    string
	space   space
	private bool // to the library

	local       int32 // a value's number among those bound inside expressions, or zero at the top level
	value       *typed.Var
	constructor *typed.Constructor
	decl        *typed.Decl // a type, or the record that a field belongs to
	index       int         // of a field
	module      *module
	template    *moduleType
}

// A module is a structure, a file or a functor.
type module struct {
	name    string
	file    *diag.File
	members table
	functor *functor
	hides   *module // that it shows a part of, by a signature

	broken bool      // it had an error, so a name that it lacks is not another
	shared bool      // it is on the shelf
	faults diag.List // of a shared module: what is wrong with the library itself
}

// A scope holds the names in view. Binding a name and opening a module take constant time, and are undone by restore.
type scope struct {
	names table
	opens []opening
}

// An opening is an open module. It hides the names bound before its time.
type opening struct {
	module *module
	time   int32 // how many names the scope held
}

// A checkpoint is a state that a scope can go back to.
type checkpoint struct{ names, opens int }

func (s *scope) open(m *module) { s.opens = append(s.opens, opening{m, int32(len(s.names.entries))}) }

func (s *scope) save() checkpoint { return checkpoint{len(s.names.entries), len(s.opens)} }

func (s *scope) restore(to checkpoint) {
	s.names.truncate(to.names)
	s.opens = s.opens[:to.opens]
}

func (s *scope) clone(mem *arena) scope { return scope{s.names.clone(mem), slices.Clone(s.opens)} }

// introduce brings a symbol into scope.
func (c *checker) introduce(sym *symbol) { c.scope.names.push(c.mem, sym) }

// open is scope.open for the long run. Each open module slows every look-up, so once there are many, a small one has
// its members brought into scope instead.
func (c *checker) open(m *module) {
	if open := len(c.scope.opens); open < 4 || m.broken || len(m.members.entries) > 8*open {
		c.scope.open(m)
		return
	}
	c.budget.Spend(len(m.members.entries))
	for _, e := range m.members.entries {
		c.introduce(e.symbol)
	}
}

// meanings yields what name may stand for, latest first: in home, or in the scope if home is nil.
func (c *checker) meanings(home *module, space space, name string) iter.Seq[*symbol] {
	return func(yield func(*symbol) bool) {
		k, home := keyFor(space, name), home
		var bound, member int32 // positions in the scope and in home
		var opens []opening
		if home != nil {
			member = home.members.find(k)
		} else {
			bound, opens = c.scope.names.find(k), c.scope.opens
		}
		for {
			c.budget.Spend(1)
			var next *entry
			switch last := len(opens) - 1; {
			case member > 0:
				next = home.members.at(member)
				member = next.hidden
			case bound > 0 && (last < 0 || bound > opens[last].time):
				next = c.scope.names.at(bound)
				bound = next.hidden
			case last >= 0:
				home, opens = opens[last].module, opens[:last]
				member = home.members.find(k)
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
		c.budget.Spend(1 + len(t.entries)/8)
		for sym := range t.latest {
			if sym.space == space && (c.library || !sym.private) {
				list = append(list, sym.name)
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
func (c *checker) bindLocals(vars ...*typed.Var) {
	for _, v := range vars {
		c.locals++
		c.introduce(c.mem.symbols.New(symbol{name: v.Name, value: v, local: c.locals}))
	}
}
