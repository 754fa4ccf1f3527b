package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/jsonmap"
	"github.com/tarry/tarry/internal/machine/state"
)

// arguments supplies an entry's parameters from the ARGs of a command line.
type arguments struct {
	entry *core.Entry
	given []argument // one for each parameter
}

type argument struct {
	name   string // such as "Argument 2"
	origin string // the file that it came from, if any
	text   []byte
}

// readArguments matches ARGs to parameters. Those of type unit may all be left out.
func readArguments(entry *core.Entry, words []string, stdin io.Reader) (*arguments, error) {
	params := entry.Func.Params()
	needed := slices.DeleteFunc(slices.Clone(params), func(p core.Local) bool { return p.Type == core.UnitType })
	if len(words) != len(params) && len(words) != len(needed) {
		return nil, wrongCount(entry, needed, len(words))
	}
	if first := slices.Index(words, "-"); first >= 0 && slices.Contains(words[first+1:], "-") {
		return nil, usagef("only one ARG can be `-`, standard input")
	}
	a := &arguments{entry: entry}
	taken := 0
	for _, param := range params {
		if param.Type == core.UnitType && len(words) < len(params) {
			a.given = append(a.given, argument{text: []byte("null")})
			continue
		}
		arg, err := readArgument(words[taken], stdin)
		if err != nil {
			return nil, err
		}
		taken++
		arg.name = fmt.Sprintf("Argument %d", taken)
		a.given = append(a.given, arg)
	}
	return a, nil
}

func readArgument(word string, stdin io.Reader) (arg argument, err error) {
	path, isFile := strings.CutPrefix(word, "@")
	switch {
	case word == "-":
		arg.origin = "standard input"
		arg.text, err = io.ReadAll(io.LimitReader(stdin, state.MaxMessage+1))
	case isFile:
		arg.origin = path
		arg.text, err = readFile(path, state.MaxMessage+1)
	default:
		arg.text = []byte(word)
	}
	return arg, err
}

func wrongCount(entry *core.Entry, needed []core.Local, given int) error {
	takes := "no arguments"
	if len(needed) > 0 {
		takes = count(len(needed), "argument") + ","
		for _, param := range needed {
			takes += " (" + describeParam(param) + ")"
		}
	}
	return diag.List{{
		Code: "wrong-argument", Span: entry.Func.Span,
		Message: fmt.Sprintf("`%s` takes %s, but was given %d.", entry.Name, takes, given),
		Hint:    "Each ARG is JSON, @FILE or - for standard input. Quote JSON that has spaces in it.",
	}}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func describeParam(param core.Local) string {
	if param.Name == "" {
		return param.Type.String()
	}
	return param.Name + " : " + param.Type.String()
}

// Supply implements state.Supplier.
func (a *arguments) Supply(h state.Heap, into []state.Word) error {
	for i, param := range a.entry.Func.Params() {
		if err := a.given[i].build(h, param.Type, into[i:i+1]); err != nil {
			return a.given[i].refuse(a.entry.Func.Span, param, err)
		}
	}
	return nil
}

func (arg argument) build(h state.Heap, t *core.Type, into []state.Word) error {
	text := bytes.TrimPrefix(arg.text, []byte("\ufeff"))
	literal := t == core.StringType && len(arg.text) <= state.MaxMessage && !diag.LooksUTF16(text) &&
		(!bytes.HasPrefix(bytes.TrimSpace(text), []byte(`"`)) || !json.Valid(text))
	switch {
	case !literal:
		return jsonmap.ReadArgs(h, []*core.Type{t}, arg.text, into)
	case !utf8.Valid(text):
		return errors.New("it is not valid UTF-8")
	}
	into[0] = state.NewText(h, string(text))
	return nil
}

func (arg argument) refuse(at diag.Span, param core.Local, err error) error {
	d := &diag.Diagnostic{Code: "wrong-argument", Span: at}
	from := ""
	if arg.origin != "" {
		from = ", from " + arg.origin + ","
	} else if wrong, ok := errors.AsType[*jsonmap.Error](err); ok && wrong.Line > 0 {
		d.Hint = `An ARG is JSON, and the shell drops its quotes unless they are quoted too: '{"size": "Large"}'. ` +
			"Write @FILE to read it from a file."
	}
	d.Message = fmt.Sprintf("%s%s does not fit `%s`.\n%v", arg.name, from, describeParam(param), err)
	return diag.List{d}
}

// readValue supplies a value from the one ARG among words. For unit there need be none.
func readValue(c *console, words []string, name string, at diag.Span, as core.Local) (state.Supplier, error) {
	if len(words) == 0 && as.Type == core.UnitType {
		return nil, nil
	} else if len(words) == 0 {
		return nil, diag.List{{
			Code: "wrong-argument", Span: at, Message: fmt.Sprintf("`%s` needs an ARG, of type `%s`.", as.Name, as.Type),
		}}
	}
	return supplyArgument(words[0], c.stdin, name, at, as)
}

// supplyArgument supplies a value from one ARG, which a refusal calls by this name.
func supplyArgument(word string, stdin io.Reader, name string, at diag.Span, as core.Local) (state.Supplier, error) {
	arg, err := readArgument(word, stdin)
	arg.name = name
	return state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		if err := arg.build(h, as.Type, into); err != nil {
			return arg.refuse(at, as, err)
		}
		return nil
	}), err
}
