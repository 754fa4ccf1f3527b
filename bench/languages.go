package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/d5/tengo/v2"
	"github.com/d5/tengo/v2/stdlib"
	"github.com/dop251/goja"
	lua "github.com/yuin/gopher-lua"
	starjson "go.starlark.net/lib/json"
	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/tarry/tarry"
)

// An entry calls a function of a compiled program. Its input and its answer are each a number or a string.
type entry func(input any) (answer any, err error)

// A language compiles a program on a fresh interpreter, and finds a function in it. Only the call is timed.
type language struct {
	name, extension string
	load            func(source, function string) (entry, error)
}

// languages lists Tarry and then its peers. Tarry counts steps and memory and watches its context, as it always does.
// The peers run with no limits and no context, which is their fastest.
var languages = []language{
	{"Tarry", "ml", loadTarry[int, int](tarry.Options{Naive: true})},
	{"Tengo", "tengo", loadTengo},
	{"gopher-lua", "lua", loadLua},
	{"Starlark", "star", loadStarlark},
	{"goja", "js", loadGoja},
}

// source returns the program in a folder.
func (l language) source(folder string) (string, error) {
	source, err := programs.ReadFile("programs/" + folder + "/main." + l.extension)
	return string(source), err
}

func loadTarry[In, Out any](options tarry.Options) func(source, function string) (entry, error) {
	return func(source, function string) (entry, error) {
		ctx := context.Background()
		options.Entries = []string{function}
		program, err := tarry.Compile(ctx, "main.ml", []byte(source), options)
		if err != nil {
			return nil, err
		}
		f, err := tarry.Bind[In, Out](program, function)
		return func(input any) (any, error) {
			in, ok := input.(In)
			if !ok {
				in = any(json.RawMessage(input.(string))).(In)
			}
			return f.Call(ctx, in)
		}, err
	}
}

func loadTengo(source, function string) (entry, error) {
	script := tengo.NewScript([]byte(source + "\noutput := " + function + "(input)"))
	script.SetImports(stdlib.GetModuleMap("fmt", "json", "text", "times"))
	if err := script.Add("input", 0); err != nil {
		return nil, err
	}
	compiled, err := script.Compile()
	return func(input any) (any, error) {
		err := errors.Join(compiled.Set("input", input), compiled.Run())
		return compiled.Get("output").Value(), err
	}, err
}

func loadLua(source, function string) (entry, error) {
	const deepEnough = 1 << 12
	state := lua.NewState(lua.Options{CallStackSize: deepEnough, RegistrySize: 16 * deepEnough})
	err := state.DoString(source)
	f := lua.P{Fn: state.GetGlobal(function), NRet: 1, Protect: true}
	return func(input any) (any, error) {
		err := state.CallByParam(f, lua.LNumber(input.(int)))
		return int(state.ToNumber(-1)), err
	}, err
}

func loadStarlark(source, function string) (entry, error) {
	thread, options := new(starlark.Thread), &syntax.FileOptions{Recursion: true, While: true, Set: true}
	modules := starlark.StringDict{"json": starjson.Module, "time": startime.Module}
	globals, err := starlark.ExecFileOptions(options, thread, "main", source, modules)
	return func(input any) (any, error) {
		var arg starlark.Value
		if text, ok := input.(string); ok {
			arg = starlark.String(text)
		} else {
			arg = starlark.MakeInt(input.(int))
		}
		answer, err := starlark.Call(thread, globals[function], starlark.Tuple{arg}, nil)
		if text, ok := answer.(starlark.String); ok {
			return string(text), err
		}
		return answer, err
	}, err
}

func loadGoja(source, function string) (entry, error) {
	runtime := goja.New()
	if _, err := runtime.RunString(source); err != nil {
		return nil, err
	}
	var f entry
	err := runtime.ExportTo(runtime.Get(function), &f)
	return f, err
}
