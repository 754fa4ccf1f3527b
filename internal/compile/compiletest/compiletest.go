// Package compiletest lets tests write their programs and types as source, instead of building core by hand.
package compiletest

import (
	"testing"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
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
