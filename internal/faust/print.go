package faust

import (
	"bufio"
	"fmt"
	"strconv"
)

// mostUnfolded is the length in bytes of the longest value that is printed as a tree.
const mostUnfolded = 16 << 20

// A printer writes values, with some of their nodes replaced by names.
type printer struct {
	*machine
	out   *bufio.Writer
	names map[word]int
}

// print writes v as C(a,b). If that is too long, each node that is used twice is first named by a let.
func (m *machine) print(out *bufio.Writer, v word) error {
	p := &printer{m, out, map[word]int{}}
	if uses := m.heap.countUses([]word{v}); m.unfoldedLength(v, uses) > mostUnfolded {
		for node := range used(uses) {
			if uses[node] > 1 {
				fmt.Fprintf(p.out, "let v%d = ", len(p.names)+1)
				p.tree(node)
				p.write(" in ")
				p.names[node] = len(p.names) + 1
			}
		}
	}
	p.tree(v)
	p.write("\n")
	return p.out.Flush()
}

// unfoldedLength returns the length of root as a tree, or anything above mostUnfolded if it is longer than that.
func (m *machine) unfoldedLength(root word, uses []word) int32 {
	lengths := make([]int32, len(uses))
	length := func(v word) int32 {
		if v < 0 {
			return int32(len(m.constructors[^v].name))
		}
		return lengths[v]
	}
	for v := range used(uses) {
		c, fields := m.heap.open(v)
		lengths[v] = int32(len(c.name) + len("("))
		for _, field := range fields {
			lengths[v] = min(lengths[v]+length(field)+1, mostUnfolded+1)
		}
	}
	return length(root)
}

// write takes a step for each byte. Flush reports any error.
func (p *printer) write(text string) {
	p.steps.Spend(len(text))
	_, _ = p.out.WriteString(text)
}

func (p *printer) tree(v word) {
	// A place on the path down from the root: a node, and how many of its fields have been started.
	type place struct{ node, started word }
	var path []place
	for {
		if name, named := p.names[v]; named {
			p.write("v" + strconv.Itoa(name))
		} else if p.write(p.constructors[p.heap.head(v)].name); v >= 0 {
			path = append(path, place{v, 0})
		}
		for {
			if len(path) == 0 {
				return
			}
			top := &path[len(path)-1]
			if _, fields := p.heap.open(top.node); int(top.started) < len(fields) {
				p.write(separator(int(top.started)))
				v = fields[top.started]
				top.started++
				break
			}
			p.write(")")
			path = path[:len(path)-1]
		}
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
