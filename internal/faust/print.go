package faust

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
)

// mostUnfolded is the length in bytes of the longest value that is printed as a tree.
const mostUnfolded = 16 << 20

// A printer writes values, with some of their nodes replaced by names.
type printer struct {
	*machine
	out    *bufio.Writer
	named  marks // nil if none are
	number func(word) word
}

// print writes v as C(a,b). If that is too long, each node that is used twice is first named by a let.
func (m *machine) print(out *bufio.Writer, v word) error {
	p := &printer{machine: m, out: out}
	if !m.unfolds(v) {
		_, p.named = m.heap.reach([]word{v})
		p.number = p.named.ranks()
		for node := range p.named.all {
			fmt.Fprintf(p.out, "let v%d = ", p.number(node)+1)
			p.tree(node)
			p.write(" in ")
		}
	}
	p.tree(v)
	p.write("\n")
	return p.out.Flush()
}

// unfolds reports whether root is short enough to print as a tree.
func (m *machine) unfolds(root word) bool {
	length := 0
	for pending := []word{root}; len(pending) > 0 && length <= mostUnfolded; {
		c, fields := m.heap.open(pending[len(pending)-1])
		pending = append(pending[:len(pending)-1], fields...)
		length += len(c.name) + len(fields) + min(len(fields), 1)
	}
	return length <= mostUnfolded
}

// write takes a step for each byte. Flush reports any error.
func (p *printer) write(text string) {
	p.steps.Spend(len(text))
	_, _ = p.out.WriteString(text)
}

// tree spells out root, even if it has a name.
func (p *printer) tree(root word) {
	type part struct{ value, closes word } // and the parentheses that close when it ends
	var later []part
	for at := (part{root, 0}); ; {
		c, fields := p.heap.open(at.value)
		if p.named != nil && at.value >= 0 && at.value != root && p.named.has(at.value) {
			p.write("v" + strconv.Itoa(int(p.number(at.value))+1))
			fields = nil
		} else {
			p.write(c.name)
		}
		closes := at.closes + 1
		for _, field := range slices.Backward(fields) {
			later, closes = append(later, part{field, closes}), 0
		}
		if len(fields) > 0 {
			p.write("(")
		} else {
			for range at.closes {
				p.write(")")
			}
			if len(later) == 0 {
				return
			}
			p.write(",")
		}
		at, later = later[len(later)-1], later[:len(later)-1]
	}
}

// separator returns what is written before a node's field.
func separator(field int) string {
	if field == 0 {
		return "("
	}
	return ","
}

// traceNode shows a new node, as "#7 = C(#3,A)".
func (m *machine) traceNode(node word) {
	c, fields := m.heap.open(node)
	line := fmt.Appendf(nil, "#%d = %s", node, c.name)
	for i, field := range fields {
		if line = append(line, separator(i)...); field < 0 {
			line = append(line, m.constructors[^field].name...)
		} else {
			line = fmt.Appendf(line, "#%d", field)
		}
		m.steps.Spend(len(line))
		_, _ = m.trace.Write(line) // Printing the result reports a broken output.
		line = line[:0]
	}
	fmt.Fprintln(m.trace, ")")
}
