package types

import (
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// A functor is a template: its definition, and the scope that it was written in.
type functor struct {
	def   *syntax.ModuleDef
	scope scope
}

// An application identifies an instance. Applying a functor twice to one module gives the same types.
type application struct {
	functor *functor
	arg     *module
}

func (c *checker) applyFunctor(e *syntax.ModuleApply, path string, groups *[]*typed.Group) *module {
	template := c.moduleAt(e.Functor)
	var arg *module
	if check := func(groups *[]*typed.Group) { arg = c.moduleExpr(e.Arg, path+"Key.", groups) }; c.inLocal {
		*groups = append(*groups, c.localModule(check)...)
	} else {
		check(groups)
	}
	arg = c.structureOnly(arg, e.Arg.Where())
	if template.functor == nil && !template.broken {
		c.fail(e.Functor.Where(), "not-a-functor", "The module `%s` is not a functor, so it takes no argument.", e.Functor).
			Hint = "The functors are `Map.Make` and `Set.Make`."
	}
	if template.functor == nil || arg.broken || !c.ordered(arg, template.name, e.Arg.Where()) {
		return &module{broken: true}
	}

	app, name := application{template.functor, arg}, template.name+"("+arg.name+")"
	if path != "" {
		c.aliases = append(c.aliases, typed.Alias{Application: name + ".", Path: path})
	}
	if arg.shared {
		return c.sharedInstance(app, name)
	}
	if c.instances == nil {
		c.instances = map[application]*module{}
	}
	if c.instances[app] == nil {
		if _, anonymous := e.Arg.(*syntax.Module); anonymous && path != "" {
			name = strings.TrimSuffix(path, ".")
		}
		c.instances[app] = c.instantiateFunctor(app, name)
	}
	return c.instances[app]
}

// ordered checks that arg has what each of the library's functors needs: a type t, and a way to compare two of them.
func (c *checker) ordered(arg *module, functor string, span diag.Span) bool {
	const example = "Write `struct type t = ... let compare = compare end`."
	key, compare := c.meaning(arg, typeNames, "t"), c.meaning(arg, values, "compare")
	switch {
	case key == nil || len(key.decl.Params) > 0:
		c.fail(span, "functor-argument", "`%s` needs a module with a type `t` that has no parameters.", functor).Hint = example
	case compare == nil:
		c.fail(span, "functor-argument", "`%s` needs a module with a function `compare`.", functor).Hint = example
	case compare.local > 0:
		c.fail(span, "functor-argument", "`%s` cannot be applied to a module that depends on local values.", functor).Hint =
			"Move the module to the top level of the file."
	default:
		t := c.named(key.decl)
		want := c.arrow(typed.Label{}, t, c.arrow(typed.Label{}, t, c.basic.int))
		got := c.use(compare.value, span)
		if c.unify(got.Type, want) == nil {
			return true
		}
		p := errorPrinter()
		c.fail(span, "functor-argument", "`%s` needs `compare` to have type %s, but it has type %s.",
			functor, p.quoted(want), p.quoted(compare.value.Type)).Hint =
			"`compare a b` is negative if `a` comes first, zero if they are equal, and positive otherwise."
	}
	return false
}

// instantiateFunctor checks the body of a functor with its parameter bound to the argument.
func (s *session) instantiateFunctor(app application, name string) *module {
	def := app.functor.def
	c := &checker{session: s, library: true, level: topLevel, scope: app.functor.scope.clone(s.mem)}
	c.introduce(&symbol{space: modules, name: def.Param.Text, module: app.arg})
	m := c.moduleExpr(def.Body, name+".", &c.items)
	c.finish()
	return m
}
