package lambda

import (
	"fmt"
	"html"
	"math"
	"strings"
	"unicode/utf8"
)

// The measures of a drawing, in pixels.
const (
	margin      = 16
	letterWidth = 9
	boxHeight   = 24
	boxGap      = 10
	labelHeight = 14
)

const svgStyle = `text{font:14px monospace;text-anchor:middle;fill:#1f2328}
.position{font-size:9px;fill:#6e7781}
rect{fill:#f6f8fa;stroke:#8c959f}
rect.external{fill:#fff1c2;stroke:#9a6700}
rect.page{fill:#fff;stroke:none}
path{fill:none;stroke:#0969da;marker-end:url(#tip0)}
path.below{stroke:#cf222e;marker-end:url(#tip1)}`

// SVG draws traversals, a row for each. Pointers are arcs: a move's first above the row, and its second below.
// External moves are shaded.
func SVG(traversals []Traversal) string {
	var body strings.Builder
	width, y := 0.0, float64(margin)
	for _, t := range traversals {
		centres, right := t.layOut()
		var rise [2]float64
		t.arcs(centres, func(side int, _, _, height float64) { rise[side] = max(rise[side], height) })
		top := y + rise[0]
		t.arcs(centres, func(side int, from, to, height float64) {
			edge, class := top, ""
			if height = -height; side == 1 {
				edge, class, height = top+boxHeight+labelHeight, ` class="below"`, -height
			}
			bend := edge + height*4/3 // where a cubic's control points must be for it to reach that height
			fmt.Fprintf(&body, "<path%s d=\"M%.0f %.0fC%.0[2]f %.0[4]f %.0[5]f %.0[4]f %.0[5]f %.0[3]f\"/>\n",
				class, from-3, edge, bend, to+3)
		})
		for i, m := range t {
			class := ""
			if m.External {
				class = ` class="external"`
			}
			fmt.Fprintf(&body, `<rect%s x="%.0f" y="%.0f" width="%.0f" height="%d" rx="4"/>`,
				class, centres[i]-m.width()/2, top, m.width(), boxHeight)
			fmt.Fprintf(&body, `<text x="%.0f" y="%.0f">%s</text>`, centres[i], top+17, html.EscapeString(m.Token))
			fmt.Fprintf(&body, "<text class=\"position\" x=\"%.0f\" y=\"%.0f\">%d</text>\n", centres[i], top+boxHeight+11, i+1)
		}
		width, y = max(width, right), top+boxHeight+labelHeight+rise[1]+margin
	}

	var tips string
	for side, colour := range [...]string{"#0969da", "#cf222e"} {
		tips += fmt.Sprintf(`<marker id="tip%d" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="6" markerHeight="6" `+
			`orient="auto"><polygon points="0,0 6,3 0,6" fill="%s"/></marker>`, side, colour)
	}
	return fmt.Sprintf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\">\n<style>%s</style>\n"+
		"<defs>%s</defs>\n<rect class=\"page\" width=\"100%%\" height=\"100%%\"/>\n%s</svg>\n",
		width+margin, y, svgStyle, tips, body.String())
}

func (m Move) width() float64 { return float64(letterWidth * (2 + utf8.RuneCountInString(m.Token))) }

func (t Traversal) layOut() (centres []float64, right float64) {
	right = margin - boxGap
	for _, m := range t {
		centres = append(centres, right+boxGap+m.width()/2)
		right += boxGap + m.width()
	}
	return centres, right
}

// arcs calls visit for each pointer. Longer arcs are higher, so that nested ones do not cross.
func (t Traversal) arcs(centres []float64, visit func(side int, from, to, height float64)) {
	for i, m := range t {
		for side, pointer := range m.Pointers {
			if side < 2 && pointer >= 1 && pointer <= i {
				visit(side, centres[i], centres[pointer-1], 3*math.Sqrt(centres[i]-centres[pointer-1]))
			}
		}
	}
}
