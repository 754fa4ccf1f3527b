package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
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

// CheckHosts returns a diag.List if the handlers cannot reach all of a stored run's hosts.
func CheckHosts(p *core.Program, handlers []Handler, hosts []string) error {
	granted := HostsOf(handlers)
	lacking := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return slices.ContainsFunc(granted, func(g string) bool { return host == g || strings.HasPrefix(host, g+":") })
	})
	at := slices.IndexFunc(handlers, func(h Handler) bool { _, reaches := h.(Reaching); return reaches })
	if len(lacking) == 0 || at < 0 {
		return nil
	}
	return diag.List{{
		Code: CodeUnserved, Span: p.Externals[at].Span,
		Message: fmt.Sprintf("The run was allowed to reach %s, and this process is not.", strings.Join(lacking, " and ")),
		Hint:    "Allow every host that the run was started with.",
	}}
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
