package compile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/core/simplify"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/specialize"
)

// A Static gives the value of a fixed parameter, given that parameter.
type Static func(param core.Local) (state.Supplier, error)

// Specialize returns a copy of p in which entry has lost the parameters that static names. Unless it starts child
// runs, that is the copy's only entry. Of the options, Naive and Survey apply.
func Specialize(
	ctx context.Context, p *core.Program, entry *core.Entry, static map[string]Static, options Options,
) (_ *Result, err error) {
	defer contain(&err)
	values, err := buildStatic(entry, static)
	if err != nil {
		return nil, err
	}
	// Sealing numbers a program's types in place, so the two programs can share none.
	stored, err := p.MarshalBinary()
	if err != nil {
		return nil, err
	}
	if p, err = core.Load(stored); err != nil {
		return nil, err
	}
	entry = p.Entry(entry.Name)
	if !slices.ContainsFunc(p.Externals, func(x *core.External) bool { return x.Service == core.Child }) {
		p.Entries = []*core.Entry{entry}
	}
	for _, fn := range p.Funcs {
		fn.Memo = false
	}
	outcome, err := specialize.Entry(ctx, p, entry, values)
	if err != nil {
		return nil, err
	}
	c := compilation{ctx: ctx, options: options, main: entry.Func.Span.File, size: len(stored) + len(p.Funcs)*bytesPerFunc}
	if err := c.simplify(p, simplify.Graph); err != nil {
		return nil, err
	}
	specialize.Prune(p, outcome.Spare)
	result, err := c.check(p)
	if err != nil {
		return nil, err
	}
	if outcome.GaveUp {
		result.Warnings = diag.List{{
			Severity: diag.Warning, Code: "not-specialised", Span: entry.Func.Span,
			Message: fmt.Sprintf("Specialising `%s` reached its work limit, so all of its work is left to run time.", entry.Name),
			Hint:    "Look for a long or endless loop that depends on the static values alone.",
		}}
	}
	if options.Survey {
		result.Functions = []Function{describeEntry(p, entry)}
	}
	return result, nil
}

// describeEntry gives the type as core has it, since no source says what the entry now is.
func describeEntry(p *core.Program, entry *core.Entry) Function {
	f := Function{Name: entry.Name, Effect: entry.Func.Effect, Entry: true, Cost: entry.Cost}
	for _, param := range entry.Func.Params() {
		f.Type += param.Type.String() + " -> "
	}
	f.Type += entry.Func.Result.String()
	f.Memoised = slices.ContainsFunc(p.Funcs, func(fn *core.Func) bool { return fn.Memo })
	return f
}

// bytesPerFunc is the source that a residual function is reckoned to be worth, for the simplifier's budget.
const bytesPerFunc = 64

func buildStatic(entry *core.Entry, static map[string]Static) (specialize.Static, error) {
	arena := state.NewArena(state.DefaultMemory)
	values := specialize.Static{Heap: arena, Values: map[int]state.Word{}}
	params := entry.Func.Params()
	for _, name := range slices.Sorted(maps.Keys(static)) {
		at := slices.IndexFunc(params, func(param core.Local) bool { return param.Name == name })
		if at < 0 {
			return values, diag.List{noSuchParameter(entry, name)}
		}
		supplier, err := static[name](params[at])
		var word [1]state.Word
		if err == nil {
			err = arena.Build(func(h state.Heap) error { return supplier.Supply(h, word[:]) })
		}
		if err != nil {
			return values, err
		}
		values.Values[at] = word[0]
	}
	return values, nil
}

func noSuchParameter(entry *core.Entry, name string) *diag.Diagnostic {
	var names []string
	for _, param := range entry.Func.Params() {
		names = append(names, param.Name)
	}
	hint := fmt.Sprintf("Its parameters are `%s`.", strings.Join(names, "`, `"))
	if near := diag.Nearest(name, names); near != "" {
		hint = fmt.Sprintf("Did you mean `%s`?", near)
	}
	return &diag.Diagnostic{
		Code: "unknown-parameter", Span: entry.Func.Span, Hint: hint,
		Message: fmt.Sprintf("`%s` has no parameter `%s` to fix.", entry.Name, name),
	}
}
