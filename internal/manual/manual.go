// Package manual describes the library, from its own source: the checker gives each value's type, and the comment
// above it says what it does. The command line, the reference page and the .mli file all come from here.
package manual

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/library"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/types"
)

// A Module is the public part of one of the library's.
type Module struct {
	Name    string
	Summary string
	Functor bool // its items are those of the module that Name.Make gives
	Items   []Item
}

// An Item is a value, a type or an exception.
type Item struct {
	Name      string
	Signature string // as an .mli file has it
	Doc       string // with code in [brackets]
}

// formats are the types that the checker does not know, since it expands these functions where they are called.
var formats = map[string]string{
	"printf":   "('a, out_channel, unit) format -> 'a",
	"eprintf":  "('a, out_channel, unit) format -> 'a",
	"sprintf":  "('a, unit, string) format -> 'a",
	"ksprintf": "(string -> 'd) -> ('a, unit, string, 'd) format4 -> 'a",
}

// Describe returns a module, or nil if the library has none of that name.
func Describe(name string) *Module {
	text, ok := library.Source(name)
	if !ok {
		return nil
	}
	parsed, _ := syntax.Parse(diag.NewFile(name, text))
	summary, _, _ := strings.Cut(strings.TrimPrefix(text, "(*"), "*)")
	summary, _, _ = strings.Cut(summary, "\n\n")
	m := &Module{Name: name, Summary: tidy(summary)}
	m.read(parsed.Items)
	m.addTypes()
	return m
}

func tidy(comment string) string { return strings.Join(strings.Fields(comment), " ") }

func has(attributes []*syntax.Attribute, name string) bool {
	return slices.ContainsFunc(attributes, func(a *syntax.Attribute) bool { return a.Name == name })
}

// docAbove returns the doc comment that ends just before a definition, or before its keywords.
func docAbove(at diag.Span) string {
	before := at.File.Text[:strings.LastIndexByte(at.File.Text[:at.Start], '\n')+1]
	before, commented := strings.CutSuffix(strings.TrimSpace(before), "*)")
	start := strings.LastIndex(before, "(*")
	if !commented || !strings.HasPrefix(before[start:], "(**") {
		return ""
	}
	return tidy(before[start+3:])
}

var marks = regexp.MustCompile(`\s*\[@@[^\]]*\]`)

func (m *Module) read(items []syntax.Item) {
	add := func(name, signature string, at diag.Span, attributes []*syntax.Attribute) {
		if !has(attributes, "private") {
			m.Items = slices.DeleteFunc(m.Items, func(old Item) bool { return old.Name == name && old.Signature == signature })
			m.Items = append(m.Items, Item{name, signature, docAbove(at)})
		}
	}
	for _, item := range items {
		switch item := item.(type) {
		case *syntax.Let:
			for _, b := range item.Bindings {
				add(strings.Trim(b.Pattern.Where().Text(), "( )"), "", b.Span, b.Attributes)
			}
		case *syntax.External:
			add(item.Name.Text, "", item.Span, item.Attributes)
		case *syntax.Exception:
			add(item.Constructor.Name.Text, tidy(item.Span.Text()), item.Span, nil)
		case *syntax.Types:
			for _, d := range item.Decls {
				text := strings.TrimPrefix(tidy(marks.ReplaceAllString(d.Span.Text(), "")), "type ")
				if has(d.Attributes, "abstract") {
					text, _, _ = strings.Cut(text, " =")
				}
				add(d.Name.Text, "type "+text, d.Span, d.Attributes)
			}
		case *syntax.ModuleDef:
			if body, ok := item.Body.(*syntax.Module); ok && item.Param != nil {
				m.Functor = true
				m.read(body.Items)
			}
		}
	}
}

var identifier = regexp.MustCompile(`^[a-z_][\w']*$`)

// keywordOperators look like names, but need parentheses as symbols do.
var keywordOperators = []string{"mod", "land", "lor", "lxor", "lsl", "lsr", "asr"}

// addTypes has the checker type a program that mentions each value.
func (m *Module) addTypes() {
	path, key := m.Name, ""
	var source strings.Builder
	if m.Functor {
		path, key = "M", map[string]string{"Map": "key", "Set": "elt"}[m.Name]
		fmt.Fprintf(&source, "type %s = Key\nmodule M = %s.Make (struct type t = %[1]s let compare = compare end)\n", key, m.Name)
	}
	var values []*Item
	for i := range m.Items {
		item := &m.Items[i]
		if item.Signature != "" {
			continue
		}
		written := item.Name
		if !identifier.MatchString(written) || slices.Contains(keywordOperators, written) {
			written = "( " + written + " )"
		}
		if item.Signature = "val " + written + " : "; m.Name == "Printf" {
			item.Signature += formats[item.Name]
			continue
		}
		fmt.Fprintf(&source, "let v%d = %s.%s\n", len(values), path, written)
		values = append(values, item)
	}
	program, problems := types.Check(diag.NewBudget(context.Background(), math.MaxInt32), diag.NewFile("", source.String()),
		func(string) (*diag.File, error) { return nil, nil })
	if program == nil {
		panic(problems) // the library is wrong, which its tests rule out
	}
	own := regexp.MustCompile(`\b(M|` + m.Name + `)\.`)
	for i, export := range program.Exports[len(program.Exports)-len(values):] {
		values[i].Signature += own.ReplaceAllString(types.Show(export.Var.Type), "")
	}
}

// Find returns what a name such as List.map, Map.add, failwith or Time stands for. For a module there are no items.
func Find(name string) (*Module, []Item) {
	if m := Describe(name); m != nil {
		return m, nil
	}
	module, member, _ := strings.Cut(strings.Replace(name, ".Make", "", 1), ".")
	m := Describe(module)
	if m == nil {
		m, member = Describe("Stdlib"), name
	}
	if member = strings.Trim(member, "( )"); member == "" {
		return m, nil
	}
	found := slices.DeleteFunc(slices.Clone(m.Items), func(item Item) bool { return item.Name != member })
	if len(found) == 0 {
		return nil, nil
	}
	return m, found
}

// Names returns the modules and Stdlib's items, or the items of the module that prefix begins with, by their paths.
func Names(prefix string) (names []string) {
	module, _, qualified := strings.Cut(prefix, ".")
	m := Describe(module)
	if module += "."; !qualified || m == nil {
		m, module, names = Describe("Stdlib"), "", library.Modules()
	}
	for _, item := range m.Items {
		names = append(names, module+item.Name)
	}
	return names
}
