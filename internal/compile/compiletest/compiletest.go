// Package compiletest lets tests write their programs and types as source, instead of building core by hand.
package compiletest

import (
	"testing"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
)

// Program compiles source, which must be right.
func Program(t testing.TB, source string) *core.Program {
	t.Helper()
	result, err := compile.Source(t.Context(), "test.ml", []byte(source), compile.Options{})
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, source)
	}
	return result.Program
}

// Type returns the type that expression names, after these declarations.
func Type(t testing.TB, declarations, expression string) *core.Type {
	t.Helper()
	return Program(t, declarations+"\nlet main (x : "+expression+") = x").Entry("main").Func.Result
}

// FromJSON supplies arguments of these types.
func FromJSON(types []*core.Type, text string) state.Supplier {
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		return jsonmap.ReadArgs(h, types, []byte(text), into)
	})
}

// Run returns what main prints for arguments in JSON, followed by its failure, or by its result unless that is unit.
func Run(t testing.TB, p *core.Program, args string, limits state.Limits) string {
	t.Helper()
	code, err := bytecode.Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	m, main := vm.New(code, limits), p.Entry("main").Func
	stop, err := m.Start(t.Context(), main, FromJSON(main.ParamTypes(), args))
	var out []byte
	for ; err == nil && stop.Request != nil; stop, err = m.Resume(t.Context(), nil) {
		out = append(out, m.Heap().Bytes(m.Args()[0])...)
	}
	if err == nil && main.Result != core.UnitType {
		out, err = jsonmap.Append(out, m.Heap(), main.Result, stop.Result, state.MaxMessage)
	}
	if err != nil {
		return string(out) + err.Error()
	}
	return string(out)
}
