package fiber

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// Variables is where the variables that runs share are kept. A value is in the stored form of state.AppendValues.
// A variable that was never written has version 0 and no value.
//
// Each method returns ErrConflict, and does nothing, if any of reads no longer has its version. The attempt then
// begins again. Any other error breaks the run. The slices are valid only during the call.
type Variables interface {
	// Fetch returns a variable as it is at a moment when all the attempt's earlier reads still hold. The value is nil
	// for the family's default, and must not change afterwards.
	Fetch(ctx context.Context, name Name, reads []Read) (value []byte, version int64, err error)

	// Commit makes the writes of a transaction, all at once, and arranges a Wake for the runs that are parked on them.
	// It is not called for one that writes no shared variable. Both lists are in order of name.
	//
	// During the call the run is as it will be once the transaction has committed, and may be saved. After ErrConflict
	// it goes back, and that saved form must be dropped.
	Commit(ctx context.Context, reads []Read, writes []Write) error

	// Park arranges for Run.Wake to be called when any of reads changes. It is not called for a retry that read no
	// shared variable. During the call the run is as it will be once the fiber has parked, and may be saved.
	Park(ctx context.Context, reads []Read) error
}

// ErrConflict says that a variable has changed since an attempt read it.
var ErrConflict = errors.New("a shared variable has changed")

// A Name is that of one shared variable.
type Name struct{ Family, Key string }

func (n Name) String() string { return fmt.Sprintf("%s %q", n.Family, n.Key) }

func (n Name) compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Family, other.Family), cmp.Compare(n.Key, other.Key))
}

// A Read is the version of a variable that an attempt saw.
type Read struct {
	Name    Name
	Version int64
}

// A Write is the value that a transaction leaves in a variable.
type Write struct {
	Name  Name
	Value []byte
}

// Wake says that another run has changed a shared variable. The fibers that are parked on it become ready. A needless
// wake does no harm.
func (r *Run) Wake(name Name) {
	if family := r.program.FamilyNamed(name.Family); family >= 0 && r.err == nil {
		r.machine.Settle()
		r.changed(state.Identity{Number: ^int64(family), Key: name.Key})
	}
}

// Watched returns the shared variables that fibers are parked on, in order of name.
func (r *Run) Watched() []Name {
	var names []Name
	for id := range r.watchers {
		if id.Number < 0 {
			names = append(names, r.nameOf(id))
		}
	}
	slices.SortFunc(names, Name.compare)
	return names
}

func (r *Run) nameOf(id state.Identity) Name {
	return Name{r.program.Families[^id.Number].Name, id.Key}
}

// Defaults computes the top-level values on a machine that has no run, and returns the default of each of the
// program's Families in stored form. The driver is asked for pure functions and logs.
func Defaults(ctx context.Context, m state.Threaded, p *core.Program, driver Driver) ([][]byte, error) {
	r := New(m, p, driver, Options{})
	if err := r.computeGlobals(ctx); err != nil {
		return nil, err
	}
	defaults := make([][]byte, len(p.Families))
	for i, family := range p.Families {
		defaults[i] = r.encode(family.Type(), m.Global(family.Default))
	}
	return defaults, nil
}

func (r *Run) encode(t *core.Type, v state.Word) []byte {
	return state.AppendCanonical(nil, r.cells, []*core.Type{t}, []state.Word{v})
}

// A Memory keeps shared variables for the runs of one program in one process. Its zero value is ready, and it is safe
// for use by several goroutines.
type Memory struct {
	mu        sync.Mutex
	variables map[Name]versioned
	parked    map[Name]map[*Client]bool
}

type versioned struct {
	value   []byte
	version int64
}

// A Client is the Variables of one run.
type Client struct {
	memory *Memory
	wake   func(Name)
	parked map[Name]bool
}

// Connect returns the Variables for a run. Another run's goroutine calls wake, which must neither block nor use m.
func (m *Memory) Connect(wake func(Name)) *Client { return &Client{memory: m, wake: wake} }

// Close ends the calls of wake.
func (c *Client) Close() {
	m := c.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	for name := range c.parked {
		if delete(m.parked[name], c); len(m.parked[name]) == 0 {
			delete(m.parked, name)
		}
	}
	c.parked = nil
}

// validated calls act, under the lock, unless there is a conflict.
func (m *Memory) validated(reads []Read, act func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, read := range reads {
		if m.variables[read.Name].version != read.Version {
			return ErrConflict
		}
	}
	if m.variables == nil {
		m.variables, m.parked = map[Name]versioned{}, map[Name]map[*Client]bool{}
	}
	act()
	return nil
}

// Fetch implements Variables.
func (c *Client) Fetch(_ context.Context, name Name, reads []Read) ([]byte, int64, error) {
	var v versioned
	err := c.memory.validated(reads, func() { v = c.memory.variables[name] })
	return v.value, v.version, err
}

// Commit implements Variables.
func (c *Client) Commit(_ context.Context, reads []Read, writes []Write) error {
	m := c.memory
	return m.validated(reads, func() {
		for _, w := range writes {
			old := m.variables[w.Name]
			if slices.Equal(old.value, w.Value) {
				continue
			}
			m.variables[w.Name] = versioned{w.Value, old.version + 1}
			for other := range m.parked[w.Name] {
				if delete(other.parked, w.Name); other != c {
					other.wake(w.Name)
				}
			}
			delete(m.parked, w.Name)
		}
	})
}

// Park implements Variables.
func (c *Client) Park(_ context.Context, reads []Read) error {
	m := c.memory
	return m.validated(reads, func() {
		if c.parked == nil {
			c.parked = map[Name]bool{}
		}
		for _, read := range reads {
			if m.parked[read.Name] == nil {
				m.parked[read.Name] = map[*Client]bool{}
			}
			m.parked[read.Name][c], c.parked[read.Name] = true, true
		}
	})
}
