package flatten

import (
	"slices"
	"sync"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/slab"
)

// What flatten makes has one of three lifetimes: that of the program, of the flattener, or of one writing.

// output holds the commonest parts of the program.
type output struct {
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
	localLists slab.Of[core.Local]
}

// A workspace holds what every flattener needs and no program points at, so that one after another may use it.
type workspace struct {
	codes  map[*typed.Code]*code
	copies map[string]*core.Func // by shape
	types  map[typeKey]*core.Type
	scopes map[scopeKey]*scope
	known  map[scopedType]*core.Type

	unwritten, underway []writing    // for the functions that have been called
	written             []*core.Func // not yet seen by the flow analysis
	lets                []core.Let   // of the open blocks, innermost last
	locals              []core.Local // of the function being written
	spareEnv            table[*typed.Var, value]

	kept kept
	temp temporaries
}

// kept holds what lasts as long as the flattener.
type kept struct {
	codes      slab.Of[code]
	scopes     slab.Of[scope]
	closures   slab.Of[closure]
	valueLists slab.Of[value]
	varLists   slab.Of[*typed.Var]
	typeLists  slab.Of[*core.Type]
}

// temporaries holds what lasts until the end of the current writing.
type temporaries struct {
	closures   slab.Of[closure]
	valueLists slab.Of[value]
	atomLists  slab.Of[core.Atom]
	typeLists  slab.Of[*core.Type]
	rows       slab.Of[row]
	tests      slab.Of[test]
	bindings   slab.Of[binding]
	questions  slab.Of[question]
	leaves     slab.Of[leaf]
	leafLists  slab.Of[[]leaf]
}

func (t *temporaries) Reset() {
	slab.Reset(&t.closures, &t.valueLists, &t.atomLists, &t.typeLists,
		&t.rows, &t.tests, &t.bindings, &t.questions, &t.leaves, &t.leafLists)
}

var workspaces = sync.Pool{New: func() any {
	return &workspace{
		codes: map[*typed.Code]*code{}, copies: map[string]*core.Func{}, types: map[typeKey]*core.Type{},
		scopes: map[scopeKey]*scope{}, known: map[scopedType]*core.Type{},
	}
}}

// maxReused is the size past which a table takes too long to empty, for the sake of those who would use little of it.
const maxReused = 100

// release ends the flattener's life.
func (f *flattener) release() {
	w, k := f.workspace, &f.kept
	largest := max(len(w.codes), len(w.copies), len(w.types), len(w.scopes), len(w.known))
	if largest > maxReused || max(cap(w.locals), cap(w.written)) > 8*maxReused {
		return
	}
	clear(w.codes)
	clear(w.copies)
	clear(w.types)
	clear(w.scopes)
	clear(w.known)
	w.unwritten, w.underway, w.written = emptied(w.unwritten), emptied(w.underway), emptied(w.written)
	w.lets, w.locals = emptied(w.lets), emptied(w.locals)
	slab.Reset(&w.temp, &k.codes, &k.scopes, &k.closures, &k.valueLists, &k.varLists, &k.typeLists)
	workspaces.Put(w)
}

// roomy doubles a list that is full. Left to append, a long one would be copied five times over.
func roomy[T any](list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return slices.Grow(list, len(list))
}

func emptied[T any](list []T) []T {
	clear(list[:cap(list)])
	return list[:0]
}

// A table is a map whose zero value is ready to use. Most programs leave most of the flattener's empty.
type table[K comparable, V any] map[K]V

func (t *table[K, V]) set(key K, value V) {
	if *t == nil {
		*t = table[K, V]{}
	}
	(*t)[key] = value
}
