package run

import (
	"context"
	"fmt"
	"sync"

	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// A Namespace keeps in memory the shared variables of any number of programs. Its zero value is ready, and it is safe for
// use by several goroutines.
type Namespace struct {
	fiber.Memory

	mu       sync.Mutex
	families map[string]Family
}

// Declare adds the families of a program, unless one of them is refused.
func (n *Namespace) Declare(families []Family) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, f := range families {
		if known, ok := n.families[f.Name]; ok {
			if err := known.Admit(f); err != nil {
				return err
			}
		}
	}
	if n.families == nil {
		n.families = map[string]Family{}
	}
	for _, f := range families {
		if _, ok := n.families[f.Name]; !ok {
			n.families[f.Name] = f
		}
	}
	return nil
}

// Family returns the family of that name. The error may be ErrNoFamily.
func (n *Namespace) Family(name string) (Family, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f, ok := n.families[name]
	if !ok {
		return f, fmt.Errorf("%w %q", ErrNoFamily, name)
	}
	return f, nil
}

// Get returns a variable in stored form.
func (n *Namespace) Get(f Family, key string) []byte {
	// With no earlier read, there can be no conflict.
	stored, _, _ := n.Connect(nil).Fetch(context.Background(), fiber.Name{Family: f.Name, Key: key}, nil)
	return f.OrDefault(stored)
}

// Set writes a variable.
func (n *Namespace) Set(f Family, key string, value state.Supplier) error {
	stored, err := f.Encode(key, value)
	if err != nil {
		return err
	}
	write := fiber.Write{Name: fiber.Name{Family: f.Name, Key: key}, Value: stored}
	return n.Connect(nil).Commit(context.Background(), nil, []fiber.Write{write})
}
