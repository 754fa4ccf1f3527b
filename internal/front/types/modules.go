package types

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// A structure is a module whose items are being checked.
type structure struct {
	*module
	path     string          // put before the names of its definitions
	groups   *[]*typed.Group // where its lets and phrases go
	builtins []*typed.Decl

	ascription *ascription // if the items are those of a signature
}

// moduleOf returns the name by which other files know this one.
func moduleOf(file *diag.File) string {
	name := strings.TrimSuffix(filepath.Base(file.Name), ".ml")
	if name == "" {
		return ""
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

// file parses and checks a file. One with syntax errors is not typed, since the errors of its remains would mislead.
func (s *session) file(file *diag.File, path string, library bool) (*module, []*typed.Group) {
	source, problems := s.mem.syntax.Parse(file)
	s.mem.source += len(file.Text)
	s.adopt(problems)
	if problems.Failed() {
		return &module{broken: true}, nil
	}
	c := &checker{session: s, library: library, source: source, level: topLevel}
	into := &structure{module: s.mem.modules.New(module{file: file}), path: path, groups: &c.items}
	if s.stdlib != nil {
		c.scope.open(s.stdlib)
	} else {
		for _, decl := range []*typed.Decl{s.basic.bool.Decl, s.basic.unit.Decl, s.basic.list} {
			c.defineNew(into, symbol{space: typeNames, name: decl.Name, decl: decl})
			c.defineParts(into, decl, false)
		}
	}
	m := c.structure(source.Items, into)
	c.finish()
	return m, c.items
}

// finish completes the tree of the items, now that each has its place and its name.
func (c *checker) finish() {
	if c.errors > 0 {
		return
	}
	for _, g := range c.items {
		c.reach(g.Bindings[0].Value.Where().Span)
		c.mem.reader.Read(c.budget, g, c.library)
	}
}

// userFile checks one of the program's files. Its items follow those of every file that it mentions.
func (s *session) userFile(name string, file *diag.File, path string) *module {
	s.importing = append(s.importing, name)
	m, items := s.file(file, path, false)
	s.importing = s.importing[:len(s.importing)-1]
	s.items = append(s.items, items...)
	m.name = name
	return m
}

// moduleIn finds a module within home, or else in the scope, among the files or in the library if home is nil.
func (c *checker) moduleIn(home *module, name syntax.Name) *module {
	if sym := c.meaning(home, modules, name.Text); sym != nil {
		return sym.module
	}
	var m *module
	if home == nil && !c.library {
		m = c.root(name)
	} else if home == nil || home == c.stdlib {
		m = c.libraryModule(name.Text)
	}
	if m == nil {
		c.unknownName(home, modules, syntax.Path{Name: name}, nil)
		return &module{broken: true}
	}
	return m
}

// root returns the file of that name, or failing that the library's module, or nil.
func (c *checker) root(name syntax.Name) *module {
	if m, ok := c.roots[name.Text]; ok {
		return m
	}
	c.budget.Spend(len(c.importing))
	if start := slices.Index(c.importing, name.Text); start >= 0 {
		return c.cycle(name, c.importing[start:])
	}
	var m *module
	switch file, err := c.find(name.Text); {
	case err != nil:
		c.fail(name.Span, "unreadable-module", "The module `%s` cannot be read: %v.", name.Text, err).Hint =
			"A file beside this one is taken for the module of its name."
		m = &module{broken: true}
	case file != nil:
		at := c.at
		c.enter()
		m = c.userFile(name.Text, file, name.Text+".")
		c.leave()
		c.at = at
	default:
		m = c.libraryModule(name.Text)
	}
	c.roots[name.Text] = m
	return m
}

// cycle deals with the mention of a file that is still being checked. A file named after a library module may use it.
func (c *checker) cycle(name syntax.Name, files []string) *module {
	if len(files) == 1 {
		if m := c.libraryModule(name.Text); m != nil {
			return m
		}
	}
	if c.first(complaint{diag.Span{File: name.Span.File}, name.Text}) {
		if len(files) == 1 {
			c.fail(name.Span, "module-cycle", "`%s` is this file, and a module cannot refer to itself.", name.Text).Hint =
				"Leave out `" + name.Text + ".` before the names that this file defines."
		} else {
			c.fail(name.Span, "module-cycle", "These files depend on each other in a cycle: %s -> %s.",
				strings.Join(files, " -> "), name.Text).Hint = "Move what they share into a file of its own."
		}
	}
	return &module{broken: true}
}

// structure checks the items of a module or a signature.
func (c *checker) structure(items []syntax.Item, into *structure) *module {
	outer, typeVars, phraseLevel := c.scope.save(), c.typeVars, c.phraseLevel
	for _, item := range items {
		c.reach(item.Where())
		c.typeVars, c.phraseLevel = nil, c.level+1
		c.item(item, into)
	}
	c.scope.restore(outer)
	c.typeVars, c.phraseLevel = typeVars, phraseLevel

	if len(into.builtins) > 0 {
		members := &typed.Members{Types: map[string]*typed.Decl{}, Values: map[string]*typed.Var{}}
		for _, e := range into.members.entries {
			switch e.space {
			case typeNames:
				members.Types[e.name] = e.decl
			case values:
				members.Values[e.name] = e.value
			}
		}
		for _, decl := range into.builtins {
			decl.Members = members
		}
	}
	return into.module
}

func (c *checker) item(item syntax.Item, into *structure) {
	switch item := item.(type) {
	case *syntax.Let:
		c.let(item, into.groups, func(v *typed.Var, b *syntax.Binding) { c.defineValue(into, v, b.Attributes) })
	case *syntax.Eval:
		c.level++
		phrase := c.discard(c.infer(item.Expr))
		*into.groups = append(*into.groups, phrase)
		c.level--
	case *syntax.Types:
		c.declareTypes(item, into)
	case *syntax.Exception:
		c.declareException(item, into)
	case *syntax.External:
		c.defineValue(into, c.external(item), item.Attributes)
	case *syntax.ModuleDef:
		c.define(into, c.moduleDef(item, into.path, into.groups))
	case *syntax.ModuleType:
		c.define(into, c.moduleType(item))
	case *syntax.Open:
		c.open(c.structureOnly(c.moduleExpr(item.Module, into.path, into.groups), item.Module.Where()))
	case *syntax.Include:
		m := c.structureOnly(c.moduleExpr(item.Module, into.path, into.groups), item.Module.Where())
		if m.broken {
			into.broken = true
			c.scope.open(m)
		}
		for _, e := range m.members.entries {
			c.define(into, e.symbol)
		}
	default:
		c.specification(item, into)
	}
}

// define adds a symbol to a structure, and to the scope of its later items.
func (c *checker) define(into *structure, sym *symbol) {
	c.budget.Spend(2 * nodeCost)
	into.members.push(c.mem, sym)
	c.introduce(sym)
}

func (c *checker) defineNew(into *structure, sym symbol) { c.define(into, c.mem.symbols.New(sym)) }

func (c *checker) defineValue(into *structure, v *typed.Var, attributes []*syntax.Attribute) {
	v.Path = into.path + v.Name
	sym := c.mem.symbols.New(symbol{name: v.Name, value: v, private: c.marked(attributes, "private")})
	if c.inLocal {
		c.locals++
		sym.local = c.locals
		c.inner = append(c.inner, sym)
	} else if level := v.Type.Resolve().Level; c.shared && level != ground && level != generic {
		c.fail(v.Span, "weak-type", "The library's `%s` has the type %s, which is not general.", v.Name, quoted(v.Type)).
			Hint = "Make it a function, or annotate it with a type that has no variables."
	}
	c.define(into, sym)
}

// marked reports whether library code carries one of the attributes that only it may use.
func (c *checker) marked(attributes []*syntax.Attribute, name string) bool {
	return c.library && attribute(attributes, name) != nil
}

func (c *checker) moduleDef(def *syntax.ModuleDef, path string, groups *[]*typed.Group) *symbol {
	sym := c.mem.symbols.New(symbol{space: modules, name: def.Name.Text, private: c.marked(def.Attributes, "private")})
	switch {
	case def.Param == nil:
		sym.module = c.moduleExpr(def.Body, path+sym.name+".", groups)
	case c.library:
		sym.module = &module{name: path + sym.name, functor: &functor{def, c.scope.clone(c.mem)}}
	default:
		c.fail(def.Name.Span, "unsupported", "Tarry has no functor definitions.").Hint =
			"Pass the operations as arguments, or in a record of functions. `Map.Make` and `Set.Make` can be applied."
		sym.module = &module{broken: true}
	}
	return sym
}

func (c *checker) moduleExpr(e syntax.ModuleExpr, path string, groups *[]*typed.Group) *module {
	c.enter()
	defer c.leave()
	switch e := e.(type) {
	case *syntax.ModuleRef:
		return c.moduleAt(e.Path)
	case *syntax.ModuleApply:
		return c.applyFunctor(e, path, groups)
	case *syntax.Ascribed:
		actual := c.structureOnly(c.moduleExpr(e.Module, path, groups), e.Module.Where())
		return c.ascribe(actual, e.Module.Where(), e.Signature, path, groups)
	}
	source := e.(*syntax.Module)
	m := c.mem.modules.New(module{name: strings.TrimSuffix(path, "."), file: source.Span.File})
	return c.structure(source.Items, &structure{module: m, path: path, groups: groups})
}

func (c *checker) moduleAt(path syntax.Path) *module {
	return c.moduleIn(c.qualifier(path.Modules), path.Name)
}

// structureOnly refuses a functor where a module with members is needed.
func (c *checker) structureOnly(m *module, span diag.Span) *module {
	if m.functor == nil {
		return m
	}
	c.fail(span, "functor-not-applied", "`%s` is a functor: it must be applied before its members can be used.", m.name).
		Hint = "Write `module M = " + m.name + " (String)`, and then use `M`."
	return &module{broken: true}
}

// localModule checks a module that is made inside an expression, and returns the steps that define its values. If
// those are syntactic and mention no local variable, they go to the top level instead, where a functor can use them.
func (c *checker) localModule(check func(groups *[]*typed.Group)) []*typed.Group {
	before, oldest, first, inLocal := c.locals, c.oldestLocal, len(c.inner), c.inLocal
	c.oldestLocal, c.inLocal = math.MaxInt32, true
	var steps []*typed.Group
	check(&steps)
	closed := c.oldestLocal > before && c.allValues(steps)
	for _, sym := range c.inner[first:] {
		if closed {
			sym.local = 0
		} else {
			sym.value.Path = ""
		}
	}
	c.oldestLocal, c.inner, c.inLocal = min(oldest, c.oldestLocal), c.inner[:first], inLocal
	if closed {
		c.items = append(c.items, steps...)
		return nil
	}
	return steps
}
