package fiber

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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

// Fair is Variables that can keep a long transaction from losing to short ones for ever.
type Fair interface {
	Variables

	// Insist is given an attempt that has just met a conflict. It calls again once, holding off other runs' commits
	// meanwhile, and returns its error.
	Insist(ctx context.Context, again func() error) error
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
