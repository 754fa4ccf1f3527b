package tarry

import (
	"context"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

// Specialize fixes some of an entry's parameters, by name, and does now all the work that depends on those alone. Given
// an interpreter of rules and one set of rules, it returns those rules, compiled.
//
// The new program has p's options, and an entry of the same name that takes the remaining parameters, or unit if there
// are none. It is certified afresh, so it may have a bound where p's entry has none.
func (p *Program) Specialize(ctx context.Context, name string, static map[string]any) (*Program, error) {
	general := p.inner()
	entry, err := general.Find(name)
	if err != nil {
		return nil, explain(err)
	}
	values := make(map[string]compile.Static, len(static))
	subject := "the value"
	for name, value := range static {
		values[name] = func(param core.Local) (state.Supplier, error) {
			subject = about("value", name) // each is built before the next is asked for
			return general.Values().Supplier(ctx, []*core.Type{param.Type}, value)
		}
	}
	compiled, err := compile.Specialize(ctx, general.Core(), entry, values, compile.Options{Naive: general.Naive()})
	if err != nil {
		return nil, explainAbout(subject, err)
	}
	compiled.Warnings = append(compiled.Warnings, general.Warnings()...)
	return (*Program)(general.With(compiled)), nil
}
