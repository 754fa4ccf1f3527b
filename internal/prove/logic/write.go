package logic

import (
	"strconv"
	"strings"
)

// A Piece is something that can be written in the kernel's notation.
type Piece interface{ Write(*Writer) }

// A Writer gathers text for the kernel. Terms are graphs, so it stops when it is full.
type Writer struct {
	strings.Builder
	Theory *Theory

	// Abbreviate, if set, may return something shorter to write in place of a term.
	Abbreviate func(*Term) Piece
}

const maxText = 8 << 20

// Full reports whether the text passed its limit, and is incomplete.
func (w *Writer) Full() bool { return w.Len() > maxText }

// Print writes format with a piece for each %. An @ takes a term too, and gives it a type if it needs one in order
// to be the target of an eliminator.
func (w *Writer) Print(format string, pieces ...Piece) {
	for !w.Full() {
		at := strings.IndexAny(format, "%@")
		if at < 0 {
			w.WriteString(format)
			return
		}
		w.WriteString(format[:at])
		if t, ok := pieces[0].(*Term); ok && format[at] == '@' && (t.IsLiteral() || t.Is(Constructor)) {
			w.Print("(% : %)", t, t.Sort)
		} else {
			pieces[0].Write(w)
		}
		format, pieces = format[at+1:], pieces[1:]
	}
}

// Text is written as it is.
type Text string

func (t Text) Write(w *Writer) { w.WriteString(string(t)) }

// A Proof is a term of the kernel's that is written only if it is needed.
type Proof func(*Writer)

func (p Proof) Write(w *Writer) { p(w) }

// Build returns what Print would write.
func Build(format string, pieces ...Piece) Proof {
	return func(w *Writer) { w.Print(format, pieces...) }
}

// Each returns every item written by format.
func Each[T Piece](format string, items []T) Proof {
	return func(w *Writer) {
		for _, item := range items {
			w.Print(format, item)
		}
	}
}

// Binding returns an argument that binds these variables, if there are any, in body.
func Binding[T Piece](variables []T, body Piece) Proof {
	if len(variables) == 0 {
		return body.Write
	}
	return Build("%=> %", Each("% ", variables), body)
}

// Function returns a function of these variables, if there are any.
func Function[T Piece](variables []T, body Piece) Proof {
	if len(variables) == 0 {
		return body.Write
	}
	return Build("fun %", Binding(variables, body))
}

// arguments writes a list in parentheses, unless it is empty.
func arguments[T Piece](items []T) Proof {
	if len(items) == 0 {
		return Build("")
	}
	return Build("(%%)", items[0], Each(", %", items[1:]))
}

func (s *Sort) Write(w *Writer) { w.WriteString(s.name) }

func (e Equation) Write(w *Writer) { w.Print("Id(%, %, %)", e.Left.Sort, e.Left, e.Right) }

func (s Statement) Write(w *Writer) {
	for _, v := range s.Vars {
		w.Print("(% : %) -> ", v, v.Sort)
	}
	w.Print("%%", Each("% -> ", s.Given), s.Claim)
}

// Write leaves t fit to be an operand.
func (t *Term) Write(w *Writer) {
	if w.Abbreviate != nil {
		if short := w.Abbreviate(t); short != nil {
			short.Write(w)
			return
		}
	}
	switch f := t.Symbol; {
	case t.variable: // nothing else has a quote in its name
		w.WriteString(Identifier(t.Text) + "'" + strconv.Itoa(t.ID))
	case t.Number != nil:
		w.WriteString("#" + t.Text)
	case f == nil:
		w.WriteString(strconv.Quote(t.Text))
	case f.Kind == Constructor:
		w.Print("%%", Text(f.name), arguments(t.Args))
	case f.Kind <= Defined && len(t.Args) == 0:
		w.WriteString(f.name)
	case f.Kind <= Defined:
		w.Print("(%%)", Text(f.name), Each(" %", t.Args))
	case f.Kind == Conditional:
		w.Print("@.if(_ => %, %, %)", t.Args[0], t.Sort, t.Args[1], t.Args[2])
	case f.compares != nil:
		w.Print("@.equal(%)", w.Theory.Apply(f.compares, t.Args[1:]...), t.Args[0])
	case f.inline:
		w.Print("@.case(_ => %", t.Args[0], t.Sort)
		for _, c := range f.Params[0].Cases {
			built := w.Theory.Generic(c)
			w.Print(", %", Binding(built.Args, w.Theory.Unfold(w.Theory.With(t, 0, built))))
		}
		w.WriteString(")")
	default:
		others := append(append([]*Term{}, t.Args[:f.On]...), t.Args[f.On+1:]...)
		w.Print("@.%%", t.Args[f.On], Text(f.name), arguments(others))
	}
}

// Generic returns a constructor applied to new variables.
func (th *Theory) Generic(c *Symbol) *Term {
	fields := make([]*Term, len(c.Params))
	for i, s := range c.Params {
		fields[i] = th.Variable(fieldName(c, i), s)
	}
	return th.Apply(c, fields...)
}

// CaseOf returns subject.case, with that motive and with arm's result for each constructor.
func (th *Theory) CaseOf(subject *Term, motive Piece, arm func(built *Term) Piece) Proof {
	return func(w *Writer) {
		w.Print("@.case(%", subject, motive)
		for _, c := range subject.Sort.Cases {
			built := th.Generic(c)
			w.Print(", %", Binding(built.Args, arm(built)))
		}
		w.WriteString(")")
	}
}
