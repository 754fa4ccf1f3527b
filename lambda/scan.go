package lambda

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/diag"
)

// MaxFile is the most bytes in a text of terms or of LLL.
const MaxFile = 16 << 20

// A scanner splits the text of terms, types and LLL into words, line ends and marks.
type scanner struct {
	file      *diag.File
	token     string // empty at the end
	span      diag.Span
	skipLines bool
}

// refusal unwinds a parser to scan.
type refusal struct{ *Error }

func scan(name, text string, parse func(*scanner)) (err error) {
	defer func() {
		if r := recover(); r != nil {
			refused, ok := r.(refusal)
			if !ok {
				panic(r)
			}
			err = refused.Error
		}
	}()
	s := &scanner{file: diag.NewFile(name, text)}
	s.span.File = s.file
	if len(text) > MaxFile {
		s.refuse(s.span, "This file is larger than the limit of %d MiB.", MaxFile>>20)
	}
	if d := s.file.Unreadable(); d != nil {
		return errorAt(d.Span, d.Code, d.Message, d.Hint)
	}
	s.next()
	parse(s)
	return nil
}

func (s *scanner) refuse(at diag.Span, format string, args ...any) {
	panic(refusal{errorAt(at, "syntax", fmt.Sprintf(format, args...), "")})
}

func (s *scanner) expected(what string) {
	found := fmt.Sprintf("%q", s.token)
	switch s.token {
	case "":
		found = "the end"
	case "\n":
		found = "the end of the line"
	}
	s.refuse(s.span, "Expected %s here, but found %s.", what, found)
}

func isWordRune(r rune) bool {
	return r != 'λ' && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '\'')
}

func (s *scanner) next() {
	rest := s.file.Text[s.span.End:]
	for {
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return unicode.IsSpace(r) && (r != '\n' || s.skipLines) })
		if !strings.HasPrefix(rest, "--") {
			break
		}
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' })
	}
	length := len(rest) - len(strings.TrimLeftFunc(rest, isWordRune))
	if strings.HasPrefix(rest, "->") {
		length = 2
	} else if length == 0 {
		_, length = utf8.DecodeRuneInString(rest)
	}
	s.token, s.span.Start = rest[:length], int32(len(s.file.Text)-len(rest))
	s.span.End = s.span.Start + int32(length)
}

func (s *scanner) accept(token string) bool {
	found := s.token == token
	if found {
		s.next()
	}
	return found
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.expected("`" + token + "`")
	}
}

// anotherLine skips blank lines, and reports whether any text is left.
func (s *scanner) anotherLine() bool {
	for s.accept("\n") {
	}
	return s.token != ""
}

func (s *scanner) endLine() {
	if s.token != "" && s.token != "\n" {
		s.expected("the end of the line")
	}
}
