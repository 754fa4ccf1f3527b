// Package diag holds errors as data, the source positions that they point at, and how they are shown.
package diag

import (
	"fmt"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// A File is a named source text. It is safe for use by several goroutines.
type File struct {
	Name string
	Text string

	indexOnce  sync.Once
	lineStarts []int
	trailing   []int // the offsets of the bytes that continue a character
}

// NewFile returns the file with the given contents, less any byte-order mark.
func NewFile(name, text string) *File {
	return &File{Name: name, Text: strings.TrimPrefix(text, "\ufeff")}
}

// A Span is the bytes of File from Start up to End, counted from zero. The zero Span is nowhere.
type Span struct {
	File       *File
	Start, End int32
}

// To returns the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{s.File, s.Start, last.End} }

// Text returns the source that s covers.
func (s Span) Text() string {
	if s.File == nil {
		return ""
	}
	return s.File.Text[s.Start:s.End]
}

// A Position is a place as editors name it: lines and columns count from one, columns in characters.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Position returns where s starts.
func (s Span) Position() Position {
	if s.File == nil {
		return Position{}
	}
	line := s.File.lineOf(int(s.Start))
	characters := func(offset int) int { return offset - sort.SearchInts(s.File.trailing, offset) }
	return Position{s.File.Name, line + 1, characters(int(s.Start)) - characters(s.File.lineStarts[line]) + 1}
}

// lineOf returns the line, counted from zero, that holds the byte at offset.
func (f *File) lineOf(offset int) int {
	f.indexOnce.Do(func() {
		f.lineStarts = []int{0}
		for i := 0; i < len(f.Text); {
			r, size := utf8.DecodeRuneInString(f.Text[i:])
			if r == '\n' {
				f.lineStarts = append(f.lineStarts, i+1)
			}
			for n := 1; n < size; n++ {
				f.trailing = append(f.trailing, i+n)
			}
			i += size
		}
	})
	return sort.SearchInts(f.lineStarts, offset+1) - 1
}
