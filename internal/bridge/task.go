package bridge

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A Task is a Go function that can serve any external whose types match its own.
type Task func(external) (run.Handler, error)

// external keeps other packages from calling or making a Task.
type external struct{ *core.External }

// NewTask returns the task that calls f.
func NewTask[In, Out any](f func(context.Context, In) (Out, error)) Task {
	return func(x external) (run.Handler, error) {
		if f == nil {
			return nil, errors.New("its function is nil")
		}
		in, err := Match[In](x.Params...)
		if err != nil {
			return nil, fmt.Errorf("its argument does not match: %w", err)
		}
		out, err := Match[Out](x.Result)
		if err != nil {
			return nil, fmt.Errorf("its result does not match: %w", err)
		}
		return &handler[In, Out]{f: f, in: in, out: out, once: x.Service == core.Function}, nil
	}
}

// Reaching returns t, marked as having been granted these hosts.
func (t Task) Reaching(hosts []string) Task {
	return func(x external) (run.Handler, error) {
		handler, err := t(x)
		if err != nil {
			return nil, err
		}
		return run.Reaching{Handler: handler, Hosts: hosts}, nil
	}
}

// Finder serves each external with the task of its name.
func Finder[T ~func(external) (run.Handler, error)](tasks map[string]T) run.Finder {
	return func(x *core.External) (run.Handler, error) {
		if task := tasks[x.Name]; task != nil {
			return task(external{x})
		}
		return nil, nil
	}
}

type handler[In, Out any] struct {
	f    func(context.Context, In) (Out, error)
	in   *Plan[In]
	out  *Plan[Out]
	once bool // no call is tried twice
}

var copiers = sync.Pool{New: func() any { return new(Copier) }}

func (c *Copier) recycle() {
	c.Release()
	copiers.Put(c)
}

func (h *handler[In, Out]) Prepare(heap state.Heap, args []state.Word) (run.Call, error) {
	c, call := copiers.Get().(*Copier), &call[In, Out]{reply: reply[In, Out]{handler: h}}
	err := h.in.Read(context.Background(), c, heap, args, &call.in)
	c.recycle()
	return call, err
}

func (h *handler[In, Out]) shape() (arguments, result *plan) { return &h.in.plan, &h.out.plan }

func (h *handler[In, Out]) callDirect(
	ctx context.Context, arguments directArguments, built unsafe.Pointer,
) (scalar state.Word, _ unsafe.Pointer, ok bool) {
	var in In
	parts := h.in.parts
	if built != nil {
		in, parts = *(*In)(built), nil
	}
	for i := range parts {
		part, argument := &parts[i], &arguments[i]
		if p := unsafe.Add(unsafe.Pointer(&in), part.offset); part.kind == stringKind {
			*(*string)(p) = argument.text
		} else if !part.store(p, argument.word) {
			return 0, nil, false
		}
	}
	defer func() { _ = recover() }() // the machine will meet the same panic, and report it
	out, err := h.f(ctx, in)
	if err != nil {
		return 0, nil, false
	}
	if !h.out.parts[0].scalar() {
		return 0, unsafe.Pointer(new(out)), true
	}
	scalar, ok = h.out.parts[0].load(unsafe.Pointer(&out))
	return scalar, nil, ok
}

type call[In, Out any] struct {
	in    In
	reply reply[In, Out]
}

func (c *call[In, Out]) Try(ctx context.Context) (_ state.Supplier, err error) {
	r := &c.reply
	if !r.handler.once {
		r = &reply[In, Out]{handler: r.handler} // an abandoned attempt may still be running
	}
	r.out, err = r.handler.f(ctx, c.in)
	return r, err
}

type reply[In, Out any] struct {
	handler *handler[In, Out]
	out     Out
}

func (r *reply[In, Out]) Supply(heap state.Heap, into []state.Word) error {
	c := copiers.Get().(*Copier)
	err := r.handler.out.Build(context.Background(), c, heap, &r.out, into)
	c.recycle()
	return err
}
