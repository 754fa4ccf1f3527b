package types

import (
	"sync"

	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/slab"
)

// An arena holds the commonest things that a session makes.
type arena struct {
	syntax syntax.Arena
	reader typed.Reader

	types      slab.Of[typed.Type]
	decls      slab.Of[typed.Decl]
	vars       slab.Of[typed.Var]
	groups     slab.Of[typed.Group]
	literals   slab.Of[typed.Literal]
	uses       slab.Of[typed.Use]
	funs       slab.Of[typed.Fun]
	applies    slab.Of[typed.Apply]
	blocks     slab.Of[typed.Block]
	ifs        slab.Of[typed.If]
	tuples     slab.Of[typed.Tuple]
	selects    slab.Of[typed.Select]
	constructs slab.Of[typed.Construct]
	binds      slab.Of[typed.Bind]
	cases      slab.Of[typed.Case]
	symbols    slab.Of[symbol]
	modules    slab.Of[module]

	typeLists    slab.Of[*typed.Type]
	fieldLists   slab.Of[typed.Field]
	varLists     slab.Of[*typed.Var]
	groupLists   slab.Of[*typed.Group]
	bindingLists slab.Of[typed.Binding]
	exprLists    slab.Of[typed.Expr]
	clauseLists  slab.Of[typed.Clause]
	armLists     slab.Of[typed.Arm]
	patternLists slab.Of[typed.Pattern]
	entries      slab.Of[entry]
	indices      slab.Of[int32]

	matrix     matrixArena
	spareCalls []*call

	source int // the bytes that have been parsed
}

// arenas are those of programs that have been released.
var arenas = sync.Pool{New: func() any { return new(arena) }}

// maxReused is the most source whose arena is worth keeping: it takes about a hundred times the room.
const maxReused = 32 << 10

// sweep ends the life of all that the typed tree does not need.
func (a *arena) sweep() { slab.Reset(&a.syntax, &a.symbols, &a.modules, &a.entries, &a.indices) }

func (a *arena) release() {
	if a.source > maxReused {
		return
	}
	a.source = 0
	slab.Reset(&a.reader, &a.types, &a.decls, &a.vars, &a.groups, &a.literals, &a.uses, &a.funs, &a.applies,
		&a.blocks, &a.ifs, &a.tuples, &a.selects, &a.constructs, &a.binds, &a.cases,
		&a.typeLists, &a.fieldLists, &a.varLists, &a.groupLists, &a.bindingLists, &a.exprLists, &a.clauseLists,
		&a.armLists, &a.patternLists)
	arenas.Put(a)
}
