package faust

import (
	"maps"
	"slices"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/graph"
)

// A resolver turns Tarry's syntax tree into a program, and refuses whatever FaustML's language lacks.
type resolver struct {
	report
	*program
	types   map[string]*datatype
	defined map[string]*function

	current *function
	scope   map[string]*variable
	hidden  []binder // what each binding in scope replaced, innermost last
}

type binder struct {
	name     string
	previous *variable
}

func load(file *diag.File) (*program, error) {
	module, errors := syntax.Parse(file)
	if errors != nil {
		return nil, errors
	}
	r := &resolver{
		program: &program{file: file, byName: map[string]*constructor{}},
		types:   map[string]*datatype{"bool": {"bool"}},
		defined: map[string]*function{},
		scope:   map[string]*variable{},
	}
	for _, name := range []string{"False", "True"} {
		r.addConstructor(name, r.types["bool"])
	}
	var decls []*syntax.TypeDecl
	var bindings []*syntax.Binding
	for _, item := range module.Items {
		switch item := item.(type) {
		case *syntax.Types:
			decls = append(decls, item.Decls...)
		case *syntax.Let:
			bindings = append(bindings, item.Bindings...)
		default:
			r.unsupported(item.Where(), "A program is made of `type` declarations and `let f(x,y) = …` definitions.")
		}
	}
	r.declareTypes(slices.DeleteFunc(decls, restatesBool))
	r.defineFunctions(bindings)
	if err := r.err(); err != nil {
		return nil, err
	}
	for _, functions := range graph.Components(r.functions, func(f *function) []*function { return f.callees }) {
		g := &group{functions, len(functions) > 1 || slices.Contains(functions[0].callees, functions[0])}
		for _, f := range functions {
			f.group = g
		}
		r.groups = append(r.groups, g)
	}
	return r.program, nil
}

func (r *resolver) unsupported(span diag.Span, hint string) {
	r.add(span, "not-faust", hint, "This is not part of FaustML's language.")
}

func (r *resolver) duplicate(name syntax.Name, what string) {
	r.add(name.Span, "duplicate-name", "Every definition sees every other, so each needs a name of its own.",
		"There is already a %s named `%s`.", what, name.Text)
}

// restatesBool reports whether decl is type bool = True | False, which changes nothing.
func restatesBool(decl *syntax.TypeDecl) bool {
	var names []string
	for _, c := range decl.Constructors {
		if c.Args != nil || c.Fields != nil {
			return false
		}
		names = append(names, c.Name.Text)
	}
	slices.Sort(names)
	return decl.Name.Text == "bool" && slices.Equal(names, []string{"False", "True"})
}

func (r *resolver) addConstructor(name string, result *datatype) *constructor {
	c := &constructor{id: int32(len(r.constructors)), name: name, result: result}
	r.constructors, r.byName[name] = append(r.constructors, c), c
	return c
}

const typeForm = "A type is declared like this, without parameters: `type tree = Leaf | Node of tree * tree`."

func (r *resolver) declareTypes(decls []*syntax.TypeDecl) {
	for _, decl := range decls {
		if decl.Params != nil || decl.Alias != nil || decl.Constructors == nil {
			r.unsupported(decl.Span, typeForm)
		}
		if r.types[decl.Name.Text] != nil {
			r.duplicate(decl.Name, "type")
		}
		r.types[decl.Name.Text] = &datatype{decl.Name.Text}
	}
	for _, decl := range decls {
		for _, declared := range decl.Constructors {
			if r.byName[declared.Name.Text] != nil {
				r.duplicate(declared.Name, "constructor")
			}
			if declared.Fields != nil {
				r.unsupported(declared.Span, typeForm)
			}
			c := r.addConstructor(declared.Name.Text, r.types[decl.Name.Text])
			for _, arg := range declared.Args {
				c.fields = append(c.fields, r.fieldType(arg))
			}
		}
	}
}

func (r *resolver) fieldType(t syntax.Type) *datatype {
	named, ok := t.(*syntax.TypeName)
	if !ok || named.Args != nil || named.Path.Modules != nil {
		r.unsupported(t.Where(), typeForm)
		return nil
	}
	found := r.types[named.Path.Name.Text]
	if found == nil {
		r.unknown(named.Path.Name, "type", maps.Keys(r.types))
	}
	return found
}

func (r *resolver) defineFunctions(bindings []*syntax.Binding) {
	var bodies []syntax.Expr
	for _, b := range bindings {
		name, named := b.Pattern.(*syntax.PatVar)
		fun, ok := b.Body.(*syntax.Fun)
		if !named || !ok || len(fun.Params) != 1 || fun.Params[0].Label.Name != "" || fun.Result != nil || b.Type != nil {
			r.unsupported(b.Pattern.Where(), "A function is defined like this: `let f(x,y) = …`, or `let f() = …`.")
			continue
		}
		r.current = &function{id: int32(len(r.functions)), name: syntax.Name{Text: name.Name, Span: name.Span}}
		if r.defined[name.Name] != nil {
			r.duplicate(r.current.name, "function")
		}
		r.current.params = r.variables(patternsIn(fun.Params[0].Pattern))
		r.functions, r.defined[name.Name] = append(r.functions, r.current), r.current
		bodies = append(bodies, fun.Body)
	}
	for i, f := range r.functions {
		r.current = f
		f.body = r.within(f.params, bodies[i])
	}
}

// patternsIn returns the patterns between a pair of parentheses.
func patternsIn(p syntax.Pattern) []syntax.Pattern {
	if tuple, ok := p.(*syntax.PatTuple); ok {
		return tuple.Elems
	}
	if lit, ok := p.(*syntax.Literal); p == nil || ok && lit.Kind == syntax.Unit {
		return nil
	}
	return []syntax.Pattern{p}
}

// variables returns a new variable of the current function for each pattern.
func (r *resolver) variables(patterns []syntax.Pattern) []*variable {
	variables, seen := make([]*variable, len(patterns)), map[string]bool{}
	for i, p := range patterns {
		v := &variable{r.current.variables, syntax.Name{Text: "_", Span: p.Where()}}
		switch p := p.(type) {
		case *syntax.PatAny:
		case *syntax.PatVar:
			if seen[p.Name] {
				r.add(p.Span, "duplicate-name", "", "`%s` is bound twice here.", p.Name)
			}
			v.name.Text, seen[p.Name] = p.Name, true
		default:
			r.unsupported(p.Where(), "Only a variable or `_` can stand here. To look inside it, use another `match`.")
		}
		variables[i] = v
		r.current.variables++
	}
	return variables
}

func (r *resolver) bind(variables ...*variable) {
	for _, v := range variables {
		r.hidden = append(r.hidden, binder{v.name.Text, r.scope[v.name.Text]})
		r.scope[v.name.Text] = v
	}
}

// unbindTo ends the scope of all but the outermost n bindings.
func (r *resolver) unbindTo(n int) {
	for _, b := range slices.Backward(r.hidden[n:]) {
		if r.scope[b.name] = b.previous; b.previous == nil {
			delete(r.scope, b.name)
		}
	}
	r.hidden = r.hidden[:n]
}

func (r *resolver) within(variables []*variable, e syntax.Expr) expr {
	defer r.unbindTo(len(r.hidden))
	r.bind(variables...)
	return r.expr(e)
}

// expr resolves e. After an error the result is incomplete, and is never looked at.
func (r *resolver) expr(e syntax.Expr) expr {
	switch e := e.(type) {
	case *syntax.Var:
		v := r.scope[e.Path.String()]
		if v == nil {
			r.unknown(nameOf(e.Path), "variable", maps.Keys(r.scope))
		}
		return &use{e.Node, v}
	case *syntax.Literal:
		if e.Kind == syntax.Bool {
			return &construct{e.Node, r.constructors[e.Int], nil}
		}
	case *syntax.Construct:
		args := r.arguments(e.Arg)
		return &construct{e.Node, r.constructor(e.Path, len(args)), args}
	case *syntax.Apply:
		if name, ok := e.Func.(*syntax.Var); ok && !e.Operator && len(e.Args) == 1 && e.Args[0].Label.Name == "" {
			return r.call(e.Node, nameOf(name.Path), r.arguments(e.Args[0].Value))
		}
	case *syntax.Match:
		return r.match(e)
	case *syntax.If:
		if e.Else != nil {
			return r.ladder(e)
		}
	case *syntax.Block:
		return r.block(e)
	}
	r.unsupported(e.Where(),
		"An expression is a variable, `f(a,b)`, `C`, `C(a,b)`, `if … then … else …`, `let x = … in …` or a `match`.")
	return nil
}

func nameOf(p syntax.Path) syntax.Name { return syntax.Name{Text: p.String(), Span: p.Where()} }

// arguments resolves the expressions between a pair of parentheses.
func (r *resolver) arguments(e syntax.Expr) []expr {
	if lit, ok := e.(*syntax.Literal); e == nil || ok && lit.Kind == syntax.Unit {
		return nil
	}
	tuple, ok := e.(*syntax.Tuple)
	if !ok {
		return []expr{r.expr(e)}
	}
	args := make([]expr, len(tuple.Elems))
	for i, elem := range tuple.Elems {
		args[i] = r.expr(elem)
	}
	return args
}

func (r *resolver) constructor(path syntax.Path, arity int) *constructor {
	c := r.byName[path.String()]
	if c == nil {
		r.unknown(nameOf(path), "constructor", maps.Keys(r.byName))
	} else if len(c.fields) != arity {
		r.wrongArity(path.Where(), c.name, len(c.fields), arity)
	}
	return c
}

func (r *resolver) call(node syntax.Node, name syntax.Name, args []expr) expr {
	callee := r.defined[name.Text]
	if callee == nil {
		r.unknown(name, "function", maps.Keys(r.defined))
	} else if len(callee.params) != len(args) {
		r.wrongArity(node.Span, name.Text, len(callee.params), len(args))
	}
	r.current.callees = append(r.current.callees, callee)
	return &call{node, callee, args}
}

func (r *resolver) match(e *syntax.Match) expr {
	t := test{subject: r.expr(e.Subject)}
	for _, written := range e.Arms {
		if written.Guard != nil {
			r.unsupported(written.Guard.Where(), "A case has no guard. Use `if` after the arrow.")
		}
		a := arm{pattern: written.Pattern.Where()}
		if p, ok := written.Pattern.(*syntax.PatConstruct); ok {
			a.variables = r.variables(patternsIn(p.Arg))
			a.constructor = r.constructor(p.Path, len(a.variables))
		} else if p, ok := written.Pattern.(*syntax.Literal); ok && p.Kind == syntax.Bool {
			a.constructor = r.constructors[p.Int]
		} else {
			a.variables = r.variables([]syntax.Pattern{written.Pattern})
		}
		a.body = r.within(a.variables, written.Body)
		t.arms = append(t.arms, a)
	}
	return &choice{e.Node, []test{t}}
}

func (r *resolver) ladder(e *syntax.If) expr {
	tests := make([]test, len(e.Clauses))
	for i, clause := range e.Clauses {
		cond := clause.Cond.Where()
		tests[i] = test{r.expr(clause.Cond), []arm{{cond, r.byName["True"], nil, r.expr(clause.Then)}}}
	}
	last := &tests[len(tests)-1]
	last.arms = append(last.arms, arm{e.Else.Where(), r.byName["False"], nil, r.expr(e.Else)})
	return &choice{e.Node, tests}
}

func (r *resolver) block(e *syntax.Block) expr {
	defer r.unbindTo(len(r.hidden))
	b := &block{Node: e.Node}
	for _, step := range e.Steps {
		let, ok := step.(*syntax.Let)
		if !ok || let.Rec || len(let.Bindings) != 1 || let.Bindings[0].Type != nil {
			r.unsupported(step.Where(), "A local definition is `let x = … in …`.")
			return nil
		}
		value := r.expr(let.Bindings[0].Body)
		v := r.variables([]syntax.Pattern{let.Bindings[0].Pattern})[0]
		r.bind(v)
		b.bindings = append(b.bindings, binding{v, value})
	}
	b.result = r.expr(e.Result)
	return b
}
