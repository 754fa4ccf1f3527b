package state

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/calendar"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/decimal"
)

// Show writes v in OCaml's notation. If that takes more than maxBytes, it is cut there and ends in "...".
func Show(h Heap, t *core.Type, v Word, maxBytes int) string {
	s := shower{heap: h, maxBytes: maxBytes, pending: []piece{{node: node{t, v}}}}
	for len(s.pending) > 0 && len(s.out) <= maxBytes {
		next := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		s.out = append(s.out, next.prefix...)
		if next.t != nil {
			mark := len(s.pending)
			s.show(next)
			slices.Reverse(s.pending[mark:])
		}
	}
	if len(s.out) <= maxBytes {
		return string(s.out)
	}
	end := max(maxBytes, 0)
	for end > 0 && !utf8.RuneStart(s.out[end]) {
		end--
	}
	return string(s.out[:end]) + "..."
}

// maxExceptionText is the most bytes of an uncaught exception that are shown.
const maxExceptionText = 2000

// NewException describes the uncaught exception v, of the program's type exn.
func NewException(h Heap, exn *core.Type, v Word, stack Stack) *Exception {
	return &Exception{Name: exn.Cases[h.Tag(exn, v)].Name, Text: Show(h, exn, v, maxExceptionText), Stack: stack, Value: v}
}

// DecimalOf returns the number that v, a Decimal.t, holds.
func DecimalOf(h Heap, t *core.Type, v Word) decimal.Decimal {
	return decimal.OfWords(h.Field(t, v, 0), h.Field(t, v, 1), h.Field(t, v, 2))
}

type shower struct {
	heap     Heap
	maxBytes int
	out      []byte
	pending  []piece
}

// A piece is some text to write, and then a value unless its type is nil.
type piece struct {
	prefix string
	node
	argument bool // of a constructor, so it may need parentheses
	from     int  // the elements of this list or array that are written already
}

func (s *shower) write(text string) { s.out = append(s.out, text...) }

func (s *shower) later(prefix string, t *core.Type, v Word) {
	s.pending = append(s.pending, piece{prefix: prefix, node: node{t, v}})
}

// show writes the start of a value, and adds the rest to pending in reading order.
func (s *shower) show(p piece) {
	h, t, v := s.heap, p.t, p.v
	switch {
	case t.Scalar():
		text := showScalar(t, v)
		if p.argument && text[0] == '-' {
			text = "(" + text + ")"
		}
		s.write(text)
	case t.Kind == core.StringKind:
		text := h.Bytes(v)
		s.out = appendQuoted(s.out, text[:min(len(text), s.maxBytes)], '"')
	case t.Role == core.ClosureRole:
		s.write("<fun>")
	case t.Role == core.ListRole || t.Kind == core.ArrayKind:
		s.showSequence(p)
	case t.Role == core.DecimalRole:
		s.out = append(DecimalOf(h, t, v).Append(append(s.out, '<')), '>')
	case t.Role == core.SpanRole:
		s.out = append(calendar.AppendSpan(append(s.out, '<'), int64(h.Field(t, v, 0))), '>')
	case t.Role == core.InstantRole:
		s.out, _ = calendar.AppendInstant(append(s.out, '<'), int64(h.Field(t, v, 0)))
		s.write(">")
	case t.Kind == core.TupleKind:
		s.showFields(t, v, t.Fields)
	case t.Kind == core.VariantKind:
		s.showCase(p)
	case t.Kind == core.MapKind:
		s.showMap(t, v)
	case t.Kind == core.VarKind:
		s.write("<var>")
	case t.Kind == core.FiberKind:
		s.write("<fiber>")
	default:
		s.write("<abstr>")
	}
}

func (s *shower) showSequence(p piece) {
	h, t := s.heap, p.t
	opening, closing := "[", "]"
	rest := piece{node: p.node, from: p.from + 1}
	var item Word
	var more bool
	if t.Kind == core.ArrayKind {
		opening, closing = "[|", "|]"
		if more = p.from < h.Len(t, p.v); more {
			item = h.Element(t, p.v, p.from)
		}
	} else if more = h.Tag(t, p.v) == core.ConsTag; more {
		item, rest.v = h.Field(t, p.v, 0), h.Field(t, p.v, 1)
	}
	if p.from == 0 {
		s.write(opening)
	} else if more {
		s.write("; ")
	}
	if !more {
		s.write(closing)
		return
	}
	s.later("", t.Args[0], item)
	s.pending = append(s.pending, rest)
}

func (s *shower) showCase(p piece) {
	c := p.t.Cases[s.heap.Tag(p.t, p.v)]
	if len(c.Fields) == 0 {
		s.write(c.Name)
		return
	}
	if p.argument {
		s.write("(")
	}
	s.write(c.Name + " ")
	if len(c.Fields) == 1 && c.Fields[0].Name == "" {
		s.pending = append(s.pending, piece{node: node{c.Fields[0].Type, s.heap.Field(p.t, p.v, 0)}, argument: true})
	} else {
		s.showFields(p.t, p.v, c.Fields)
	}
	if p.argument {
		s.later(")", nil, 0)
	}
}

func (s *shower) showFields(t *core.Type, v Word, fields []core.Field) {
	opening, separator, closing := "(", ", ", ")"
	if len(fields) > 0 && fields[0].Name != "" {
		opening, separator, closing = "{", "; ", "}"
	}
	s.write(opening)
	for i, f := range fields {
		prefix := ""
		if i > 0 {
			prefix = separator
		}
		if f.Name != "" {
			prefix += f.Name + " = "
		}
		s.later(prefix, f.Type, s.heap.Field(t, v, i))
	}
	s.later(closing, nil, 0)
}

func (s *shower) showMap(t *core.Type, m Word) {
	s.write("{")
	separator, room := "", s.maxBytes-len(s.out)
	for key, value := range Entries(s.heap, t, m) {
		s.later(separator, t.Args[0], key)
		if t.Role != core.SetRole {
			s.later(" => ", t.Args[1], value)
		}
		if separator, room = "; ", room-2; room < 0 {
			break
		}
	}
	s.later("}", nil, 0)
}

func showScalar(t *core.Type, v Word) string {
	switch t.Kind {
	case core.BoolKind:
		return strconv.FormatBool(v != 0)
	case core.CharKind:
		return string(appendQuoted(nil, []byte{byte(v)}, '\''))
	case core.IntKind:
		return strconv.FormatInt(int64(v), 10)
	case core.FloatKind:
		return showFloat(math.Float64frombits(v))
	}
	return "()"
}

func showFloat(f float64) string {
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "infinity"
	case math.IsInf(f, -1):
		return "neg_infinity"
	}
	format := byte('g')
	if size := math.Abs(f); size >= 1 && size < 1e15 {
		format = 'f'
	}
	text := strconv.AppendFloat(nil, f, format, -1, 64)
	if !bytes.ContainsAny(text, ".e") {
		text = append(text, '.')
	}
	return string(text)
}

// appendQuoted writes text as a literal. Letters of any alphabet stay as they are.
func appendQuoted(out, text []byte, quote byte) []byte {
	out = append(out, quote)
	for len(text) > 0 {
		r, width := utf8.DecodeRune(text)
		switch escape := bytes.IndexByte([]byte("\n\t\r\b"), text[0]); {
		case text[0] == quote || text[0] == '\\':
			out = append(out, '\\', text[0])
		case escape >= 0:
			out = append(out, '\\', "ntrb"[escape])
		case r != utf8.RuneError && strconv.IsPrint(r):
			out = append(out, text[:width]...)
		default:
			out, width = fmt.Appendf(out, `\%03d`, text[0]), 1
		}
		text = text[width:]
	}
	return append(out, quote)
}
