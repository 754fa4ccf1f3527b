package syntax

import "github.com/tarry/tarry/internal/diag"

// A Scanner splits a file into tokens, for a reader of data that may be nested deeper than a program.
type Scanner struct {
	lexer lexer
	last  token
}

// NewScanner returns a scanner at the start of file, which must be shorter than 2 GiB.
func NewScanner(file *diag.File) *Scanner { return &Scanner{lexer: lexer{file, file.Text}} }

// Next returns the place of the next token, which is empty at the end of the file, and what is wrong with it, if
// anything is.
func (s *Scanner) Next() (diag.Span, *diag.Diagnostic) {
	s.last = s.lexer.after(s.last)
	return s.lexer.spanOf(s.last), s.last.problem
}
