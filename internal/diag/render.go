package diag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// How much source is shown.
const (
	mostLines   = 3   // of one span
	longestLine = 160 // in characters; a longer one is cropped around the mark
	cropMargin  = 40  // characters kept before the mark when cropping
	tabWidth    = 4
)

// A style is the parameters of a terminal's escape sequence for colour. The empty style is plain text.
type style string

func (s style) paint(text string) string {
	if s == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// A palette is the style of each part of a report.
type palette struct{ place, gutter, err, warning, note style }

func newPalette(colour bool) palette {
	if !colour {
		return palette{}
	}
	return palette{place: "1", gutter: "2", err: "1;31", warning: "1;33", note: "1;36"}
}

// Render writes d for a person to read: FILE:LINE:COLUMN: and the message, the marked source, each note in the
// same form, and the hint. No control character in the source or in a message reaches w.
func Render(w io.Writer, d *Diagnostic, colour bool) {
	colours := newPalette(colour)
	severity := colours.err
	if d.Severity == Warning {
		severity = colours.warning
	}
	var out strings.Builder
	section := func(span Span, label string, s style, text string) {
		if span.File != nil {
			out.WriteString(colours.place.paint(Visible(span.Position().String())+":") + " ")
		}
		out.WriteString(s.paint(label+":") + " " + Indented(text) + "\n")
		out.WriteString(excerpt(span, colours.gutter, s))
	}
	section(d.Span, d.Severity.String(), severity, d.Message)
	for _, note := range d.Notes {
		section(note.Span, "note", colours.note, note.Text)
	}
	if d.Hint != "" {
		section(Span{}, "hint", colours.note, d.Hint)
	}
	_, _ = io.WriteString(w, out.String()) // There is nowhere left to report a failure to report.
}

// Excerpt returns the numbered lines of source that s is on, with s marked beneath, ending in a newline.
// It is empty for the zero Span.
func (s Span) Excerpt(colour bool) string {
	colours := newPalette(colour)
	return excerpt(s, colours.gutter, colours.err)
}

func excerpt(s Span, gutter, mark style) string {
	if s.File == nil {
		return ""
	}
	first := s.File.lineOf(int(s.Start))
	last := min(s.File.lineOf(int(max(s.Start, s.End-1))), first+mostLines-1)
	digits := max(4, len(strconv.Itoa(last+1)))
	var out strings.Builder
	for n := first; n <= last; n++ {
		start := s.File.lineStarts[n]
		line, _, _ := strings.Cut(s.File.Text[start:], "\n")
		line = strings.TrimSuffix(line, "\r")
		from := min(int(s.Start)-start, len(line))
		if n > first {
			from = len(line) - len(strings.TrimLeft(line, " \t"))
		}
		to := max(from, min(int(s.End)-start, len(line)))
		before, marked, after := crop(line[:from], line[from:to], line[to:])
		before, marked, after = Visible(before), Visible(marked), Visible(after)

		shown := gutter.paint(fmt.Sprintf("%*d |", digits, n+1)) + " " + before + marked + after
		out.WriteString(strings.TrimRight(shown, " ") + "\n")
		if marked != "" || n == first {
			out.WriteString(gutter.paint(strings.Repeat(" ", digits)+" |") + strings.Repeat(" ", 1+uniseg.StringWidth(before)))
			out.WriteString(mark.paint(strings.Repeat("^", max(1, uniseg.StringWidth(marked)))) + "\n")
		}
	}
	return out.String()
}

// crop shortens the three parts of a line that is too long to show.
func crop(before, marked, after string) (_, _, _ string) {
	if utf8.RuneCountInString(before)+utf8.RuneCountInString(marked)+utf8.RuneCountInString(after) <= longestLine {
		return before, marked, after
	}
	if kept := lastRunes(before, cropMargin); kept != before {
		before = "…" + kept
	}
	if kept := firstRunes(marked, cropMargin); kept != marked {
		return before, kept, "…"
	}
	if kept := firstRunes(after, cropMargin); kept != after {
		after = kept + "…"
	}
	return before, marked, after
}

func firstRunes(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i]
		}
	}
	return text
}

func lastRunes(text string, n int) string {
	start := len(text)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	return text[start:]
}

// Indented makes a message Visible, and indents its lines after the first.
func Indented(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = Visible(line)
	}
	return strings.Join(lines, "\n  ")
}

// Visible replaces whatever a terminal would obey, hide or reorder with something that it shows.
func Visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < ' ':
			return '␀' + r
		case !unicode.IsGraphic(r):
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(text, "\t", strings.Repeat(" ", tabWidth)))
}

type jsonPlace struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

type jsonNote struct {
	jsonPlace
	Message string `json:"message"`
}

type jsonDiagnostic struct {
	Severity string `json:"severity"`
	Code     string `json:"code"`
	jsonNote
	Hint  string     `json:"hint"`
	Notes []jsonNote `json:"notes,omitempty"`
}

// MarshalJSON returns an object with the keys severity, code, file, line, column, message, hint and, if there are
// any, notes.
func (d *Diagnostic) MarshalJSON() ([]byte, error) {
	form := jsonDiagnostic{
		Severity: d.Severity.String(), Code: d.Code, Hint: d.Hint,
		jsonNote: jsonNote{jsonPlace(d.Span.Position()), d.Message},
	}
	for _, note := range d.Notes {
		form.Notes = append(form.Notes, jsonNote{jsonPlace(note.Span.Position()), note.Text})
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // Messages are full of -> and <; the caller's encoder decides.
	err := encoder.Encode(form)
	return out.Bytes(), err
}
