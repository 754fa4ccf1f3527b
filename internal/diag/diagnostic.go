package diag

import "strings"

// Severity says whether a diagnostic stops the program from running.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
)

func (s Severity) String() string {
	if s == Warning {
		return "warning"
	}
	return "error"
}

// A Diagnostic is one thing wrong with a program.
type Diagnostic struct {
	Severity Severity
	Code     string // stable and hyphenated, such as "unknown-name"
	Span     Span
	Message  string // whole sentences, with code in `backquotes`
	Notes    []Note
	Hint     string // what to write instead; may be empty
}

// A Note points at another place that explains a diagnostic.
type Note struct {
	Span Span
	Text string
}

// Error returns the diagnostic on one line, as FILE:LINE:COLUMN: message.
func (d *Diagnostic) Error() string {
	if d.Span.File == nil {
		return d.Message
	}
	return d.Span.Position().String() + ": " + d.Message
}

// A List is the diagnostics of one compilation, in source order.
type List []*Diagnostic

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}

// Failed reports whether l holds an error, and not only warnings.
func (l List) Failed() bool {
	for _, d := range l {
		if d.Severity == Error {
			return true
		}
	}
	return false
}
