package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// Declare adds a program's shared variables to the namespace, as starting a run of it does.
func (e *Engine) Declare(ctx context.Context, given *core.Program, limits state.Limits) error {
	p, err := e.programs.add(given)
	if err != nil {
		return err
	}
	return e.declare(ctx, p, limits)
}

func (e *Engine) declare(ctx context.Context, p *program, limits state.Limits) error {
	if len(p.Families) == 0 || p.declared.Load() {
		return nil
	}
	families, missing, err := e.compareFamilies(ctx, p, limits)
	if err != nil || !missing {
		p.declared.Store(err == nil && !e.joined)
		return err
	}
	rows := make([]store.Family, len(families))
	for i, f := range families {
		hash := state.TypeHash(f.Type)
		rows[i] = store.Family{Name: f.Name, TypeHash: hash[:], TypeText: f.Type.String(), Default: f.Default}
	}
	err = e.store.Declare(e.Namespace, p.digest[:], p.stored, rows)
	if _, raced := errors.AsType[*store.FamilyError](err); raced {
		if _, _, clash := e.compareFamilies(ctx, p, limits); clash != nil {
			return clash
		}
	}
	return err
}

// compareFamilies returns those of a program, and whether the namespace lacks any. It writes nothing.
func (e *Engine) compareFamilies(
	ctx context.Context, p *program, limits state.Limits,
) (families []run.Family, missing bool, err error) {
	if len(p.Families) == 0 {
		return nil, false, nil
	}
	host, err := e.pureHost(p)
	if err != nil {
		return nil, false, err
	}
	machine, release, err := e.machine(p, limits)
	if err != nil {
		return nil, false, err
	}
	defer release()
	if families, err = host.Families(ctx, machine); err != nil {
		return nil, false, err
	}
	rows, err := e.store.Families(ctx, e.Namespace)
	if err != nil {
		return nil, false, err
	}
	for _, f := range families {
		stored, err := e.family(ctx, rows, f.Name)
		if err == nil {
			err = stored.Admit(f)
		}
		if errors.Is(err, run.ErrNoFamily) {
			missing = true
		} else if err != nil {
			return nil, false, err
		}
	}
	return families, missing, nil
}

// Family returns the shared variables of one name. The error may be run.ErrNoFamily.
func (e *Engine) Family(ctx context.Context, name string) (run.Family, error) {
	rows, err := e.store.Families(ctx, e.Namespace)
	if err != nil {
		return run.Family{}, err
	}
	return e.family(ctx, rows, name)
}

func (e *Engine) family(ctx context.Context, rows []store.Family, name string) (run.Family, error) {
	i := slices.IndexFunc(rows, func(f store.Family) bool { return f.Name == name })
	if i < 0 {
		names := make([]string, len(rows))
		for i, f := range rows {
			names[i] = f.Name
		}
		if near := diag.Nearest(name, names); near != "" {
			return run.Family{}, fmt.Errorf("%w %q; did you mean %q?", run.ErrNoFamily, name, near)
		}
		return run.Family{}, fmt.Errorf("%w %q", run.ErrNoFamily, name)
	}
	p, err := e.program(ctx, rows[i].Program)
	if err != nil {
		return run.Family{}, err
	}
	at := p.FamilyNamed(name)
	if at < 0 {
		return run.Family{}, fmt.Errorf("the program that declared %q lacks it: %w", name, core.ErrDamaged)
	}
	return run.Family{Name: name, Type: p.Families[at].Type(), Default: rows[i].Default}, nil
}

// Get returns a shared variable in stored form.
func (e *Engine) Get(ctx context.Context, f run.Family, key string) ([]byte, error) {
	value, err := e.store.Fetch(ctx, e.Namespace, store.Var{Name: f.Name, Key: key}, nil)
	return f.OrDefault(value.Data), err
}

// Update changes a shared variable, and wakes the runs that are parked on it. Change is given the stored form, while
// the variable is locked, and so must be quick.
func (e *Engine) Update(f run.Family, key string, change func(old []byte) (state.Supplier, error)) error {
	return e.store.Update(e.Namespace, store.Var{Name: f.Name, Key: key}, func(old store.Value) ([]byte, error) {
		value, err := change(f.OrDefault(old.Data))
		if err != nil {
			return nil, err
		}
		return f.Encode(key, value)
	})
}
