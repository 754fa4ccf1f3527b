package main

import (
	"context"
	"errors"

	"github.com/d5/tengo/v2"
	"github.com/d5/tengo/v2/stdlib"
	"github.com/dop251/goja"
	lua "github.com/yuin/gopher-lua"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/tarry/tarry"
)

// An entry calls a compiled program.
type entry func(input int) (int, error)

// A language compiles a program on a fresh interpreter. Only the call of the entry is timed.
type language struct {
	name, extension string
	load            func(source string) (entry, error)
}

// languages lists Tarry and then its peers. Tarry counts steps and memory and watches its context, as it always does.
// The peers run with no limits and no context, which is their fastest.
var languages = []language{
	{"Tarry", "ml", loadTarry},
	{"Tengo", "tengo", loadTengo},
	{"gopher-lua", "lua", loadLua},
	{"Starlark", "star", loadStarlark},
	{"goja", "js", loadGoja},
}

func loadTarry(source string) (entry, error) {
	ctx := context.Background()
	options := tarry.Options{Entries: []string{"main"}, Unbounded: true, Naive: true}
	program, err := tarry.Compile(ctx, "main.ml", []byte(source), options)
	if err != nil {
		return nil, err
	}
	main, err := tarry.Bind[int, int](program, "main")
	return func(n int) (int, error) { return main.Call(ctx, n) }, err
}

func loadTengo(source string) (entry, error) {
	script := tengo.NewScript([]byte(source + "\noutput := main(input)"))
	script.SetImports(stdlib.GetModuleMap("text"))
	if err := script.Add("input", 0); err != nil {
		return nil, err
	}
	compiled, err := script.Compile()
	return func(n int) (int, error) {
		err := errors.Join(compiled.Set("input", n), compiled.Run())
		return compiled.Get("output").Int(), err
	}, err
}

func loadLua(source string) (entry, error) {
	state := lua.NewState()
	err := state.DoString(source)
	main := state.Get(-1)
	return func(n int) (int, error) {
		err := state.CallByParam(lua.P{Fn: main, NRet: 1, Protect: true}, lua.LNumber(n))
		return int(state.ToNumber(-1)), err
	}, err
}

func loadStarlark(source string) (entry, error) {
	thread := new(starlark.Thread)
	globals, err := starlark.ExecFileOptions(&syntax.FileOptions{Recursion: true, While: true}, thread, "main", source, nil)
	return func(n int) (answer int, err error) {
		result, err := starlark.Call(thread, globals["main"], starlark.Tuple{starlark.MakeInt(n)}, nil)
		if err == nil {
			err = starlark.AsInt(result, &answer)
		}
		return answer, err
	}, err
}

func loadGoja(source string) (entry, error) {
	runtime := goja.New()
	if _, err := runtime.RunString(source); err != nil {
		return nil, err
	}
	var main entry
	err := runtime.ExportTo(runtime.Get("main"), &main)
	return main, err
}
