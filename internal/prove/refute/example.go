package refute

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// An Example gives a value to each of a law's parameters, and then to each of the host's functions that it called.
type Example []Binding

// A Binding is one value, written in two ways. In JSON a function is a list of its calls, each with its arguments
// and its result.
type Binding struct {
	Name, ML string
	JSON     json.RawMessage
}

// MarshalJSON returns an object that has the bindings in order, or null if there is no example.
func (e Example) MarshalJSON() ([]byte, error) {
	if e == nil {
		return []byte("null"), nil
	}
	members := make([]string, len(e))
	for i, b := range e {
		members[i] = fmt.Sprintf("%s:%s", quote(b.Name), b.JSON)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always has a form
	return quoted
}

// show writes a value that has no form in JSON, such as a string that is not UTF-8, as a string of its ML.
func show(h state.Heap, t *core.Type, v state.Word) Binding {
	b := Binding{ML: state.Show(h, t, v, state.MaxMessage)}
	var err error
	if b.JSON, err = jsonmap.Append(nil, h, t, v, state.MaxMessage); err != nil {
		b.JSON = quote(b.ML)
	}
	return b
}

func showValue(t *core.Type, v Value) (b Binding) {
	// Generated values are far smaller than this limit, so building cannot fail.
	_ = state.NewArena(state.DefaultMemory).Build(func(h state.Heap) error {
		b = show(h, t, build(h, t, v))
		return nil
	})
	return b
}

func (t *trial) describe(r result) Example {
	example, args := Example{}, r.input
	var described []*core.External
	for _, p := range t.law.Params {
		var b Binding
		if p.Function != nil {
			b, described = t.table(p.Function, r), append(described, p.Function)
		} else {
			b, args = showValue(p.Type, args[0].value), args[1:]
		}
		b.Name = p.Name
		example = append(example, b)
	}
	for _, q := range r.asked {
		if !slices.Contains(described, q.external) {
			example, described = append(example, t.table(q.external, r)), append(described, q.external)
		}
	}
	return example
}

// table describes the answers that x gave. A task may answer the same question differently each time.
func (t *trial) table(x *core.External, r result) Binding {
	otherwise := "assert false"
	if !t.Tester.sizes.empty(x.Result) && t.Tester.sizes[x.Result] > 0 {
		otherwise = showValue(x.Result, t.least(x.Result)).ML
	}
	var arms, answers, calls []string
	for i, q := range r.asked {
		if q.external != x {
			continue
		}
		answer := showValue(x.Result, r.input[len(t.types)+i].value)
		if answers = append(answers, answer.ML); answer.ML != otherwise {
			arms = append(arms, q.ml+" -> "+answer.ML)
		}
		calls = append(calls, fmt.Sprintf(`{"arguments":[%s],"result":%s}`, strings.TrimPrefix(string(q.json), ","), answer.JSON))
	}
	b := Binding{Name: x.Name, JSON: []byte("[" + strings.Join(calls, ",") + "]")}
	cases := strings.Join(append(arms, "_ -> "+otherwise), " | ")
	names := make([]string, len(x.Params))
	for i := range names {
		names[i] = fmt.Sprintf("x%d", i+1)
	}
	switch {
	case x.Service != core.Function:
		b.ML = "(* answers " + strings.Join(answers, ", then ") + " *)"
	case len(arms) == 0:
		b.ML = "fun " + strings.Repeat("_ ", len(names)) + "-> " + otherwise
	case len(names) == 1:
		b.ML = "function " + cases
	default:
		b.ML = "fun " + strings.Join(names, " ") + " -> match " + strings.Join(names, ", ") + " with " + cases
	}
	return b
}
