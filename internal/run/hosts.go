package run

import (
	"context"
	"slices"

	"github.com/tarry/tarry/internal/machine/state"
)

// A Reaching is a handler that was granted some hosts. A stored run keeps those that it was started with, so that a
// worker with wider grants gives it no others.
type Reaching struct {
	Handler
	Hosts []string
}

// HostsOf returns the hosts that some handlers were granted.
func HostsOf(handlers []Handler) (hosts []string) {
	for _, handler := range handlers {
		if r, ok := handler.(Reaching); ok {
			hosts = append(hosts, r.Hosts...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// Confine returns the handlers for a run that has these hosts. Each learns of them from ConfinementOf.
func Confine(handlers []Handler, hosts []string) []Handler {
	for i, handler := range handlers {
		if r, ok := handler.(Reaching); ok {
			handlers = slices.Clone(handlers)
			handlers[i] = confined{r.Handler, hosts}
		}
	}
	return handlers
}

// ConfinementOf returns the only hosts that a task's run may reach, if it has a list of its own.
func ConfinementOf(ctx context.Context) (hosts []string, confined bool) {
	hosts, confined = ctx.Value(confinementKey{}).([]string)
	return hosts, confined
}

type confinementKey struct{}

type confined struct {
	handler Handler
	hosts   []string
}

func (c confined) Prepare(h state.Heap, args []state.Word) (Call, error) {
	call, err := c.handler.Prepare(h, args)
	return confinedCall{call, c.hosts}, err
}

type confinedCall struct {
	call  Call
	hosts []string
}

func (c confinedCall) Try(ctx context.Context) (state.Supplier, error) {
	return c.call.Try(context.WithValue(ctx, confinementKey{}, c.hosts))
}
