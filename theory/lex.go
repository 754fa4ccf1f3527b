package theory

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/diag"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	word
	keyword
	digits
	integer // # and digits, perhaps with a minus sign between
	quoted
	mark
)

type token struct {
	kind    tokenKind
	touches bool // no space comes before it
	start   int32
	text    string
}

// reserved reports whether text is a keyword. The rarer ones are so only at the start of a line.
func reserved(text string, startsLine bool) bool {
	switch text {
	case "check", "elim", "beta", "where", "def", "eval", "reject", "fun", "type":
		return true
	case "assume", "import", "mutual", "end", "primitive":
		return startsLine
	}
	return false
}

var marks = []string{":>", "<:", "~>", "=>", "->", "(", ")", "[", "]", ",", ".", ":", "="}

// A lexer gives the tokens of a file one at a time.
type lexer struct {
	file *diag.File
	end  int // of the last token
}

func (l *lexer) token() token {
	text, at := l.file.Text, l.end
	for {
		if at = len(text) - len(strings.TrimLeft(text[at:], " \t\r\n")); !strings.HasPrefix(text[at:], "--") {
			break
		}
		at += prefixLength(text[at:], func(r rune) bool { return r != '\n' })
	}
	if at == len(text) {
		return token{kind: endOfFile, start: int32(l.end)}
	}
	kind, length := scan(text[at:])
	if length == 0 {
		r, size := utf8.DecodeRuneInString(text[at:])
		here := diag.Span{File: l.file, Start: int32(at), End: int32(at + size)}
		panic(refuse("syntax", here, "Nothing that a theory can say begins with %q like this.", r))
	}
	next := token{kind, at == l.end && at > 0, int32(at), text[at : at+length]}
	if kind == word && reserved(next.text, at == 0 || text[at-1] == '\n') && (at == 0 || text[at-1] != '.') {
		next.kind = keyword
	}
	l.end = at + length
	return next
}

// scan returns the token that text begins with. Its length is zero if there is none.
func scan(text string) (kind tokenKind, length int) {
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	switch first, _ := utf8.DecodeRuneInString(text); {
	case isDigit(first):
		return digits, prefixLength(text, isDigit)
	case first == '_' || unicode.IsLetter(first):
		return word, prefixLength(text, func(r rune) bool { return r == '_' || r == '\'' || unicode.IsLetter(r) || isDigit(r) })
	case first == '#':
		unsigned := strings.TrimPrefix(text[1:], "-")
		if n := prefixLength(unsigned, isDigit); n > 0 {
			return integer, len(text) - len(unsigned) + n
		}
	case first == '"':
		whole, _ := strconv.QuotedPrefix(text) // empty if it is malformed
		return quoted, len(whole)
	}
	for _, m := range marks {
		if strings.HasPrefix(text, m) {
			return mark, len(m)
		}
	}
	return mark, 0
}

func prefixLength(text string, allowed func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, allowed))
}
