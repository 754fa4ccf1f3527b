package web

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

const (
	maxBody              = state.MaxMessage
	defaultPage, maxPage = 50, 1000
)

// largeBody is the size past which bodies are dealt with one at a time. As values, one may take fifty times its size.
const largeBody = 256 << 10

// taking makes an endpoint of a function that needs the request's body.
func taking[T any](large *sync.Mutex, e func(*http.Request, T) (int, any, error)) endpoint {
	return func(r *http.Request) (int, any, error) {
		text, err := readBody(r)
		if err != nil {
			return 0, nil, err
		}
		if len(text) > largeBody {
			large.Lock()
			defer large.Unlock()
		}
		body, err := parseBody[T](text)
		if err != nil {
			return 0, nil, err
		}
		return e(r, body)
	}
}

func readBody(r *http.Request) ([]byte, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "too-large", "the body is over the limit of %d MiB", maxBody>>20)
	if r.ContentLength > maxBody {
		return nil, tooLarge
	}
	text, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if len(text) > maxBody {
		return nil, tooLarge
	} else if err != nil {
		return nil, badRequest("the body could not be read: %v", err)
	} else if diag.LooksUTF16(text) {
		return nil, badRequest("the body looks like UTF-16, but it must be UTF-8")
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// parseBody refuses unknown and repeated fields, so that a slip is never taken for a default.
func parseBody[T any](text []byte) (body T, err error) {
	err = json.Unmarshal(text, &body, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return body, badRequest("the body is not JSON: %v, at byte %d", syntax.Err, syntax.ByteOffset)
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return body, nil
	case !ok || wrong.JSONPointer == "":
		return body, badRequest("the body must be a JSON object")
	case errors.Is(err, json.ErrUnknownName):
		return body, badRequest("this route has no use for the field %.100q", wrong.JSONPointer.LastToken())
	}
	return body, badRequest("the field %q has the wrong type; see /api/openapi.json", wrong.JSONPointer.LastToken())
}

// supply reads a value of type t, which a refusal calls by this name. Unit may be left out.
func supply(name string, t *core.Type, text jsontext.Value) state.Supplier {
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		if text == nil && t == core.UnitType {
			return nil
		} else if text == nil {
			return wrongValue("%s is missing; its type is %s", name, t)
		}
		if err := jsonmap.ReadArgs(h, []*core.Type{t}, text, into); err != nil {
			return wrongValue("%s does not fit %s: %v", name, t, err)
		}
		return nil
	})
}

// parameters say how to take each parameter of a route's query.
type parameters map[string]func(string) error

// read refuses a parameter that it does not know, since a misspelt filter would choose everything.
func (p parameters) read(r *http.Request) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return badRequest("the query cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if p[name] == nil {
			return badRequest("there is no parameter %.100q, only %s", name, strings.Join(slices.Sorted(maps.Keys(p)), ", "))
		} else if len(query[name]) > 1 {
			return badRequest("the parameter %s is given more than once", name)
		} else if err := p[name](query.Get(name)); err != nil {
			return badRequest("the parameter %s: %v", name, err)
		}
	}
	return nil
}

func text(into *string) func(string) error {
	return func(given string) error {
		*into = given
		return nil
	}
}

func number(into *int, least, most int) func(string) error {
	return func(given string) (err error) {
		if *into, err = strconv.Atoi(given); err != nil || *into < least || *into > most {
			return badRequest("expected a whole number from %d to %d", least, most)
		}
		return nil
	}
}

var errCursor = errors.New(`expected the "next" of an earlier reply`)
