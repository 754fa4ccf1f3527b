package flatten

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/typed"
)

// A builder writes the body of one function.
type builder struct {
	*flattener
	fn     *core.Func
	scope  *scope
	env    table[*typed.Var, value]
	labels core.Label

	library  *core.Place          // the one place of all the code, if it is the library's
	constant table[core.Var, int] // the tags of the variables that hold a case with no fields
}

// newFunc declares a function.
func (f *flattener) newFunc(name string, params []*core.Type, result *core.Type) *core.Func {
	fn := &core.Func{Name: name, Arity: len(params), Vars: f.out.localLists.Make(len(params)), Result: result}
	for i, t := range params {
		fn.Vars[i].Type = t
	}
	return fn
}

// A writing gives a function its body. Bodies are written from a queue, so that a long chain of calls takes no depth of
// stack.
type writing struct {
	fn    *core.Func
	blame diag.Span
	body  func(*builder) core.Expr
	copy  *closure // in place of body, for a copy of some code
}

func (f *flattener) enqueue(fn *core.Func, body func(*builder) core.Expr) {
	f.schedule(writing{fn: fn, blame: f.blame, body: body})
}

func (f *flattener) schedule(w writing) { f.unwritten = append(roomy(f.unwritten), w) }

func (f *flattener) write(w writing) {
	b := &f.writer
	*b, f.blame = builder{flattener: f, fn: w.fn, scope: f.root, env: f.spareEnv}, w.blame
	w.fn.Vars = append(f.locals[:0], w.fn.Vars...)
	b.finish(b.block(func() core.Expr {
		if w.copy != nil {
			return b.copyBody(w.copy)
		}
		return w.body(b)
	}))
	f.locals, w.fn.Vars = w.fn.Vars, f.out.localLists.List(w.fn.Vars...)
	if f.spareEnv = nil; len(b.env) <= maxReused {
		f.spareEnv = b.env
		clear(b.env)
	}
	f.temp.Reset()
}

func (b *builder) finish(body *core.Block) {
	b.fn.Body = body
	b.written = append(roomy(b.written), b.fn)
}

// block returns what fill emits, ending in what it returns.
func (b *builder) block(fill func() core.Expr) *core.Block {
	start := len(b.lets)
	result := fill()
	// Undo the naming of the last result, so that a call in tail position is there again.
	if v, ok := result.(core.Var); ok && len(b.lets) > start && b.lets[len(b.lets)-1].Var == v {
		result = b.unemit()
	}
	return b.out.blocks.New(core.Block{Lets: b.takeLets(start), Result: result})
}

// unemit takes back the last let, and returns its value.
func (b *builder) unemit() core.Expr {
	last := b.lets[len(b.lets)-1]
	b.lets = b.lets[:len(b.lets)-1]
	return last.Value
}

// takeLets removes and returns all but the first so many lets.
func (b *builder) takeLets(start int) []core.Let {
	lets := b.out.letLists.List(b.lets[start:]...)
	b.lets = b.lets[:start]
	return lets
}

func (b *builder) only(e core.Expr) *core.Block { return b.out.blocks.New(core.Block{Result: e}) }

// emit names the value of e, which has type t.
func (b *builder) emit(e core.Expr, t *core.Type) core.Atom {
	if atom, ok := e.(core.Atom); ok {
		return atom
	}
	b.budget.Spend(4)
	b.fn.Vars = roomy(b.fn.Vars)
	v := b.fn.NewVar("", t)
	b.lets = append(roomy(b.lets), core.Let{Var: v, Value: e})
	return v
}

func (b *builder) construct(t *core.Type, tag int, args ...core.Atom) core.Atom {
	result := b.emit(b.out.constructs.New(core.Construct{Type: t, Tag: tag, Args: b.out.atomLists.List(args...)}), t)
	if t.Kind == core.VariantKind && len(args) == 0 {
		b.constant.set(result.(core.Var), tag)
	}
	return result
}

func (b *builder) field(tuple core.Atom, i int) core.Atom {
	return b.emit(b.out.selects.New(core.Select{Tuple: tuple, Index: i}), b.fn.TypeOf(tuple).Fields[i].Type)
}

func (b *builder) fieldsOf(tuple core.Atom) []core.Atom {
	fields := b.temp.atomLists.Make(len(b.fn.TypeOf(tuple).Fields))
	for i := range fields {
		fields[i] = b.field(tuple, i)
	}
	return fields
}

func (b *builder) primitive(op core.Op, result *core.Type, at *core.Place, args ...core.Atom) core.Atom {
	e := b.out.primitives.New(core.Primitive{Op: op, Args: b.out.atomLists.List(args...), Type: result, Place: at})
	return b.emit(e, result)
}

func (b *builder) test(op core.Op, left, right core.Atom) core.Atom {
	return b.primitive(op, core.BoolType, nil, left, right)
}

func (b *builder) not(test core.Atom) core.Atom {
	return b.emit(&core.If{Test: test, Then: b.only(core.Bool(false)), Else: b.only(core.Bool(true))}, core.BoolType)
}

func (b *builder) call(fn *core.Func, at *core.Place, args ...core.Atom) core.Atom {
	return b.emit(b.out.calls.New(core.Call{Func: fn, Args: b.out.atomLists.List(args...), Place: at}), fn.Result)
}

// newArm returns an arm for one case of t, as yet with no body, and the variables for its fields.
func (b *builder) newArm(t *core.Type, tag int) (core.Arm, []core.Atom) {
	fields := t.Cases[tag].Fields
	b.budget.Spend(1 + len(fields))
	arm, atoms := core.Arm{Tag: tag, Fields: b.out.varLists.Make(len(fields))}, b.temp.atomLists.Make(len(fields))
	for i, field := range fields {
		arm.Fields[i] = b.fn.NewVar("", field.Type)
		atoms[i] = arm.Fields[i]
	}
	return arm, atoms
}

func (b *builder) arm(t *core.Type, tag int, body func(fields []core.Atom) core.Expr) core.Arm {
	arm, fields := b.newArm(t, tag)
	arm.Body = b.block(func() core.Expr { return body(fields) })
	return arm
}

func (b *builder) newLabel() core.Label {
	b.labels++
	return b.labels - 1
}

// unreachable ends a path that no value takes.
func (b *builder) unreachable() core.Expr {
	return &core.Match{Subject: b.construct(b.program.Exn, core.NotFoundTag)}
}

// bind gives a variable of the source its value, and lends core's variable the user's name.
func (b *builder) bind(v *typed.Var, to value) {
	b.env.set(v, to)
	if local, ok := to.atom.(core.Var); ok && !v.Library && b.fn.Vars[local].Name == "" {
		b.fn.Vars[local].Name = v.Name
	}
}

// place returns the place of the source at span.
func (b *builder) place(span diag.Span) *core.Place {
	if b.library != nil {
		return b.library
	}
	if span.File != nil {
		b.blame = span
	}
	return b.out.places.New(core.Place{Span: span, Func: b.fn.Name})
}
