package faust

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/graph"
)

// solve returns the least tier of each unknown or, if there are none, a cycle that starts with a strict edge.
func (g *tierGraph) solve() (tiers []int, cycle []edge) {
	all := make([]unknown, len(g.nodes))
	for i := range all {
		all[i] = unknown(i)
	}
	components := graph.Components(all, func(u unknown) []unknown {
		next := make([]unknown, len(g.nodes[u].edges))
		for i, e := range g.nodes[u].edges {
			next[i] = e.to
		}
		return next
	})
	componentOf, least := make([]int, len(all)), make([]int, len(components))
	for c, members := range components {
		for _, u := range members {
			componentOf[u] = c
		}
	}
	// Going from the end meets each component after every one that is below it.
	tiers = make([]int, len(all))
	for c, members := range slices.Backward(components) {
		for _, u := range members {
			tiers[u] = least[c]
			for _, e := range g.nodes[u].edges {
				above, tier := componentOf[e.to], least[c]
				if e.strict() && above == c {
					return nil, append([]edge{e}, g.shortestPath(e.to, e.from)...)
				} else if e.strict() {
					tier++
				}
				least[above] = max(least[above], tier)
			}
		}
	}
	return tiers, nil
}

// shortestPath returns the edges from one unknown to another that it reaches.
func (g *tierGraph) shortestPath(from, to unknown) []edge {
	arrival := map[unknown]edge{from: {}}
	for queue := []unknown{from}; queue[0] != to; queue = queue[1:] {
		for _, e := range g.nodes[queue[0]].edges {
			if _, seen := arrival[e.to]; !seen {
				arrival[e.to], queue = e, append(queue, e.to)
			}
		}
	}
	var path []edge
	for at := to; at != from; at = arrival[at].from {
		path = append(path, arrival[at])
	}
	slices.Reverse(path)
	return path
}

// explain turns a cycle into an error: the strict edge, and then how its upper end comes to depend on its lower.
func (g *tierGraph) explain(cycle []edge, strict bool) *diag.Diagnostic {
	const mostNotes = 6
	first := cycle[0]
	why := map[reason]string{
		recursesOn:        "`%s` recurses on %s",
		changedInBranches: "`%s` recurses more than once, and changes %s as it does",
		summarised:        "`%s` recurses through %s",
	}[first.why]
	hint := "What a recursion builds cannot drive that recursion, since it could then grow exponentially. " +
		"Recurse on a parameter that bounds its size instead."
	if strict {
		hint += " Without --strict, each call may use a function at different tiers."
	}
	d := problem(g.nodes[first.to].span, "tier-cycle", hint, "No tiers fit. "+why+", so %s must be of a lower tier; "+
		"but it is needed at that tier or higher.", first.callee.name.Text, g.describe(first.to), g.describe(first.from))
	for _, e := range cycle[1:] {
		low, high := g.describe(e.from), g.describe(e.to)
		if low != high && len(d.Notes) < mostNotes {
			d.Notes = append(d.Notes, diag.Note{
				Span: g.nodes[e.from].span, Text: fmt.Sprintf("The tier of %s is at most that of %s.", low, high),
			})
		}
	}
	return d
}

func (g *tierGraph) describe(u unknown) string {
	if g.nodes[u].result {
		return "the result of `" + g.label(u) + "`"
	}
	return "`" + g.label(u) + "`"
}

// label returns the start of the source that u is the tier of, on one line.
func (g *tierGraph) label(u unknown) string {
	const longest = 32
	text := g.nodes[u].span.Text()
	if line, _, cut := strings.Cut(text[:min(len(text), longest)], "\n"); cut || len(text) > longest {
		return strings.ToValidUTF8(strings.TrimSpace(line), "") + " …"
	}
	return text
}

func (g *tierGraph) printTiers(w io.Writer, p *program, tiers []int) {
	for _, f := range p.functions {
		o := g.outlines[f.id]
		printArrow(w, "tiers", f, func(i int) string { return strconv.Itoa(tiers[o[i]]) }, strconv.Itoa(tiers[o.result()]))
	}
}

// writeDOT writes the graph for Graphviz, with any cycle in red.
func (g *tierGraph) writeDOT(w io.Writer, cycle []edge) error {
	inCycle := map[edge]bool{}
	for _, e := range cycle {
		inCycle[e] = true
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "digraph tiers {\n  rankdir=BT;")
	for u, node := range g.nodes {
		shape := "ellipse"
		if node.result {
			shape = "box"
		}
		fmt.Fprintf(out, "  n%d [shape=%s, label=%q];\n", u, shape, g.label(unknown(u)))
		for _, e := range node.edges {
			var style []string
			if e.strict() {
				style = append(style, `label="<", style=bold`)
			}
			if inCycle[e] {
				style = append(style, "color=red")
			}
			fmt.Fprintf(out, "  n%d -> n%d [%s];\n", u, e.to, strings.Join(style, ", "))
		}
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
