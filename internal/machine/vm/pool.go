package vm

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/heap"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Pool lends out machines for one program. Once any of them has computed the globals, the others copy them.
// It is safe for use by several goroutines.
type Pool struct {
	program *bytecode.Program
	limits  state.Limits
	idle    sync.Pool
	image   atomic.Pointer[image]
}

// An image is the computed globals, and the static values that they point at.
type image struct {
	globals, statics []Word
}

// A machine is kept if it holds at most maxIdleBytes, or so little beside its static values that copying those to a
// new one would count. The memory of any other is spare, for whichever program needs it next.
const (
	maxIdleBytes  = 1 << 20
	maxOverStatic = 8
)

// NewPool returns a pool of machines with these limits.
func NewPool(p *bytecode.Program, limits state.Limits) *Pool {
	return &Pool{program: p, limits: limits}
}

// Get returns a machine that is ready for Start or Restore.
func (p *Pool) Get() *Machine {
	if m, ok := p.idle.Get().(*Machine); ok {
		return m
	}
	m := New(p.program, p.limits)
	m.pool = p
	return m
}

// Put takes back a machine that Get returned, in whatever state. Its values may not be used afterwards.
func (p *Pool) Put(m *Machine) {
	static, held := m.heap.Footprint()
	if held+8*len(m.stack) > max(maxIdleBytes, maxOverStatic*static) || m.memo.open > 0 {
		m.heap.Close()
		heap.Spare(m.stack)
		*m = Machine{}
		return
	}
	m.heap.Context, m.heap.BeforeLarge, m.env.Context, m.input, m.pending = nil, nil, nil, nil, nil
	if m.many != nil {
		m.dropThreads()
	}
	p.idle.Put(m)
}

// adoptGlobals takes those of the machine's pool, if it has them.
func (m *Machine) adoptGlobals() {
	if m.pool == nil {
		return
	}
	if image := m.pool.image.Load(); image != nil {
		m.globals = append(m.globals[:0], image.globals...)
		m.heap.SetStatics(image.statics)
	}
}

// keepGlobal makes the value of the next global static.
func (m *Machine) keepGlobal(v Word) error {
	if !m.program.Core.Globals[len(m.globals)].Init.Result.Scalar() {
		root := &onlyRoot{m.heap, v}
		m.trimStack()
		if err := m.heap.CollectAll(root, 0); err != nil {
			return m.collected(err)
		}
		m.heap.Freeze()
		v = root.value
	}
	if m.globals = append(m.globals, v); m.pool != nil && !m.computingGlobals() {
		m.pool.image.Store(&image{slices.Clone(m.globals), m.heap.Statics()})
	}
	return nil
}

type onlyRoot struct {
	heap  *heap.Heap
	value Word
}

func (r *onlyRoot) Trace(heap.Pass) { r.value = r.heap.Forward(r.value) }
