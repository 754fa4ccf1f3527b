package lambda

import (
	"slices"
)

// A longForm is a typed term in which every function has all its binders and all its arguments. Lambdas, which may
// have any number of binders, then alternate with variables and applications, so each is listed with its body as one
// block, in preorder. In a traversal, block b is the two tokens 2b and 2b+1; in LLL it is one line.
type longForm struct {
	blocks []block
	typ    *simpleType
}

type block struct {
	binders int32
	index   int32   // of the body's variable among its lambda's binders, from 1; 0 if the body is an application
	frames  int32   // the lambdas with binders to pass on the way up to that one
	args    []int32 // blocks; an application's operator is the next block
}

// A binding is a variable of the long form.
type binding struct {
	index  int32
	frames int32 // the lambdas with binders from the root down to its own
	typ    *simpleType
}

// An operand is a part of the term, or else a variable that η-expansion invented, that is to become a block.
type operand struct {
	at       int32
	invented *binding
	typ      *simpleType

	frames int32  // of the block that holds it
	label  *int32 // where that block keeps it
}

// longForm can be exponentially larger than t, so each block takes steps.
func (t *Term) longForm(expected *simpleType, steps *budget) (*longForm, error) {
	typing, err := t.infer(expected, steps)
	if err != nil {
		return nil, err
	}
	form := &longForm{typ: typing.types[0]}
	bound := make([]*binding, len(t.code))
	for pending := []operand{{typ: form.typ, label: new(int32)}}; len(pending) > 0; {
		o := pending[len(pending)-1]
		pending, *o.label = pending[:len(pending)-1], int32(len(form.blocks))
		params := o.typ.params()
		steps.Spend(8 * (1 + len(params)))
		frames := o.frames + min(1, int32(len(params)))

		var args, invented []operand
		for i, param := range params {
			b := &binding{int32(i + 1), frames, param}
			if o.invented == nil && t.code[o.at] == abstraction {
				bound[o.at] = b
				o.at++
			} else {
				invented = append(invented, operand{invented: b, typ: param})
			}
		}
		for ; o.invented == nil && t.code[o.at].isApplication(); o.at++ {
			at := t.code[o.at].operand()
			args = append(args, operand{at: at, typ: typing.types[at]})
		}
		slices.Reverse(args)
		args = append(args, invented...)

		b := block{binders: int32(len(params)), args: make([]int32, len(args))}
		for i, arg := range slices.Backward(args) {
			arg.frames, arg.label = frames, &b.args[i]
			pending = append(pending, arg)
		}
		head := o.invented
		if head == nil && t.code[o.at].isVariable() {
			head = bound[typing.binders[o.at]]
		}
		if head != nil {
			b.index, b.frames = head.index, frames-head.frames
		} else {
			pending = append(pending, operand{at: o.at, typ: typing.types[o.at], frames: frames, label: new(int32)})
		}
		form.blocks = append(form.blocks, b)
	}
	return form, nil
}
