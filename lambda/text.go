package lambda

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/diag"
)

// String returns p as text: a heading that says what it is, and then numbered lines.
func (p *Program) String() string {
	var lines []string
	heading := "untyped"
	switch p.target {
	case Typed:
		heading = "typed " + p.typeText
		for label, b := range p.form.blocks {
			lines = append(lines, b.text(label))
		}
	case Untyped:
		for _, n := range p.term.code {
			lines = append(lines, n.text())
		}
	case Loops:
		heading = fmt.Sprint("loops ", p.inputs)
		for _, in := range p.loops {
			lines = append(lines, in.text())
		}
	}
	var text strings.Builder
	fmt.Fprintln(&text, heading)
	for label, line := range lines {
		fmt.Fprintf(&text, "%d: %s\n", label, line)
	}
	return text.String()
}

func (b block) text(label int) (text string) {
	if b.binders > 0 {
		text = fmt.Sprintf("BIND %d; ", b.binders)
	}
	if b.index == 0 {
		return fmt.Sprintf("%sCALL %d %d", text, label+1, b.args)
	}
	return fmt.Sprintf("%sJUMP %d,%d %d", text, b.frames, b.index, b.args)
}

func (n node) text() string {
	switch {
	case n.isVariable():
		return fmt.Sprint("ENTER ", int32(n))
	case n.isApplication():
		return fmt.Sprint("PUSH ", n.operand())
	}
	return "GRAB"
}

func (in instruction) text() string {
	switch in.op {
	case opInc:
		return "inc"
	case opGoto:
		return fmt.Sprint("goto ", in.operand)
	case opLoad:
		return fmt.Sprintf("r%d = input %d", in.register, in.operand)
	case opNext:
		return fmt.Sprintf("next r%d else %d", in.register, in.operand)
	}
	return "halt"
}

// ParseProgram reads what [Program.String] wrote. It accepts typed code only if that is the η-long form of a term of
// the type that it claims, so neither running nor linking it can go wrong.
func ParseProgram(ctx context.Context, name, text string, options Options) (*Program, error) {
	p := &Program{}
	err := options.metered(ctx, func(steps *budget) error {
		return scan(name, text, func(s *scanner) {
			r := reader{scanner: s, steps: steps}
			r.anotherLine()
			r.heading = s.span
			switch {
			case s.accept("typed"):
				r.typed(p)
			case s.accept("untyped"):
				r.untyped(p)
			case s.accept("loops"):
				r.counterLoops(p)
			default:
				s.expected("`typed`, `untyped` or `loops`")
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

type reader struct {
	*scanner
	steps   *budget
	heading diag.Span
	lines   []diag.Span
}

func (r *reader) number(prefix string) int32 {
	digits, found := strings.CutPrefix(r.token, prefix)
	n, err := strconv.ParseUint(digits, 10, 30)
	if !found || err != nil {
		r.expected("a number")
	}
	r.next()
	return int32(n)
}

// eachLine reads each label, and leaves the rest of its line to read.
func (r *reader) eachLine(read func()) {
	for r.endLine(); r.anotherLine() || len(r.lines) == 0; r.endLine() {
		r.lines = append(r.lines, r.span)
		r.expect(strconv.Itoa(len(r.lines) - 1))
		r.expect(":")
		read()
	}
}

func (r *reader) require(holds bool, line int, problem string) {
	if !holds {
		r.refuse(r.lines[min(line, len(r.lines)-1)], "%s", problem)
	}
}

const (
	notATree = "The code must be a tree, listed in preorder."
	unbound  = "Nothing binds the variable that this line names."
)

// closedTerm checks that code is one term with no free variables.
func (r *reader) closedTerm(code []node) *Term {
	depths := []node{0} // of the parts still to come
	for i, n := range code {
		r.require(len(depths) > 0, i, notATree)
		switch last := len(depths) - 1; {
		case n == abstraction:
			depths[last]++
		case n.isApplication():
			depths = append(depths, depths[last])
		default:
			r.require(n < depths[last], i, unbound)
			depths = depths[:last]
		}
	}
	r.require(len(depths) == 0, len(r.lines), notATree)
	return newTerm(slices.Clone(code))
}

func (r *reader) untyped(p *Program) {
	var code []node
	r.eachLine(func() {
		switch {
		case r.accept("GRAB"):
			code = append(code, abstraction)
		case r.accept("PUSH"):
			code = append(code, application-node(r.number("")))
		case r.accept("ENTER"):
			code = append(code, node(r.number("")))
		default:
			r.expected("`PUSH`, `GRAB` or `ENTER`")
		}
	})
	p.target, p.term = Untyped, r.closedTerm(code)
	for line, n := range code {
		r.require(n == p.term.code[line], line, notATree)
	}
}

func (r *reader) typed(p *Program) {
	typ := r.readType()
	var blocks []block
	r.eachLine(func() {
		var b block
		if r.accept("BIND") {
			b.binders = r.number("")
			r.expect(";")
		}
		if r.accept("CALL") {
			r.require(int(r.number("")) == len(blocks)+1, len(blocks), notATree)
		} else {
			r.expect("JUMP")
			b.frames = r.number("")
			r.expect(",")
			b.index = r.number("")
			r.require(b.index > 0, len(blocks), unbound)
		}
		for r.expect("["); !r.accept("]"); {
			b.args = append(b.args, r.number(""))
		}
		blocks = append(blocks, b)
	})

	form, err := r.termOf(blocks).longForm(typ, r.steps)
	if err != nil || !form.typ.equal(typ) {
		r.refuse(r.heading, "The code does not have the type that this line gives it.")
	}
	for line, b := range blocks {
		r.require(line < len(form.blocks) && b.text(line) == form.blocks[line].text(line), line,
			"This line is not what the η-long form has here.")
	}
	p.target, p.form, p.typeText, p.inputs = Typed, form, typ.text(r.steps), typ.inputs()
}

// termOf returns the term that blocks spell, taking their order on trust.
func (r *reader) termOf(blocks []block) *Term {
	out := output{steps: r.steps}
	bases := []int32{0} // the binders before each open frame, and then all of them
	pending := []int{1} // for each block still to come, how much of bases it sees
	for line, b := range blocks {
		r.require(len(pending) > 0, line, notATree)
		bases, pending = bases[:pending[len(pending)-1]], pending[:len(pending)-1]
		out.repeat(abstraction, int(b.binders))
		if b.binders > 0 {
			bases = append(bases, bases[len(bases)-1]+b.binders)
		}
		pending = append(pending, slices.Repeat([]int{len(bases)}, len(b.args))...)
		if b.index == 0 {
			out.repeat(application, len(b.args))
			pending = append(pending, len(bases))
			continue
		}
		frame := len(bases) - 2 - int(b.frames)
		r.require(frame >= 0 && b.index <= bases[frame+1]-bases[frame], line, unbound)
		out.head(bases[len(bases)-1]-bases[frame]-b.index, len(b.args))
	}
	r.require(len(pending) == 0, len(blocks), notATree)
	return newTerm(out.code)
}

func (r *reader) counterLoops(p *Program) {
	p.target, p.inputs = Loops, int(r.number(""))
	r.eachLine(func() {
		var in instruction
		switch {
		case r.accept("halt"):
		case r.accept("inc"):
			in.op = opInc
		case r.accept("goto"):
			in.op, in.operand = opGoto, r.number("")
		case r.accept("next"):
			in.op, in.register = opNext, r.number("r")
			r.expect("else")
			in.operand = r.number("")
		case strings.HasPrefix(r.token, "r"):
			in.op, in.register = opLoad, r.number("r")
			r.expect("=")
			r.expect("input")
			in.operand = r.number("")
			r.require(in.operand >= 1 && int(in.operand) <= p.inputs, len(p.loops), "The program has no such input.")
		default:
			r.expected("an instruction")
		}
		p.loops = append(p.loops, in)
	})
	size := int32(len(p.loops))
	for line, in := range p.loops {
		r.require(in.register < size, line, "A program has fewer registers than lines.")
		r.require(in.op == opLoad || in.operand < size, line, "No line has that label.")
	}
	last := p.loops[size-1].op
	r.require(last == opHalt || last == opGoto, len(p.loops), "The last line must be `halt` or `goto`.")
}
