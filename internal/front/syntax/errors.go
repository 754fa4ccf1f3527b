package syntax

import (
	"fmt"
	"strings"

	"github.com/tarry/tarry/internal/diag"
)

// report records an error and abandons the current top-level item.
func (p *parser) report(d *diag.Diagnostic) {
	p.errors = append(p.errors, d)
	panic(abandoned{})
}

func (p *parser) fail(span diag.Span, code, message, hint string) {
	p.report(&diag.Diagnostic{Code: code, Span: span, Message: message, Hint: hint})
}

func (p *parser) tooDeep() {
	p.fail(p.here(), "nesting-limit", "This goes past the nesting limit: source may be nested 1,000 deep.",
		"Each operator or argument in a chain counts as a level. Name the parts with `let`, or put them in a list.")
}

// stuck reports d, which says that the grammar has no place for the next token, unless there is a better explanation.
func (p *parser) stuck(d *diag.Diagnostic) {
	if p.is(tInvalid) {
		d = p.tok.problem
	} else if o, ok := p.omitted(); ok {
		p.leftOut(o)
	}
	p.suspect(d)
	p.report(d)
}

// here returns the place of the next token. The end of the file is shown just after the last token.
func (p *parser) here() diag.Span {
	if p.is(tEOF) {
		return p.node(p.last.end).Span
	}
	return p.spanOf(p.tok)
}

// quote puts source text in backquotes, cut short if it is long.
func quote(text string) string {
	const longest = 40
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return "`" + text + "`"
}

// found describes the next token.
func (p *parser) found() string {
	switch p.tok.kind {
	case tEOF:
		return "the end of the file"
	case tString, tQuoted:
		return "a string"
	case tChar:
		return "a character"
	default:
		return quote(p.textOf(p.tok))
	}
}

// atNextItem reports whether the current definition seems to be over.
func (p *parser) atNextItem() bool {
	return p.is(tEOF) || p.is(tSemiSemi) || p.tok.kind.startsItem() && p.atMargin(p.tok)
}

// expected reports that the next token is not what was wanted.
func (p *parser) expected(wanted, hint string) {
	d := &diag.Diagnostic{
		Code: "syntax", Span: p.here(), Message: fmt.Sprintf("Expected %s, but found %s.", wanted, p.found()), Hint: hint,
	}
	if p.atNextItem() && p.last.end > p.item.start {
		d.Span = p.spanOf(p.last)
		d.Message = fmt.Sprintf("Expected %s after this, but found %s.", wanted, p.found())
	}
	p.stuck(d)
}

func keywordMessage(word string) string {
	return quote(word) + " is a keyword, so it cannot be a name."
}

func keywordHint(word string) string {
	return fmt.Sprintf("Choose another, such as `%s_`. A field keeps its name in JSON with `[@key %q]`.", word, word)
}

// keywordAsName reports the next token if it is a keyword that stands as a name would.
func (p *parser) keywordAsName() {
	word := p.textOf(p.tok)
	if word == "" || !isLower[word[0]] || p.is(tLower) || p.is(tUnderscore) || p.atMargin(p.tok) {
		return
	}
	if next := p.peek(); next == tEqual || next == tColon || p.last.kind == tDot ||
		p.is(tReserved) && (next.closes() && next != tEnd || next == tArrow || next == tSemi || next == tComma) {
		p.fail(p.here(), "keyword-as-name", keywordMessage(word), keywordHint(word))
	}
}

// expectedName reports a missing name of kind k, or something that could have been one.
func (p *parser) expectedName(k kind, wanted string) {
	p.keywordAsName()
	hint := ""
	switch word := p.textOf(p.tok); {
	case p.is(tUpper) && k == tLower:
		hint = "Only constructors and modules start with a capital. Write " + quote(strings.ToLower(word[:1])+word[1:]) + "."
	case p.is(tLower) && k == tUpper:
		hint = "Constructors and modules start with a capital. Write " + quote(strings.ToUpper(word[:1])+word[1:]) + "."
	case p.last.kind == tLBrace:
		hint = "Braces only make records, which have at least one field. `( … )` groups statements."
	case p.last.kind == tLet && p.tok.kind.isKeyword() && !p.atNextItem():
		p.fail(p.here(), "keyword-as-name", keywordMessage(word), keywordHint(word))
	}
	p.expected(wanted, hint)
}

func (p *parser) expectedExpr() {
	p.keywordAsName()
	hint := ""
	switch {
	case p.is(tQuote):
		hint = "A string goes between double quotes: \"text\". Single quotes hold exactly one character."
	case p.is(tDot) && p.peek() == tInt:
		hint = "A float starts with a digit: `0.5`."
	case p.is(tUnderscore):
		hint = "`_` is only for patterns. To leave an argument open, write `fun x -> f x y`."
	case p.last.kind == tIn:
		hint = "`let … in` goes on to the expression that uses it. A top-level definition has no `in`."
	case p.last.kind == tComma:
		hint = "A tuple cannot end with a comma. The elements of a list are separated by `;`."
	case p.startsExpr():
		hint = "Put this expression in parentheses."
	}
	p.expected("an expression", hint)
}

func (p *parser) expectedType() {
	switch next := p.after(p.tok); {
	case p.is(tLBracket) && (next.kind == tBackquote || next.kind == tCompare || next.kind == tBar):
		p.leftOut(polymorphicVariants)
	case p.isText("<"):
		p.leftOut(objects)
	case p.is(tLBracket):
		p.expected("a type", "The type of a list is written `int list`.")
	case p.is(tLBrace):
		p.expected("a type", "A record type needs a declaration of its own: `type t = { … }`.")
	}
	p.expected("a type", "")
}

// surplusArgument reports a second argument after a constructor or assert.
func (p *parser) surplusArgument(head string) {
	p.stuck(&diag.Diagnostic{
		Code: "surplus-argument", Span: p.here(), Message: quote(head) + " is followed by more than one argument.",
		Hint: fmt.Sprintf("Put a call in parentheses, %s, and several values in a tuple, %s. "+
			"If a new statement starts here, put `;` before it.", quote(head+" (f x)"), quote(head+" (a, b)")),
	})
}

func (p *parser) missingEqual(defined Pattern) {
	p.keywordAsName()
	hint := "A definition is written `let name = …`, or `let name x y = …` for a function."
	if _, ok := defined.(*PatConstruct); ok {
		hint = "The name of a value or a function starts with a lower-case letter."
	} else if p.tok.kind.isOperator() && p.src[p.tok.start] == '=' {
		hint = "Symbols that touch are read as one operator. Put a space after the `=`."
	}
	p.expected("`=`", hint)
}

func (p *parser) missingArrow(pattern Pattern) {
	hint := "A case is written `| pattern -> result`."
	if _, ok := pattern.(*PatConstruct); ok && p.is(tLower) {
		hint += " A constructor's arguments are matched as a tuple: `Pair (a, b)`."
	} else if p.is(tIf) {
		hint = "A guard is written with `when`: `| n when n > 0 -> …`."
	}
	p.expected("`->`", hint)
}

// unpartnered reports that what opener began lacks its partner. The error is at the opener when the partner is
// nowhere near, and otherwise at the token that is in the way.
func (p *parser) unpartnered(opener token, partner, code, hint string) {
	opening := quote(p.textOf(opener))
	if p.atNextItem() || p.tok.kind.closes() || p.is(tIn) || p.is(tLet) {
		p.stuck(&diag.Diagnostic{
			Code: code, Span: p.spanOf(opener), Message: fmt.Sprintf("This %s has no matching `%s`.", opening, partner),
			Notes: []diag.Note{{Span: p.here(), Text: fmt.Sprintf("Expected `%s` before %s.", partner, p.found())}},
			Hint:  hint,
		})
	}
	if stray := p.strayHint(); stray != "" && (partner != "with" || !p.is(tBar)) {
		hint = stray
	}
	p.stuck(&diag.Diagnostic{
		Code: code, Span: p.here(), Message: fmt.Sprintf("Expected `%s`, but found %s.", partner, p.found()),
		Notes: []diag.Note{{Span: p.spanOf(opener), Text: fmt.Sprintf("This %s is still open.", opening)}},
		Hint:  hint,
	})
}

func (p *parser) unclosed(opener token, closer string) {
	p.unpartnered(opener, closer, "unclosed-bracket", "Add the `"+closer+"` where it should end.")
}

// expectPartner reads the keyword, of kind k, that goes with an earlier one.
func (p *parser) expectPartner(opener token, k kind, partner, hint string) {
	if p.accept(k) {
		return
	}
	if k == tThen && !p.atNextItem() && p.is(tElse) {
		p.expected("`then` before this", hint)
	}
	p.unpartnered(opener, partner, "missing-"+partner, hint)
}

func (p *parser) expectIn(let token, afterSemicolon bool) {
	if p.accept(tIn) {
		return
	}
	hint := "A `let` inside an expression is written `let name = value in …`."
	switch {
	case p.atMargin(let) && afterSemicolon:
		hint = "The `;` before this `let` makes it part of the definition above. Remove that `;`."
	case p.atMargin(let) && let.start > p.item.start:
		hint = "If this is a new definition, the one above it is unfinished."
	}
	p.unpartnered(let, "in", "missing-in", hint)
}

func (p *parser) localAtTopLevel(let token) {
	p.report(&diag.Diagnostic{
		Code: "stray-in", Span: p.here(), Message: "This `in` follows a top-level definition, which takes none.",
		Notes: []diag.Note{{Span: p.spanOf(let), Text: "The definition above ends before this `let`."}},
		Hint: "Remove the `in`. If this `let` continues the code above, end that code with `;`. " +
			"To run it on its own, start it with `let () =`.",
	})
}

// strayAfterItem reports a token at the top level that neither continues an item nor starts one.
func (p *parser) strayAfterItem() {
	d := &diag.Diagnostic{Code: "syntax", Span: p.here(), Message: "Did not expect " + p.found() + " here."}
	if p.tok.kind.closes() || p.is(tDone) {
		d.Code, d.Message = "stray-bracket", "This "+p.found()+" closes nothing."
		d.Hint = "Remove it, or add what it was meant to close."
	} else if d.Hint = p.strayHint(); d.Hint == "" {
		d.Hint = "A definition starts with `let`, `type`, `exception`, `external`, `module` or `open`."
	}
	p.stuck(d)
}

// strayHint guesses why the next token follows a finished expression, or returns "".
func (p *parser) strayHint() string {
	switch p.tok.kind {
	case tElse:
		return "A `;` ends an `if`. Drop it before `else`, and put several statements in parentheses: " +
			"`if c then (a; b) else …`."
	case tArrow:
		return "Each case starts with `|`, and a function with `fun`."
	case tBar:
		return "`|` only separates the cases of a `match`. For \"or\" write `||`."
	case tAnd:
		return "`and` only joins definitions. To join conditions write `&&`."
	case tColon:
		return "A type annotation needs parentheses, `(x : int)`, and an element is put before a list with `::`."
	case tAttribute:
		return "An attribute after a declaration has two `@`, as in `[@@retry 3]`."
	case tSemi:
		return "A declaration does not end with `;`. Remove it."
	case tQuote:
		return "A string goes between double quotes: \"text\". Single quotes hold exactly one character."
	case tIf, tMatch, tFun, tFunction, tTry, tFor, tAssert, tLetOp:
		return "Put this in parentheses if it is an argument, or `;` before it if it is a new statement. " +
			"At the top level, start it with `let () =`."
	default:
		return ""
	}
}
