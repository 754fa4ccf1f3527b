package core

import "strings"

// maxTypeText is about the most bytes that String spends on a type, which written out may be exponentially large.
const maxTypeText = 400

// String returns t as OCaml writes it, cut short if it is huge.
func (t *Type) String() string {
	var n notation
	n.write(t, anywhere, 0)
	if n.cut {
		n.WriteString("...")
	}
	return n.String()
}

// position says which types need parentheses.
type position uint8

const (
	anywhere    position = iota
	leftOfArrow          // functions do
	asOperand            // tuples do too
)

type notation struct {
	strings.Builder
	cut bool
}

func (n *notation) text(s string) {
	if n.cut = n.cut || n.Len() > maxTypeText; !n.cut {
		n.WriteString(s)
	}
}

func (n *notation) write(t *Type, at position, depth int) {
	if n.cut = n.cut || depth > maxTypeText; n.cut {
		return
	}
	depth++
	arrow := t.Role == ClosureRole && len(t.Args) == 2
	product := t.Kind == TupleKind && t.Name == ""
	if arrow && at >= leftOfArrow || product && at >= asOperand {
		n.text("(")
		defer n.text(")")
	}
	switch {
	case arrow:
		n.write(t.Args[0], leftOfArrow, depth)
		n.text(" -> ")
		n.write(t.Args[1], anywhere, depth)
	case product:
		for i, f := range t.Fields {
			if i > 0 {
				n.text(" * ")
			}
			n.write(f.Type, asOperand, depth)
		}
	default:
		n.arguments(t.written(), depth)
		n.text(t.Name)
	}
}

// written returns the arguments that the source gives to t's name. A map's key is its module's business.
func (t *Type) written() []*Type {
	switch {
	case t.Role == SetRole:
		return nil
	case t.Kind == MapKind && len(t.Args) == 2:
		return t.Args[1:]
	}
	return t.Args
}

func (n *notation) arguments(args []*Type, depth int) {
	switch len(args) {
	case 0:
	case 1:
		n.write(args[0], asOperand, depth)
		n.text(" ")
	default:
		separator := "("
		for _, arg := range args {
			n.text(separator)
			n.write(arg, anywhere, depth)
			separator = ", "
		}
		n.text(") ")
	}
}
