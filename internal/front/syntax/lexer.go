package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/diag"
)

// A lexer finds the token at an offset. It has no state, so looking ahead is only a matter of asking again.
type lexer struct {
	file *diag.File
	src  string
}

// at returns the byte at offset i, or 0 past the end.
func (l *lexer) at(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

// A class is a set of bytes.
type class [256]bool

func classOf(members string) (c class) {
	for i := range len(members) {
		c[members[i]] = true
	}
	return c
}

const (
	lowerCase  = "abcdefghijklmnopqrstuvwxyz_"
	upperCase  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	numerals   = "0123456789"
	letSymbols = "!$%&*+-/:=>?@^|" // those that may continue a binding operator such as let*
)

var (
	isLower     = classOf(lowerCase)
	isUpper     = classOf(upperCase)
	isDigit     = classOf(numerals)
	isWord      = classOf(lowerCase + upperCase + numerals + "'")
	isSpace     = classOf(" \t\n\r\f")
	isLetSymbol = classOf(letSymbols)
	isSymbol    = classOf(letSymbols + ".<~")
	isHashed    = classOf(letSymbols + ".<~#") // may continue an operator that starts with one of # ! ~ ?
)

// skip returns the offset of the first byte from i on that is not of the class.
func (l *lexer) skip(i int, in *class) int {
	for src := l.src; i < len(src) && in[src[i]]; {
		i++
	}
	return i
}

func cut(k kind, start, end int) token { return token{kind: k, start: int32(start), end: int32(end)} }

// invalid returns a token that is wrong from start to end.
func (l *lexer) invalid(start, end int, code, message, hint string) token {
	t := cut(tInvalid, start, end)
	t.problem = &diag.Diagnostic{Code: code, Span: l.spanOf(t), Message: message, Hint: hint}
	return t
}

// through makes an invalid token reach to end, so that lexing carries on from there. Its mark stays as it is.
func (t token) through(end int) token {
	t.end = int32(end)
	return t
}

func (l *lexer) spanOf(t token) diag.Span { return diag.Span{File: l.file, Start: t.start, End: t.end} }
func (l *lexer) textOf(t token) string    { return l.src[t.start:t.end] }

// after returns the token that follows t.
func (l *lexer) after(t token) token {
	i := l.skip(int(t.end), &isSpace)
	for l.at(i) == '(' && l.at(i+1) == '*' {
		end, closed := l.commentEnd(i)
		if !closed {
			return l.unclosedComment(i, end)
		}
		i = l.skip(end, &isSpace)
	}
	switch c := l.at(i); {
	case i == len(l.src):
		return cut(tEOF, i, i)
	case isLower[c]:
		return l.word(i)
	case isUpper[c]:
		return cut(tUpper, i, l.skip(i, &isWord))
	case isDigit[c]:
		return l.number(i)
	}
	return l.punctuation(i)
}

func (l *lexer) word(start int) token {
	end := l.skip(start, &isWord)
	k := wordKind(l.src[start:end])
	if (k == tLet || k == tAnd) && strings.IndexByte("$&*+-/<=>@^|", l.at(end)) >= 0 {
		end = l.skip(end+1, &isLetSymbol)
		if k == tLet {
			return cut(tLetOp, start, end)
		}
		return cut(tAndOp, start, end)
	}
	return cut(k, start, end)
}

func (l *lexer) punctuation(i int) token {
	c, next := l.src[i], l.at(i+1)
	switch c {
	case '(':
		return cut(tLParen, i, i+1)
	case ')':
		return cut(tRParen, i, i+1)
	case '[':
		return l.bracket(i)
	case ']':
		return cut(tRBracket, i, i+1)
	case '{':
		return l.braceOrQuoted(i)
	case '}':
		return cut(tRBrace, i, i+1)
	case ',':
		return cut(tComma, i, i+1)
	case '`':
		return cut(tBackquote, i, i+1)
	case '"':
		return l.stringLiteral(i)
	case '\'':
		return l.quoteOrChar(i)
	case ';':
		if next == ';' {
			return cut(tSemiSemi, i, i+2)
		}
		return cut(tSemi, i, i+1)
	case '.':
		if next == '.' {
			return cut(tDotDot, i, i+2)
		}
		return cut(tDot, i, i+1)
	case ':':
		return colon(i, next)
	}
	return l.symbol(i)
}

func colon(i int, next byte) token {
	switch next {
	case ':':
		return cut(tCons, i, i+2)
	case '=':
		return cut(tAssign, i, i+2)
	case '>':
		return cut(tCoerce, i, i+2)
	}
	return cut(tColon, i, i+1)
}

func (l *lexer) bracket(i int) token {
	switch rest := l.src[i+1:]; {
	case strings.HasPrefix(rest, "|"):
		return cut(tLArray, i, i+2)
	case strings.HasPrefix(rest, "%"):
		return cut(tExtension, i, i+2)
	case strings.HasPrefix(rest, "@@@"):
		return cut(tFloatAttribute, i, i+4)
	case strings.HasPrefix(rest, "@@"):
		return cut(tItemAttribute, i, i+3)
	case strings.HasPrefix(rest, "@"):
		return cut(tAttribute, i, i+2)
	}
	return cut(tLBracket, i, i+1)
}

func (l *lexer) symbol(i int) token {
	c, next := l.src[i], l.at(i+1)
	if c == '|' && next == ']' {
		return cut(tRArray, i, i+2)
	}
	if (c == '~' || c == '?') && isLower[next] {
		if end := l.skip(i+1, &isWord); l.at(end) == ':' {
			return l.label(i, end)
		}
	}
	if !isHashed[c] {
		return l.strayCharacter(i)
	}
	rest := &isSymbol
	if c == '#' || c == '!' || c == '~' || c == '?' {
		rest = &isHashed
	}
	end := l.skip(i+1, rest)
	return cut(symbolKind(l.src[i:end]), i, end)
}

// label returns the ~name: or ?name: whose colon is at the given offset.
func (l *lexer) label(start, colon int) token {
	if name := l.src[start+1 : colon]; name != "_" && wordKind(name) != tLower {
		return l.invalid(start, colon, "keyword-as-name", keywordMessage(name), keywordHint(name))
	}
	if l.src[start] == '?' {
		return cut(tOptLabel, start, colon+1)
	}
	return cut(tLabel, start, colon+1)
}

// commentEnd returns the end of the comment at start. Comments nest, and a string inside one hides any *) in it.
// If the comment is never closed, end is where the string that swallowed the rest of the file starts, or 0.
func (l *lexer) commentEnd(start int) (end int, closed bool) {
	depth := 0
	for i := start; i < len(l.src); {
		switch c := l.src[i]; {
		case c == '(' && l.at(i+1) == '*':
			depth++
			i += 2
		case c == '*' && l.at(i+1) == ')':
			i += 2
			if depth--; depth == 0 {
				return i, true
			}
		case c == '"' || c == '{' && l.quotedOpener(i) > 0:
			after, ok := l.stringEnd(i)
			if !ok {
				return i, false
			}
			i = after
		case c == '\'':
			i = max(i+1, l.charEnd(i))
		case isLower[c] || isUpper[c]:
			i = l.skip(i, &isWord)
		default:
			i++
		}
	}
	return 0, false
}

func (l *lexer) unclosedComment(start, quote int) token {
	t := l.invalid(start, start+2, "unclosed-comment", "This comment is never closed.",
		"End it with `*)`. Comments nest, so each `(*` inside it needs a `*)` of its own.")
	if l.at(start+2) == ')' {
		t.problem.Hint = "`(*)` opens a comment. Multiplication as a function is `( * )`, with spaces."
	} else if quote > 0 {
		t.problem.Notes = []diag.Note{{Span: l.spanOf(cut(tString, quote, quote+1)), Text: "This string has no end."}}
		t.problem.Hint = "Quotation marks must come in pairs even inside a comment."
	}
	return t.through(len(l.src))
}

func (l *lexer) invalidUTF8(i int) token {
	return l.invalid(i, i+1, "encoding", fmt.Sprintf("The byte 0x%02X is not valid UTF-8.", l.src[i]),
		fmt.Sprintf("Save the file as UTF-8. Inside a string, write a raw byte as `\\x%02x`.", l.src[i]))
}

func (l *lexer) strayCharacter(i int) token {
	r, size := utf8.DecodeRuneInString(l.src[i:])
	if r == utf8.RuneError && size == 1 {
		return l.invalidUTF8(i)
	}
	what, hint := fmt.Sprintf("The character `%c` (%U)", r, r), "Remove it, or put it in a string."
	switch {
	case strings.ContainsRune("“”„«»", r):
		what, hint = fmt.Sprintf("The curly quote `%c`", r), "Write strings between straight quotes: \"text\"."
	case strings.ContainsRune("‘’", r):
		what, hint = fmt.Sprintf("The curly quote `%c`", r), "Use straight quotes: 'c' for a character, \"text\" for a string."
	case strings.ContainsRune("−–—", r):
		hint = "Write a plain minus sign, `-`."
	case r == '\\':
		hint = "A function is written `fun x -> …`, and a line needs no mark to continue on the next."
	case r == '\u00a0' || r == '\u202f':
		what, hint = fmt.Sprintf("A non-breaking space (%U)", r), "Replace it with an ordinary space."
	case !unicode.IsPrint(r):
		what, hint = fmt.Sprintf("The invisible character %U", r), "Delete it, or replace it with an ordinary space."
	case unicode.IsLetter(r):
		hint = "Names are made of the letters a to z and A to Z, digits, `_` and `'`."
	}
	return l.invalid(i, i+size, "stray-character", what+" cannot appear outside a string or a comment.", hint)
}
