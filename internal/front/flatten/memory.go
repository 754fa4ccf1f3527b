package flatten

import (
	"sync"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/slab"
)

// output holds the commonest parts of the program that is being written.
type output struct {
	funcs      slab.Of[core.Func]
	blocks     slab.Of[core.Block]
	places     slab.Of[core.Place]
	primitives slab.Of[core.Primitive]
	calls      slab.Of[core.Call]
	constructs slab.Of[core.Construct]
	selects    slab.Of[core.Select]
	ifs        slab.Of[core.If]

	atomLists  slab.Of[core.Atom]
	letLists   slab.Of[core.Let]
	varLists   slab.Of[core.Var]
	fieldLists slab.Of[core.Field]
	localLists slab.Of[core.Local]
}

// scratch holds what no program points at, and so may serve one flattener after another.
type scratch struct {
	codes    slab.Of[code]
	scopes   slab.Of[scope]
	closures slab.Of[closure]

	atomLists  slab.Of[core.Atom]
	typeLists  slab.Of[*core.Type]
	valueLists slab.Of[value]
	varLists   slab.Of[*typed.Var]
	rows       slab.Of[row]
	tests      slab.Of[test]
	bindings   slab.Of[binding]
	questions  slab.Of[question]
	leaves     slab.Of[leaf]
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) release() {
	slab.Reset(&s.codes, &s.scopes, &s.closures, &s.atomLists, &s.typeLists, &s.valueLists, &s.varLists, &s.rows, &s.tests, &s.bindings, &s.questions, &s.leaves)
	scratches.Put(s)
}

// A table is a map whose zero value is ready to use. Most programs leave most of the flattener's empty.
type table[K comparable, V any] map[K]V

func (t *table[K, V]) set(key K, value V) {
	if *t == nil {
		*t = table[K, V]{}
	}
	(*t)[key] = value
}
