package verify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/fiber"
	"github.com/tarry/tarry/internal/machine/state"
)

// invent chooses a reply, in stored form, for an external that has no stand-in. Where its type has too many values to
// try, a search makes do with samples and says so, and a test is stopped.
func (w *world) invent(wait *fiber.Wait) (reply string, ok bool) {
	x, arena := wait.External, state.NewArena(w.limits.Memory)
	i := inventor{world: w, heap: arena}
	err := arena.Build(func(state.Heap) error {
		v := i.value(x.Result)
		if i.endless {
			return errors.New("no value was found")
		}
		reply = encode(arena, x.Result, v)
		return nil
	})
	if err != nil || i.sampled && w.mode == trying {
		faker := "Test.fake"
		if x.Result.Name == httpResponse {
			faker = "Test.fake_http"
		}
		w.stop(Misuse, spanOf(wait.Fiber.Stack()), "`%s` has no stand-in, and nothing says which `%s` it gives. "+
			"Give it one with `%s`.", x.Name, x.Result, faker)
		return "", false
	}
	if i.sampled {
		w.bounds[fmt.Sprintf("`%s` has no stand-in, so it gave only sample values of `%s`", x.Name, x.Result)] = true
	}
	return reply, true
}

// An inventor tries every case of a variant, with zero for a number, and at most one item in a list.
type inventor struct {
	*world
	heap    state.Heap
	within  []*core.Type
	sampled bool
	endless bool
}

const maxInvented = 64 // levels

func (i *inventor) value(t *core.Type) state.Word {
	switch t.Kind {
	case core.UnitKind:
		return 0
	case core.BoolKind:
		return state.Word(i.choose(2, 0))
	case core.TupleKind, core.VariantKind:
		return i.node(t)
	}
	i.sampled = true
	switch t.Kind {
	case core.StringKind:
		return state.NewText(i.heap, "sample")
	case core.ArrayKind:
		return i.heap.Construct(t, 0, nil)
	case core.MapKind:
		return state.NewMap(i.heap, t, nil)
	}
	return 0
}

func (i *inventor) node(t *core.Type) state.Word {
	if i.endless = i.endless || len(i.within) == maxInvented; i.endless {
		return 0
	}
	tag := 0
	if slices.Contains(i.within, t) {
		i.sampled, tag = true, simplestCase(t)
	} else if t.Kind == core.VariantKind {
		tag = i.choose(len(t.Cases), 0)
	}
	i.within = append(i.within, t)
	var fields []state.Word
	for _, field := range t.FieldsOf(tag) {
		v := i.value(field.Type)
		if t.Name == httpResponse && field.Name == "status" {
			v = statuses[i.choose(len(statuses), 0)]
		}
		fields = append(fields, v)
	}
	if i.within = i.within[:len(i.within)-1]; i.endless {
		return 0
	}
	return i.heap.Construct(t, tag, fields)
}

const httpResponse = "Http.response"

// statuses are those of a response that has no stand-in.
var statuses = [...]state.Word{200, 404, 500}

// simplestCase returns the first that holds no tuple and no variant, if there is one.
func simplestCase(t *core.Type) int {
	return max(0, slices.IndexFunc(t.Cases, func(c core.Case) bool {
		return !slices.ContainsFunc(c.Fields, func(f core.Field) bool {
			return f.Type.Kind == core.TupleKind || f.Type.Kind == core.VariantKind
		})
	}))
}
