package types

import (
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// Types are cropped near these lengths in bytes, since a small graph can be a vast tree.
const (
	longestType        = 2000
	longestTypeInError = 240
)

// Show returns t in OCaml's notation, with "..." for the rest of a very long one.
func Show(t *typed.Type) string { return (&typePrinter{limit: longestType}).show(t) }

// A typePrinter gives each variable the same name in all the types that it shows.
type typePrinter struct {
	limit int
	names map[*typed.Type]string
	text  []byte
}

func errorPrinter() *typePrinter { return &typePrinter{limit: longestTypeInError} }

// quoted shows one type for a message.
func quoted(t *typed.Type) string { return errorPrinter().quoted(t) }

func (p *typePrinter) quoted(t *typed.Type) string { return "`" + p.show(t) + "`" }

func (p *typePrinter) show(t *typed.Type) string {
	p.text = p.text[:0]
	p.print(t, typed.Arrow, 0)
	return string(p.text)
}

func (p *typePrinter) write(text string) { p.text = append(p.text, text...) }

// print writes t, in parentheses if its shape binds less tightly than loosest.
func (p *typePrinter) print(t *typed.Type, loosest typed.Shape, depth int) {
	t = t.Resolve()
	if len(p.text)+depth > p.limit {
		p.write("...")
		return
	}
	if t.Shape != typed.Variable && t.Shape < loosest {
		p.write("(")
		defer p.write(")")
	}
	switch t.Shape {
	case typed.Variable:
		p.write(p.variable(t))
	case typed.Arrow:
		param := t.Args[0].Resolve()
		if t.Label().Name != "" {
			p.write(strings.TrimPrefix(labelText(t.Label()), "~") + ":")
		}
		if t.Label().Optional && param.Decl != nil && param.Decl.Builtin == "option" {
			param = param.Args[0]
		}
		p.print(param, typed.Product, depth+1)
		p.write(" -> ")
		p.print(t.Args[1], typed.Arrow, depth)
	case typed.Product:
		p.list(t.Args, " * ", typed.Named, depth)
	case typed.Named:
		if len(t.Args) == 1 {
			p.print(t.Args[0], typed.Named, depth+len(" list"))
			p.write(" ")
		} else if len(t.Args) > 1 {
			p.write("(")
			p.list(t.Args, ", ", typed.Arrow, depth)
			p.write(") ")
		}
		p.write(t.Decl.Name)
	}
}

func (p *typePrinter) list(items []*typed.Type, separator string, loosest typed.Shape, depth int) {
	for i, item := range items {
		if i > 0 {
			p.write(separator)
		}
		full := len(p.text)+depth+len(separator) > p.limit
		p.print(item, loosest, depth+len(separator))
		if full {
			return
		}
	}
}

func (p *typePrinter) variable(v *typed.Type) string {
	if p.names == nil {
		p.names = map[*typed.Type]string{}
	}
	if p.names[v] == "" {
		n := len(p.names)
		p.names[v] = "'" + string(rune('a'+n%26))
		if n >= 26 {
			p.names[v] += strconv.Itoa(n / 26)
		}
	}
	return p.names[v]
}

// labelText returns a label as a call writes it.
func labelText(label typed.Label) string {
	if label.Optional {
		return "?" + label.Name
	}
	return "~" + label.Name
}

// excerpt returns the source at span in backquotes, or else otherwise if it is too long to read within a sentence.
func excerpt(span diag.Span, otherwise string) string {
	text := span.Text()
	if text == "" || len(text) > 40 || strings.ContainsAny(text, "\r\n`") {
		return otherwise
	}
	return "`" + text + "`"
}

// countArguments returns "1 argument" or "2 arguments".
func countArguments(n int) string {
	switch n {
	case 0:
		return "no arguments"
	case 1:
		return "1 argument"
	}
	return strconv.Itoa(n) + " arguments"
}

// enumerate returns "`a`, `b` and `c`", naming only the first few of many.
func enumerate(names []string) string {
	const most = 8
	if len(names) > most {
		return "`" + strings.Join(names[:most], "`, `") + "` and " + strconv.Itoa(len(names)-most) + " more"
	}
	last := len(names) - 1
	if last == 0 {
		return "`" + names[0] + "`"
	}
	return "`" + strings.Join(names[:last], "`, `") + "` and `" + names[last] + "`"
}
