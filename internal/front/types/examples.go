package types

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/typed"
)

// This file finds and shows the values that a match leaves out.

func wildcards(n int) []typed.Pattern { return slices.Repeat([]typed.Pattern{typed.Any{}}, n) }

// complete reports whether the parts have between them every form of their type.
func complete(parts []part) bool {
	if len(parts) == 0 {
		return false
	}
	switch form := parts[0].form.(type) {
	case *typed.Fields:
		return true
	case *typed.Case:
		return len(parts) == len(form.Constructor.Owner.Constructors)
	case *typed.Range:
		return absentCharacter(parts) == nil
	}
	return false
}

// absentForm returns a form that none of the parts has. They are not complete.
func absentForm(parts []part) typed.Pattern {
	if len(parts) == 0 {
		return typed.Any{}
	}
	firstAbsent := func(candidate func(n int) typed.Pattern) typed.Pattern {
		keys := make(map[formKey]bool, len(parts))
		for _, p := range parts {
			keys[keyOf(p.form)] = true
		}
		for n := 0; ; n++ {
			if form := candidate(n); !keys[keyOf(form)] {
				return form
			}
		}
	}
	switch form := parts[0].form.(type) {
	case *typed.Case:
		all := form.Constructor.Owner.Constructors
		if all == nil {
			return typed.Any{} // there is always another exception
		}
		return firstAbsent(func(n int) typed.Pattern {
			return &typed.Case{Constructor: all[n], Args: wildcards(len(all[n].Args))}
		})
	case *typed.Elements:
		return firstAbsent(func(n int) typed.Pattern { return &typed.Elements{Items: wildcards(n)} })
	case *typed.Equals:
		return firstAbsent(func(n int) typed.Pattern { return &typed.Equals{Value: nthConstant(form.Value, n)} })
	}
	return absentCharacter(parts)
}

// nthConstant enumerates the constants of the same type as like.
func nthConstant(like typed.Constant, n int) typed.Constant {
	switch like.(type) {
	case core.Int:
		return core.Int(n)
	case core.Float:
		return core.Float(n)
	}
	if n == 0 {
		return core.String("")
	}
	return core.String(strconv.FormatInt(int64(n)+9, 36))
}

// absentCharacter prefers a letter, which reads better than a control code.
func absentCharacter(parts []part) typed.Pattern {
	var covered [256]bool
	for _, p := range parts {
		low, high, _ := characters(p.form)
		for char := low; char <= high; char++ {
			covered[char] = true
		}
	}
	for _, span := range [][2]int{{'a', 'z'}, {'A', 'Z'}, {' ', '~'}, {0, 255}} {
		if i := slices.Index(covered[span[0]:span[1]+1], false); i >= 0 {
			return &typed.Equals{Value: core.Char(span[0] + i)}
		}
	}
	return nil
}

// withArguments returns form with other patterns inside it.
func withArguments(form typed.Pattern, args []typed.Pattern) typed.Pattern {
	switch form := form.(type) {
	case *typed.Fields:
		return &typed.Fields{Items: args, Record: form.Record}
	case *typed.Case:
		return &typed.Case{Constructor: form.Constructor, Args: args}
	case *typed.Elements:
		return &typed.Elements{Items: args}
	case *typed.Range:
		return &typed.Equals{Value: form.Low}
	}
	return form
}

// showPattern returns an example as source, cropped if it is long.
func showPattern(p typed.Pattern) string {
	var w patternWriter
	w.pattern(p, false)
	return w.String()
}

type patternWriter struct{ strings.Builder }

func (w *patternWriter) full() bool { return w.Len() > longestTypeInError }

// pattern writes p, in parentheses if it is an operand and needs them.
func (w *patternWriter) pattern(p typed.Pattern, operand bool) {
	switch p := p.(type) {
	case *typed.Equals:
		w.WriteString(showConstant(p.Value))
	case *typed.Elements:
		w.list("[|", p.Items, "; ", "|]")
	case *typed.Fields:
		w.fields(p)
	case *typed.Case:
		w.constructor(p, operand)
	default:
		w.WriteString("_")
	}
}

func (w *patternWriter) list(open string, items []typed.Pattern, separator, end string) {
	w.WriteString(open)
	for i, item := range items {
		if i > 0 {
			w.WriteString(separator)
		}
		if w.full() {
			w.WriteString("...")
			break
		}
		w.pattern(item, separator == " :: " && isCons(item))
	}
	w.WriteString(end)
}

func (w *patternWriter) fields(p *typed.Fields) {
	if p.Record == nil {
		w.list("(", p.Items, ", ", ")")
		return
	}
	w.WriteString("{ ")
	shown := 0
	for i, item := range p.Items {
		if !typed.IsAny(item) && !w.full() {
			if shown++; shown > 1 {
				w.WriteString("; ")
			}
			w.WriteString(p.Record.Fields[i].Name + " = ")
			w.pattern(item, false)
		}
	}
	if shown == 0 {
		w.WriteString(p.Record.Fields[0].Name + " = _")
	}
	if max(shown, 1) < len(p.Items) {
		w.WriteString("; _")
	}
	w.WriteString(" }")
}

func isCons(p typed.Pattern) bool {
	k, ok := p.(*typed.Case)
	return ok && k.Constructor.Name == "::"
}

func (w *patternWriter) constructor(p *typed.Case, operand bool) {
	open, end := "", ""
	if operand {
		open, end = "(", ")"
	}
	switch {
	case isCons(p):
		var items []typed.Pattern
		var rest typed.Pattern = p
		for ; isCons(rest); rest = typed.Parts(rest)[1] {
			items = append(items, typed.Parts(rest)[0])
		}
		if typed.IsAny(rest) {
			w.list(open, append(items, rest), " :: ", end)
		} else {
			w.list("[", items, "; ", "]")
		}
	case len(p.Args) == 0:
		w.WriteString(p.Constructor.Name)
	case len(p.Args) > 1:
		w.list(open+p.Constructor.Name+" (", p.Args, ", ", ")"+end)
	case w.full():
		w.WriteString("...")
	default:
		w.WriteString(open + p.Constructor.Name + " ")
		w.pattern(p.Args[0], true)
		w.WriteString(end)
	}
}

func showConstant(value typed.Constant) string {
	switch value := value.(type) {
	case core.Int:
		return strconv.FormatInt(int64(value), 10)
	case core.Float:
		text := strconv.FormatFloat(float64(value), 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += "."
		}
		return text
	case core.Char:
		if value < ' ' || value > '~' || value == '\'' || value == '\\' || value == '`' {
			return `'\` + strconv.Itoa(1000 + int(value))[1:] + "'"
		}
		return "'" + string(rune(value)) + "'"
	}
	text := string(value.(core.String))
	return strconv.Quote(text[:min(len(text), longestTypeInError)])
}
