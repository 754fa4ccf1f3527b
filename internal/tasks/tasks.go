// Package tasks serves a program's externals with shell commands and URLs, which take and give JSON, and serves
// Http.request.
package tasks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A Set holds what serves each task, by name.
type Set map[string]run.Finder

// everyOther is the name that binds all the tasks that have no binding of their own.
const everyOther = "*"

// An endpoint makes one attempt. It returns the reply, cut off one byte past state.MaxMessage.
type endpoint interface {
	send(ctx context.Context, x *core.External, argument []byte) ([]byte, error)
}

// Parse reads bindings of the form NAME=COMMAND or NAME=URL.
func Parse(bindings []string) (Set, error) {
	set, turnstile := Set{}, newTurnstile(maxCommands, maxCommandsOfRun)
	for _, binding := range bindings {
		name, target, _ := strings.Cut(binding, "=")
		target = strings.TrimSpace(target)
		if name == "" || target == "" {
			return nil, fmt.Errorf("%q is neither NAME=COMMAND nor NAME=URL", binding)
		}
		if set[name] != nil {
			return nil, fmt.Errorf("%q is bound twice", name)
		}
		set[name] = serving(command{target, turnstile})
		scheme, _, found := strings.Cut(strings.ToLower(target), "://")
		if found && (scheme == "http" || scheme == "https") {
			service, err := newService(target)
			if err != nil {
				return nil, fmt.Errorf("the URL of %q %w", name, err)
			}
			set[name] = serving(service)
		}
	}
	return set, nil
}

func serving(e endpoint) run.Finder {
	return func(x *core.External) (run.Handler, error) { return handler{x, e}, nil }
}

// Allow serves Http.request, as NewHTTP does.
func (s Set) Allow(hosts []string, credentials []Credential) error {
	if s[HTTPName] != nil {
		return fmt.Errorf("%q is bound twice", HTTPName)
	}
	task, err := NewHTTP(hosts, credentials, nil)
	s[HTTPName] = bridge.Finder(map[string]bridge.Task{HTTPName: task})
	return err
}

// Find is a run.Finder. Only a binding by name grants Http.request.
func (s Set) Find(x *core.External) (run.Handler, error) {
	find := s[x.Name]
	if find == nil && x.Name != HTTPName {
		find = s[everyOther]
	}
	if find == nil {
		return nil, nil
	}
	return find(x)
}

type handler struct {
	external *core.External
	endpoint endpoint
}

func (h handler) Prepare(heap state.Heap, args []state.Word) (run.Call, error) {
	argument, err := jsonmap.AppendArgs(nil, heap, h.external.Params, args, state.MaxMessage)
	if err != nil {
		return nil, err
	}
	return call{h, append(argument, '\n')}, nil
}

type call struct {
	handler
	argument []byte
}

func (c call) Try(ctx context.Context) (state.Supplier, error) {
	text, err := c.endpoint.send(ctx, c.external, c.argument)
	if err != nil {
		return nil, err
	}
	return reply{c.external.Result, text}, nil
}

type reply struct {
	t    *core.Type
	text []byte
}

func (r reply) Supply(h state.Heap, into []state.Word) error {
	text := r.text
	if len(text) > state.MaxMessage {
		return fmt.Errorf("it is longer than the limit of %d MiB", state.MaxMessage>>20)
	}
	if len(bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))) == 0 {
		text = []byte("null")
	}
	return jsonmap.ReadArgs(h, []*core.Type{r.t}, text, into)
}

func (r reply) String() string { return string(r.text) }

// maxExcerpt is the most bytes of a task's own words that go into its failure's message.
const maxExcerpt = 2 << 10

// failure says what went wrong, and then what the task had to say about it.
func failure(what string, said []byte) error {
	excerpt := strings.TrimSpace(strings.ToValidUTF8(string(said), "\ufffd"))
	if excerpt == "" {
		return errors.New(what)
	}
	return errors.New(what + ": " + excerpt)
}
