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
	env    map[*typed.Var]value
	lets   []core.Let // of the innermost open block
	labels core.Label

	library  *core.Place      // the one place of all the code, if it is the library's
	constant map[core.Var]int // the tags of the variables that hold a case with no fields
}

func (f *flattener) newBuilder(fn *core.Func, s *scope) *builder {
	return &builder{flattener: f, fn: fn, scope: s, env: map[*typed.Var]value{}, constant: map[core.Var]int{}}
}

// newFunc declares a function.
func newFunc(name string, params []*core.Type, result *core.Type) *core.Func {
	fn := &core.Func{Name: name, Arity: len(params), Result: result}
	for _, t := range params {
		fn.NewVar("", t)
	}
	return fn
}

// writer returns a job that gives fn its body. Bodies are written from a queue, so that a long chain of calls takes
// no depth of stack.
func (f *flattener) writer(fn *core.Func, s *scope, body func(*builder) core.Expr) func() {
	blame := f.blame
	return func() {
		f.blame = blame
		b := f.newBuilder(fn, s)
		b.finish(b.block(func() core.Expr { return body(b) }))
	}
}

func (b *builder) finish(body *core.Block) {
	b.fn.Body = body
	b.written = append(b.written, b.fn)
}

// block returns what fill emits, ending in what it returns.
func (b *builder) block(fill func() core.Expr) *core.Block {
	outer := b.lets
	b.lets = nil
	result := fill()
	lets := b.lets
	b.lets = outer
	// Undo the naming of the last result, so that a call in tail position is there again.
	if last := len(lets) - 1; last >= 0 && result == core.Expr(lets[last].Var) {
		lets, result = lets[:last], lets[last].Value
	}
	return &core.Block{Lets: lets, Result: result}
}

func only(e core.Expr) *core.Block { return &core.Block{Result: e} }

// emit names the value of e, which has type t.
func (b *builder) emit(e core.Expr, t *core.Type) core.Atom {
	if atom, ok := e.(core.Atom); ok {
		return atom
	}
	b.budget.Spend(4)
	v := b.fn.NewVar("", t)
	b.lets = append(b.lets, core.Let{Var: v, Value: e})
	return v
}

func (b *builder) construct(t *core.Type, tag int, args ...core.Atom) core.Atom {
	result := b.emit(&core.Construct{Type: t, Tag: tag, Args: args}, t)
	if t.Kind == core.VariantKind && len(args) == 0 {
		b.constant[result.(core.Var)] = tag
	}
	return result
}

func (b *builder) field(tuple core.Atom, i int) core.Atom {
	return b.emit(&core.Select{Tuple: tuple, Index: i}, b.fn.TypeOf(tuple).Fields[i].Type)
}

func (b *builder) fieldsOf(tuple core.Atom) []core.Atom {
	fields := make([]core.Atom, len(b.fn.TypeOf(tuple).Fields))
	for i := range fields {
		fields[i] = b.field(tuple, i)
	}
	return fields
}

func (b *builder) primitive(op core.Op, result *core.Type, at *core.Place, args ...core.Atom) core.Atom {
	return b.emit(&core.Primitive{Op: op, Args: args, Type: result, Place: at}, result)
}

func (b *builder) test(op core.Op, left, right core.Atom) core.Atom {
	return b.primitive(op, core.BoolType, nil, left, right)
}

func (b *builder) not(test core.Atom) core.Atom {
	return b.emit(&core.If{Test: test, Then: only(core.Bool(false)), Else: only(core.Bool(true))}, core.BoolType)
}

func (b *builder) call(fn *core.Func, at *core.Place, args ...core.Atom) core.Atom {
	return b.emit(&core.Call{Func: fn, Args: args, Place: at}, fn.Result)
}

// newArm returns an arm for one case of t, as yet with no body, and the variables for its fields.
func (b *builder) newArm(t *core.Type, tag int) (core.Arm, []core.Atom) {
	arm := core.Arm{Tag: tag}
	for _, field := range t.Cases[tag].Fields {
		arm.Fields = append(arm.Fields, b.fn.NewVar("", field.Type))
	}
	b.budget.Spend(1 + len(arm.Fields))
	return arm, atomsOf(arm.Fields)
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
	b.env[v] = to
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
	return &core.Place{Span: span, Func: b.fn.Name}
}
