package durable

import (
	"context"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/loaded"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// Declare adds a program's shared variables to the engine's namespace, so that they can be set before its first run.
// The error is a [tarry.Diagnostics] if the namespace has one of them with another type or default.
func (e *Engine) Declare(ctx context.Context, program *tarry.Program) error {
	p := (*loaded.Program)(program)
	return explain(e.use(ctx, func() error {
		if err := e.checkNamespace(p); err != nil {
			return err
		}
		return e.engine.Declare(ctx, p.Core(), p.Limits())
	}))
}

// A Table is the shared variables of one name, bound to a Go type. It is safe for use by several goroutines.
type Table[T any] struct {
	engine *Engine
	family run.Family
	types  []*core.Type
	plans  bridge.Cache
}

// Shared returns the variables that a program in the engine's namespace has declared with Stm.shared. T is matched
// against their type as by [tarry.Bind]. The error may be [tarry.ErrNoVariable] or a [*tarry.ValueError].
func Shared[T any](ctx context.Context, e *Engine, name string) (*Table[T], error) {
	t := &Table[T]{engine: e}
	err := e.use(ctx, func() (err error) {
		if t.family, err = e.engine.Family(ctx, name); err == nil {
			t.types = []*core.Type{t.family.Type}
			_, err = bridge.Match[T](t.types...)
		}
		return err
	})
	if err != nil {
		return nil, explain(err)
	}
	return t, nil
}

// Get returns the variable of that key, which is the default if it was never written.
func (t *Table[T]) Get(ctx context.Context, key string) (value T, err error) {
	err = t.engine.use(ctx, func() error {
		stored, err := t.engine.engine.Get(ctx, t.family, key)
		if err != nil {
			return err
		}
		return t.plans.DecodeStored(ctx, t.types, stored, &value)
	})
	return value, explain(err)
}

// Set writes a variable, and wakes the runs that are waiting for it to change.
func (t *Table[T]) Set(ctx context.Context, key string, value T) error {
	return t.update(ctx, key, func([]byte) (T, error) { return value, nil })
}

// Update is like Set for the value that change makes of the present one, with no other write in between. The variable
// is locked meanwhile, so change must be quick, and may not use the engine. It is called again if the database asks for
// another try. If it returns an error nothing is written.
func (t *Table[T]) Update(ctx context.Context, key string, change func(T) (T, error)) error {
	return t.update(ctx, key, func(stored []byte) (old T, err error) {
		if err := t.plans.DecodeStored(ctx, t.types, stored, &old); err != nil {
			return old, err
		}
		return change(old)
	})
}

func (t *Table[T]) update(ctx context.Context, key string, change func(stored []byte) (T, error)) error {
	return explain(t.engine.use(ctx, func() error {
		return t.engine.engine.Update(t.family, key, func(stored []byte) (state.Supplier, error) {
			value, err := change(stored)
			if err != nil {
				return nil, err
			}
			return t.plans.Supplier(ctx, t.types, value)
		})
	}))
}

// All returns the variables that have been written, by key.
func (t *Table[T]) All(ctx context.Context) (map[string]T, error) {
	all := map[string]T{}
	err := t.engine.use(ctx, func() error {
		members, err := t.engine.store.Members(ctx, t.engine.engine.Namespace, t.family.Name, nil, 0)
		for i := 0; i < len(members) && err == nil; i++ {
			var value T
			err = t.plans.DecodeStored(ctx, t.types, members[i].Data, &value)
			all[members[i].Key] = value
		}
		return err
	})
	if err != nil {
		return nil, explain(err)
	}
	return all, nil
}
