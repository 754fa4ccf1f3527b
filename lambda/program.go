package lambda

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Target is a form of compiled code.
type Target uint8

// The targets.
const (
	Typed   Target = iota // a block for each lambda of the η-long form; such programs can be linked
	Untyped               // an instruction for each node of the term
	Loops                 // counter loops with no pointers, for a function from numerals to a numeral
)

// A Program is a compiled term.
type Program struct {
	target Target
	term   *Term // which, untyped, is its own code

	form     *longForm
	typeText string

	loops  []instruction
	inputs int // the numerals that it takes; -1 if its type is not of that form
}

// maxInputs is the most numerals that Compile tries a term on, when it is not told the type.
const maxInputs = 8

// Compile returns t's code. Unless it is Untyped, that is for one simple type, written over o and N, the type of
// numerals, as in "N -> N -> N". If typ is empty it is the shortest type of that form that fits, or failing that the
// most general one.
func (t *Term) Compile(ctx context.Context, target Target, typ string, options Options) (*Program, error) {
	p := &Program{target: target, term: t}
	if target == Untyped {
		return p, nil
	}
	var expected *simpleType
	if typ != "" {
		if err := scan("the type", typ, func(s *scanner) { expected = s.readType(); s.endLine() }); err != nil {
			return nil, err
		}
		if expected == nil {
			return nil, errorAt(t.span(0), "wrong-type", "No closed term has the type `o`.", "")
		}
	}
	err := options.metered(ctx, func(steps *budget) (err error) {
		for inputs := 0; expected == nil && inputs <= maxInputs; inputs++ {
			if _, err := t.infer(numericType(inputs), steps); err == nil {
				expected = numericType(inputs)
			}
		}
		if p.form, err = t.longForm(expected, steps); err != nil {
			return err
		}
		if p.typeText, p.inputs = p.form.typ.text(steps), p.form.typ.inputs(); target == Typed {
			return nil
		}
		if p.inputs < 0 {
			return errorAt(t.span(0), "wrong-type", "Counter loops need a term of type `N -> ... -> N`, which this is not.",
				"Compile it to ordinary LLL, and link that with its data.")
		}
		normal := output{steps: steps}
		p.form.traverse(&normal, nil)
		p.loops = compileLoops(normal.code, p.inputs)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Target returns the form of p's code.
func (p *Program) Target() Target { return p.target }

// Run returns the normal form of the term that p was compiled from. Counter loops give numbers alone: use Apply.
func (p *Program) Run(ctx context.Context, options Options) (*Term, error) {
	if p.target == Loops {
		return nil, errors.New("counter loops give a number, and not a term")
	}
	out := output{}
	err := options.metered(ctx, func(steps *budget) error {
		if out.steps = steps; p.target == Untyped {
			evaluate(p.term.code, false, &out)
		} else {
			execute(p.form.blocks, &out)
		}
		return nil
	})
	return out.term(err)
}

// Apply gives p these numbers as Church numerals, and returns the number that it gives.
func (p *Program) Apply(ctx context.Context, inputs []uint64, options Options) (result uint64, err error) {
	if p.target != Untyped && p.inputs < 0 {
		return 0, fmt.Errorf("the program takes no numbers: its type is %s", p.typeText)
	}
	if p.target != Untyped && p.inputs != len(inputs) {
		return 0, fmt.Errorf("the program takes %s, but was given %d", numbers(p.inputs), len(inputs))
	}
	err = options.metered(ctx, func(steps *budget) error {
		out := output{steps: steps}
		switch p.target {
		case Loops:
			result = runLoops(p.loops, inputs, steps)
			return nil
		case Typed:
			execute(withNumerals(p.form.blocks, inputs, steps), &out)
		default:
			evaluate(p.term.appliedTo(inputs, steps), false, &out)
		}
		result, err = readNumeral(out.code)
		return err
	})
	return result, err
}

func numbers(n int) string {
	if n == 1 {
		return "1 number"
	}
	return fmt.Sprint(n, " numbers")
}

// spendOn takes steps for building the numeral n.
func spendOn(n uint64, steps *budget) int {
	steps.Spend(int(min(n, maxSteps/4)) * 4)
	return int(n)
}

// withNumerals returns the code of λs z. program n1 … nk s z.
func withNumerals(program []block, inputs []uint64, steps *budget) []block {
	blocks := []block{{binders: 2}}
	for _, b := range program {
		b.args = slices.Clone(b.args)
		for i := range b.args {
			b.args[i]++
		}
		blocks = append(blocks, b)
	}
	argument := func() { blocks[0].args = append(blocks[0].args, int32(len(blocks))) }
	next := func() []int32 { return []int32{int32(len(blocks) + 1)} }
	for _, n := range inputs {
		argument()
		first := len(blocks)
		for range spendOn(n, steps) {
			blocks = append(blocks, block{index: 1, args: next()})
		}
		blocks = append(blocks, block{index: 2})
		blocks[first].binders = 2
	}
	argument()
	blocks = append(blocks, block{binders: 1, index: 1, frames: 1, args: next()}, block{index: 1})
	argument()
	return append(blocks, block{index: 2})
}

// appliedTo returns the code of λs z. t n1 … nk s z.
func (t *Term) appliedTo(inputs []uint64, steps *budget) []node {
	out := output{steps: steps}
	out.repeat(abstraction, 2)
	out.repeat(application, len(inputs)+2)
	out.code = append(out.code, t.code...)
	for _, n := range inputs {
		out.repeat(abstraction, 2)
		for range spendOn(n, steps) {
			out.head(1, 1)
		}
		out.head(0, 0)
	}
	return newTerm(append(out.code, 1, 0)).code
}

func readNumeral(code []node) (n uint64, err error) {
	for code = code[2:]; len(code) > 2 && code[0].isApplication() && code[1] == 1; code = code[2:] {
		n++
	}
	if len(code) != 1 || code[0] != 0 {
		return 0, errors.New("the result is not a numeral")
	}
	return n, nil
}
