// Package bridge copies Go values to and from a machine's heap.
//
// A Go type is matched against a core type once. The result is a graph of nodes that give each part's offset and
// kind, so that a copy reads and writes memory directly, with no reflection on the usual paths and no allocation on the
// way in. The matcher vouches for every offset, and nothing outside this package sees an unsafe pointer.
//
// An entry's arguments are matched with a record of which fields its code can read. The others get a blank value that
// costs next to nothing, however much the Go value holds there.
//
// An entry that only inspects its argument needs no copy at all: see Direct.
//
// An interface is matched when its contents are known, and a type with its own marshalling crosses as JSON.
package bridge

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A Plan copies between a T and a list of values: one value is the T itself, several are its fields in order, and
// none is an empty struct. It is safe for use by several goroutines.
type Plan[T any] struct{ plan }

// Match returns the plan for values of these types, or a *jsonmap.Error that names the part that does not fit.
func Match[T any](types ...*core.Type) (*Plan[T], error) {
	p, err := newMatcher(nil).plan(types, reflect.TypeFor[T]())
	return &Plan[T]{p}, err
}

// MatchArguments returns a plan for entry's parameters that leaves out what entry cannot read.
func MatchArguments[T any](program *core.Program, entry *core.Func) (*Plan[T], error) {
	p, err := newMatcher(readBy(program, entry)).plan(entry.ParamTypes(), reflect.TypeFor[T]())
	return &Plan[T]{p}, err
}

// Build builds *from on h, and sets each element of into.
func (p *Plan[T]) Build(ctx context.Context, c *Copier, h state.Heap, from *T, into []state.Word) error {
	return p.build(ctx, c, h, unsafe.Pointer(from), into)
}

// Read copies values out of h. It leaves alone the Go fields that the program's types do not mention.
func (p *Plan[T]) Read(ctx context.Context, c *Copier, h state.Heap, values []state.Word, into *T) error {
	return p.read(ctx, c, h, values, unsafe.Pointer(into))
}

type plan struct {
	types   []*core.Type
	parts   []part // one for each type, unless the whole crosses as JSON
	whole   *node  // if it does
	goType  reflect.Type
	matcher *matcher
}

func (p *plan) build(ctx context.Context, c *Copier, h state.Heap, from unsafe.Pointer, into []state.Word) (err error) {
	c.begin(ctx, h)
	if p.whole != nil {
		text, err := c.marshal(p.whole, from)
		if err != nil {
			return err
		}
		return jsonmap.ReadArgs(h, p.types, text, into)
	}
	for i := range p.parts {
		part := &p.parts[i]
		c.allow()
		if into[i], err = c.build(part.node, unsafe.Add(from, part.offset)); err != nil {
			return part.locate(err)
		}
	}
	return nil
}

func (p *plan) read(ctx context.Context, c *Copier, h state.Heap, values []state.Word, into unsafe.Pointer) error {
	c.begin(ctx, h)
	if p.whole != nil {
		text, err := jsonmap.AppendArgs(nil, h, p.types, values, state.MaxMessage)
		if err != nil {
			return err
		}
		return unmarshal(p.whole, text, into)
	}
	for i := range p.parts {
		part := &p.parts[i]
		c.allow()
		if err := c.read(part.node, values[i], unsafe.Add(into, part.offset)); err != nil {
			return part.locate(err)
		}
	}
	return nil
}

// A Copier is the working memory of a copy. Its zero value is ready, and reusing one saves allocating.
type Copier struct {
	ctx     context.Context
	heap    state.Heap
	stack   []state.Word // the parts of the values under construction
	members []*any       // of the Go maps that are being read, by depth
	depth   int
	left    int // of the size allowed: a string's bytes, and one for every other part
	pollAt  int
}

// pollEvery is how much is copied between two looks at the context.
const pollEvery = 1 << 14

func (c *Copier) begin(ctx context.Context, h state.Heap) {
	c.ctx, c.heap, c.stack, c.depth = ctx, h, c.stack[:0], 0
	c.allow()
}

// allow begins the count for one value.
func (c *Copier) allow() { c.left, c.pollAt = state.MaxMessage, state.MaxMessage-pollEvery }

// Release drops what c should not keep alive until its next use.
func (c *Copier) Release() {
	const worthKeeping = 1 << 12 // words
	if c.ctx, c.heap = nil, nil; cap(c.stack) > worthKeeping {
		c.stack = nil
	}
	c.members = c.members[:min(len(c.members), 16)]
	for _, member := range c.members {
		*member = nil
	}
}

// spend accounts for so much more of the value, before it is copied.
func (c *Copier) spend(size int) error {
	if c.left -= size; c.left >= c.pollAt {
		return nil
	}
	return c.poll()
}

func (c *Copier) poll() error {
	if c.left < 0 {
		return jsonmap.Errorf("the value is too large: the limit is %d bytes", state.MaxMessage)
	}
	c.pollAt = max(c.left-pollEvery, 0)
	return c.ctx.Err()
}

// descend accounts for a step into something of this size that the value refers to. Only such steps can form a cycle.
func (c *Copier) descend(size int) error {
	if c.depth++; c.depth > jsonmap.MaxDepth {
		return jsonmap.Errorf("the value is cyclic, or nested past the limit of %d levels", jsonmap.MaxDepth)
	}
	return c.spend(size)
}

// reserve adds n words to the stack, and returns the index of the first.
func (c *Copier) reserve(n int) int {
	base := len(c.stack)
	if n > cap(c.stack)-base {
		c.heap.Reserve(8 * int64(n))
		c.stack = slices.Grow(c.stack, n)
	}
	c.stack = c.stack[:base+n]
	return base
}

// A Cache copies values whose Go types are known only when they come, and remembers each match. Its zero value is
// ready, and it is safe for use by several goroutines.
type Cache struct{ plans sync.Map }

type cacheKey struct {
	first  *core.Type
	count  int
	goType reflect.Type
}

func (c *Cache) plan(types []*core.Type, goType reflect.Type) (*plan, error) {
	key := cacheKey{count: len(types), goType: goType}
	if len(types) > 0 {
		key.first = types[0]
	}
	if known, ok := c.plans.Load(key); ok && slices.Equal(known.(*plan).types, types) {
		return known.(*plan), nil
	}
	p, err := newMatcher(nil).plan(slices.Clone(types), goType)
	if err != nil {
		return nil, err
	}
	c.plans.Store(key, &p)
	return &p, nil
}

// Supplier returns what builds value as values of these types. A nil value is unit, None or Json.Null.
func (c *Cache) Supplier(ctx context.Context, types []*core.Type, value any) (state.Supplier, error) {
	holder := reflect.ValueOf(new(any))
	if value != nil {
		holder = reflect.New(reflect.TypeOf(value))
		holder.Elem().Set(reflect.ValueOf(value))
	}
	p, err := c.plan(types, holder.Type().Elem())
	if err != nil {
		return nil, err
	}
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		return p.build(ctx, new(Copier), h, holder.UnsafePointer(), into)
	}), nil
}

// Decode copies values of these types out of h, to where pointer points.
func (c *Cache) Decode(ctx context.Context, h state.Heap, types []*core.Type, values []state.Word, pointer any) error {
	target := reflect.ValueOf(pointer)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return jsonmap.Errorf("expected a pointer that is not nil, found a value of type %T", pointer)
	}
	p, err := c.plan(types, target.Type().Elem())
	if err != nil {
		return err
	}
	return p.read(ctx, new(Copier), h, values, target.UnsafePointer())
}

// DecodeStored is Decode for values in stored form.
func (c *Cache) DecodeStored(ctx context.Context, types []*core.Type, stored []byte, pointer any) error {
	h, values, err := run.Decode(stored, types...)
	if err != nil {
		return err
	}
	return c.Decode(ctx, h, types, values, pointer)
}
