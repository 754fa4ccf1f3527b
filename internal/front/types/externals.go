package types

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// external checks the declaration of a task, or in the library that of a primitive.
func (c *checker) external(item *syntax.External) *typed.Var {
	v := c.newVar(item.Name.Text, nil, item.Name.Span)
	v.External = &typed.External{Name: item.Task}
	if c.library && strings.HasPrefix(item.Task, "%") {
		c.level++
		v.Type = c.annotation(item.Type)
		c.level--
		v.External.Generic = c.generalise(v.Type, nil, 0)
		for t := v.Type; t.Shape == typed.Arrow; t = t.Args[1] {
			v.External.Arity++
		}
		return v
	}

	if item.Task == "" || item.Task[0] == '%' {
		c.fail(item.TaskSpan, "bad-external", "%q cannot be the name of a task.", item.Task).Hint =
			"Give the name by which the host knows it, such as \"" + v.Name + "\"."
		v.External.Name = v.Name
	}
	v.Type = c.readType(item.Type, func(t syntax.Type) *typed.Type {
		c.fail(t.Where(), "bad-external", "An external cannot be polymorphic, so its type cannot have the variable `%s`.",
			t.Where().Text()).Hint = "Write the actual type, or `Json.t` for data of any shape."
		return c.basic.unknown
	})
	if v.Type.Shape != typed.Arrow && v.Type != c.basic.unknown {
		c.fail(item.Type.Where(), "bad-external", "An external must be a function, but `%s` has type %s.",
			v.Name, quoted(v.Type)).Hint = "Write the type with its arrows, as in `unit -> " + errorPrinter().show(v.Type) + "`."
	}
	written, t := item.Type, v.Type
	for ; t.Shape == typed.Arrow; t = t.Args[1] {
		arrow := written.(*syntax.TypeArrow)
		c.crossesToHost(t.Args[0], arrow.Param.Where())
		written = arrow.Result
	}
	if t != v.Type {
		c.crossesToHost(t, written.Where())
	}
	c.taskAttributes(item.Attributes, v.External)
	return v
}

func (c *checker) crossesToHost(t *typed.Type, span diag.Span) {
	if obstacle := c.notPlain(t, false); obstacle != "" {
		c.fail(span, "not-plain-data", "An external carries only plain data, but this holds %s.", obstacle).Hint =
			"Plain data is numbers, strings, tuples, lists, records and variants, with no functions inside."
	}
}

// taskMarks are the attributes of an external, each with the way to write it.
var taskMarks = map[string]string{
	"retry": "[@@retry 3]", "backoff": `[@@backoff "1s"]`, "timeout": `[@@timeout "30s"]`,
	"at_most_once": "[@@at_most_once]", "signal": "[@@signal]", "run": "[@@run]", "pure": "[@@pure]",
}

func (c *checker) taskAttributes(attributes []*syntax.Attribute, task *typed.External) {
	seen := distinct{}
	var given []*syntax.Attribute
	for _, a := range attributes {
		if strings.HasPrefix(a.Name, "ocaml.") || c.library && a.Name == "private" {
			continue
		}
		if taskMarks[a.Name] == "" {
			names := slices.Sorted(maps.Keys(taskMarks))
			c.fail(a.Span, "bad-attribute", "An external has no attribute `%s`.", a.Name).Hint =
				suggest(a.Name, names, "The attributes are "+enumerate(names)+".")
			continue
		}
		if !c.once(seen, syntax.Name{Text: a.Name, Span: a.Span}, "attribute") {
			continue
		}
		if need := setAttribute(task, a); need != "" {
			c.fail(a.Span, "bad-attribute", "The attribute `%s` takes %s.", a.Name, need).Hint =
				"Write `" + taskMarks[a.Name] + "`."
		}
		for _, earlier := range given {
			if why := conflict(earlier.Name, a.Name) + conflict(a.Name, earlier.Name); why != "" {
				c.fail(a.Span, "bad-attribute", "The attributes `%s` and `%s` cannot be used together.", earlier.Name, a.Name).Hint = why
				break
			}
		}
		given = append(given, a)
	}
	if span, ok := seen["backoff"]; ok && attribute(given, "retry") == nil && !task.AtMostOnce {
		c.warn(span, "bad-attribute", "`backoff` has no effect on a task that is never tried again.",
			"Add `"+taskMarks["retry"]+"`.")
	}
}

// setAttribute records a in task. If its payload is wrong, it says what is needed.
func setAttribute(task *typed.External, a *syntax.Attribute) (need string) {
	flag := func(field *bool) string {
		if *field = true; a.Payload != nil {
			return "no argument"
		}
		return ""
	}
	duration := func(field *time.Duration) string {
		if text := literalOf(a.Payload, syntax.String); text != nil {
			if d, err := time.ParseDuration(text.String); err == nil && d > 0 {
				*field = d
				return ""
			}
		}
		return `a positive duration in quotes, such as "250ms", "30s" or "1h30m"`
	}
	switch a.Name {
	case "retry":
		n := literalOf(a.Payload, syntax.Int)
		if n == nil || n.Int < 0 || n.Int > math.MaxInt32 {
			return "the number of further attempts, from 0 to 2147483647"
		}
		task.Retry = int(n.Int)
		return ""
	case "backoff":
		return duration(&task.Backoff)
	case "timeout":
		return duration(&task.Timeout)
	case "at_most_once":
		return flag(&task.AtMostOnce)
	case "signal":
		return flag(&task.Signal)
	case "run":
		return flag(&task.Run)
	}
	return flag(&task.Pure)
}

// conflict says why the attribute a rules out b, or returns "". For any pair, at most one order gives a reason.
func conflict(a, b string) string {
	switch {
	case a == "pure":
		return "A pure external is a plain call, so it takes no other attribute."
	case a == "signal" && b == "timeout":
		return "To stop waiting for a signal, use `Flow.timeout`."
	case a == "signal" && b != "pure":
		return "A signal is waited for and not attempted, so it takes no other attribute."
	case a == "run" && b != "pure" && b != "signal":
		return "A child run is started exactly once; put the attribute on the tasks that it calls."
	case a == "at_most_once" && (b == "retry" || b == "backoff"):
		return "A task that runs at most once is never tried again."
	}
	return ""
}
