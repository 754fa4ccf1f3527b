package tarry

import (
	"context"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/run"
)

// A Namespace keeps shared variables in memory, for the calls and processes of the programs that are given it. The zero
// value is empty and ready. It is safe for use by several goroutines, and must not be copied.
//
// A program declares its variables when an entry is bound or started. Those of one name must have one type and one
// default in all the programs. For variables that outlive the Go process, see package durable.
type Namespace struct {
	shared run.Namespace
	plans  bridge.Cache
}

// ErrNoVariable is wrapped by the error for a name that no program in a namespace has declared.
var ErrNoVariable = run.ErrNoFamily

// Get copies a shared variable to where into points, matching it as [Bind] does.
func (n *Namespace) Get(name, key string, into any) error {
	family, err := n.shared.Family(name)
	if err != nil {
		return err
	}
	err = n.plans.DecodeStored(context.Background(), []*core.Type{family.Type}, n.shared.Get(family, key), into)
	return explainAbout(about("value", name), err)
}

// Set writes a shared variable, and wakes the calls that are waiting for it to change.
func (n *Namespace) Set(name, key string, value any) error {
	family, err := n.shared.Family(name)
	if err != nil {
		return err
	}
	supplier, err := n.plans.Supplier(context.Background(), []*core.Type{family.Type}, value)
	if err == nil {
		err = n.shared.Set(family, key, supplier)
	}
	return explainAbout(about("value", name), err)
}

func (n *Namespace) inner() *run.Namespace {
	if n == nil {
		return nil
	}
	return &n.shared
}
