package types

import (
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// surplusArgument reports an argument for which the function has no parameter. By then its result has type result.
func (c *checker) surplusArgument(k *call, arg *actual, result *typed.Type) {
	spine := c.arrows(typeOf(k.f))
	t, span := quoted(typeOf(k.f)), arg.Value.Where()
	if len(spine) == 0 && !k.format {
		d := c.fail(k.callee, "not-a-function", "%s has type %s. It is not a function, so it takes no arguments.",
			k.name("This"), t)
		d.Hint = c.surplusHint(k, arg, result)
		return
	}
	if name := arg.Label.Name; name != "" {
		var labels []string
		for _, arrow := range spine {
			if arrow.Label().Name != "" {
				labels = append(labels, "~"+arrow.Label().Name)
			}
		}
		if slices.Contains(labels, "~"+name) {
			c.fail(span, "unknown-label", "The argument `~%s` is given twice.", name).Hint =
				"Remove one of them."
			return
		}
		d := c.fail(span, "unknown-label", "%s has no parameter labelled `~%s`. Its type is %s.",
			k.name("This function"), name, t)
		if d.Hint = "Pass the argument without a label."; labels != nil {
			d.Hint = suggest("~"+name, labels, "It has "+enumerate(labels)+".")
		}
		return
	}
	if k.format {
		c.fail(span, "too-many-arguments", "The format takes %s, so this one is too many.",
			countArguments(len(spine))).Hint =
			c.surplusHint(k, arg, result)
		return
	}
	d := c.fail(span, "too-many-arguments", "%s is given too many arguments. Its type is %s.",
		k.name("This function"), t)
	d.Hint = c.surplusHint(k, arg, result)
	if strings.Contains(span.File.Text[min(k.callee.End, span.Start):span.Start], "\n") {
		d.Notes = []diag.Note{{Span: k.callee, Text: "The call begins here."}}
	}
	labelled := func(t *typed.Type) bool { return t.Label().Name != "" }
	if i := slices.IndexFunc(spine, labelled); i >= 0 && len(k.args) <= len(spine) {
		d.Hint = "A labelled argument needs its label, as in `~" + spine[i].Label().Name + ":...`."
	}
}

func (c *checker) surplusHint(k *call, arg *actual, result *typed.Type) string {
	span := arg.Value.Where()
	before := strings.TrimRight(span.File.Text[:span.Start], " \t(")
	switch {
	case c.is(result, c.basic.unit.Decl) && strings.HasSuffix(before, "\n"):
		return "A `;` may be missing at the end of the line before."
	case c.is(result, c.basic.unit.Decl):
		return "A `;` may be missing between two statements, or parentheses around an argument, as in `f (g x)`."
	case strings.HasPrefix(span.Text(), "[") && strings.HasSuffix(before, k.callee.Text()):
		return "To index, write `a.(i)` for an array, `s.[i]` for a string, or `List.nth list i`."
	case arg != &k.args[0]:
		return "An argument that is itself a call needs parentheses, as in `f (g x)`."
	}
	return "An operator, a `;` or a comma may be missing after it."
}
