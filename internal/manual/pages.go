package manual

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/front/library"
)

// Title returns the module's name, as a program writes it.
func (m *Module) Title() string {
	if m.Functor {
		return m.Name + ".Make"
	}
	return m.Name
}

// Prose returns a doc comment with its code in backquotes.
func Prose(doc string) string {
	var text strings.Builder
	depth := 0
	for _, r := range doc {
		if r == '[' {
			depth++
		}
		if depth == 1 && (r == '[' || r == ']') {
			text.WriteByte('`')
		} else {
			text.WriteRune(r)
		}
		if r == ']' {
			depth--
		}
	}
	return text.String()
}

// Reference returns the whole library as a page of Markdown.
func Reference() string {
	var page strings.Builder
	page.WriteString("# Library reference\n\nThis page is generated from the library's source; `tarry doc NAME` shows the same." +
		" [library.md](library.md) is the guide.\n\n")
	for _, name := range library.Modules() {
		fmt.Fprintf(&page, "[%s](#%s)\n", name, strings.ToLower(name))
	}
	cell := strings.NewReplacer("|", `\|`)
	for _, name := range library.Modules() {
		m := Describe(name)
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", name, Prose(m.Summary))
		if m.Functor {
			fmt.Fprintf(&page, "These are in the module that `%s` gives.\n\n", m.Title())
		}
		page.WriteString("| Name | Meaning |\n|---|---|\n")
		for _, item := range m.Items {
			fmt.Fprintf(&page, "| `%s` | %s |\n", cell.Replace(strings.TrimPrefix(item.Signature, "val ")), cell.Replace(Prose(item.Doc)))
		}
	}
	return page.String()
}

// An addition is a module that OCaml lacks, or else the items that Tarry adds to one of OCaml's.
type addition struct {
	module string
	only   []string
}

// Each comes after those whose types it mentions.
var additions = []addition{
	{"Stdlib", []string{"Task_failed", "Task_unknown", "Was_cancelled"}},
	{"Int", []string{"wrapping_add", "wrapping_sub", "wrapping_mul"}},
	{module: "Debug"}, {module: "Json"}, {module: "Decimal"}, {module: "Time"}, {module: "Regex"}, {module: "Stm"},
	{module: "Flow"}, {module: "Http"}, {module: "Test"},
}

// Interface returns what Tarry adds to OCaml's library, as an .mli file.
func Interface() string {
	var page strings.Builder
	page.WriteString("(** What Tarry adds to OCaml's library. It is generated from the library's source. *)\n")
	for _, a := range additions {
		m, indent := Describe(a.module), "  "
		switch {
		case m == nil:
			continue
		case a.module == "Stdlib":
			indent = ""
		case a.only != nil:
			fmt.Fprintf(&page, "\nmodule %s : sig\n  include module type of struct include %[1]s end\n", m.Name)
		default:
			fmt.Fprintf(&page, "\n(** %s *)\nmodule %s : sig", m.Summary, m.Name)
		}
		for _, item := range m.Items {
			if a.only != nil && !slices.Contains(a.only, item.Name) {
				continue
			}
			fmt.Fprintf(&page, "\n%s%s\n", indent, item.Signature)
			if item.Doc != "" {
				fmt.Fprintf(&page, "%s(** %s *)\n", indent, item.Doc)
			}
		}
		if indent != "" {
			page.WriteString("end\n")
		}
	}
	return page.String()
}
