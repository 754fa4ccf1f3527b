package fiber

import (
	"context"
	"slices"
	"sync"
)

// A Memory keeps shared variables for the runs of one program in one process. Its zero value is ready, and it is safe
// for use by several goroutines.
type Memory struct {
	mu        sync.Mutex
	variables map[Name]versioned
	parked    map[Name]map[*Client]bool

	once sync.Once
	turn chan struct{} // full while a client commits or insists
}

type versioned struct {
	value   []byte
	version int64
}

// A Client is the Fair Variables of one run.
type Client struct {
	memory  *Memory
	wake    func(Name)
	parked  map[Name]bool
	hasTurn bool
}

// Connect returns the Variables for a run. Another run's goroutine calls wake, which must neither block nor use m.
func (m *Memory) Connect(wake func(Name)) *Client {
	m.once.Do(func() {
		m.variables, m.parked, m.turn = map[Name]versioned{}, map[Name]map[*Client]bool{}, make(chan struct{}, 1)
	})
	return &Client{memory: m, wake: wake}
}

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
	act()
	return nil
}

// Fetch implements Variables.
func (c *Client) Fetch(_ context.Context, name Name, reads []Read) ([]byte, int64, error) {
	var v versioned
	err := c.memory.validated(reads, func() { v = c.memory.variables[name] })
	return v.value, v.version, err
}

// Insist implements Fair.
func (c *Client) Insist(ctx context.Context, again func() error) error {
	if c.hasTurn {
		return again()
	}
	select {
	case c.memory.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	c.hasTurn = true
	defer func() {
		c.hasTurn = false
		<-c.memory.turn
	}()
	return again()
}

// Commit implements Variables.
func (c *Client) Commit(ctx context.Context, reads []Read, writes []Write) error {
	return c.Insist(ctx, func() error { return c.write(reads, writes) })
}

func (c *Client) write(reads []Read, writes []Write) error {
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
