package syntax

import (
	"strings"

	"github.com/tarry/tarry/internal/diag"
)

// suspect adds to d what may be its real cause. A word from another language is a legal name, and a string without
// its closing quote ends at the next string, so the parser only gets stuck some way after either.
func (p *parser) suspect(d *diag.Diagnostic) {
	line := int32(strings.LastIndexByte(p.src[:p.here().Start], '\n') + 1)
	noted := false
	for t := p.item; t.kind != tEOF && t.start <= p.tok.start; t = p.after(t) {
		text := p.textOf(t)
		if t.kind == tString && !noted && strings.Contains(text, "\n") {
			noted = true
			d.Notes = append(d.Notes, diag.Note{
				Span: p.spanOf(cut(tString, int(t.start), int(t.start)+1)),
				Text: "This string runs over several lines. Is its closing quote missing?",
			})
		}
		if hint := habit(text); hint != "" && t.start >= line && !p.is(tInvalid) {
			d.Hint = hint
		} else if hint := openingHabit(text); hint != "" && p.atMargin(t) {
			d.Hint = hint
		}
	}
}

// habit returns what Tarry has in place of a word or symbol from another language, or "".
func habit(word string) string {
	switch word {
	case "elif", "elsif", "elseif":
		return "Tarry has no " + quote(word) + ": write `else if`."
	case "return":
		return "Tarry has no `return`: a function's result is its last expression."
	case "switch":
		return "Tarry has no `switch`: write `match value with | pattern -> result`."
	case "catch", "except":
		return "Exceptions are caught like this: `try … with Failure message -> …`."
	case "lambda", "=>":
		return "Functions and cases use `->`: `fun x -> x + 1`, `| None -> 0`."
	}
	return ""
}

// openingHabit is habit for the words that start a definition in other languages.
func openingHabit(word string) string {
	switch word {
	case "def", "func", "fn", "function", "var", "const":
		return "Values and functions are both defined with `let`: `let rate = 20`, `let add a b = a + b`."
	case "import", "from", "package", "use":
		return "Nothing needs importing: `Pricing.f` finds `pricing.ml` beside this file."
	}
	return ""
}
