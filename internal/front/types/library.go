package types

import (
	"context"
	"math"
	"strings"
	"sync"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/library"
	"github.com/tarry/tarry/internal/front/typed"
)

const stdlibName = "Stdlib"

// A shelf holds the library's modules, each checked on first use and never written to afterwards.
type shelf struct {
	once  sync.Once
	basic basics

	mu        sync.Mutex
	mem       arena // is never released
	modules   map[string]*module
	instances map[application]*module
}

var processLibrary shelf

// basics are the types that the checker itself must know. It defines bool, unit and list; stdlib.ml fills in the rest.
type basics struct {
	int, float, char, string, bool, unit, exn *typed.Type
	list, option, array                       *typed.Decl

	// unknown is the type of whatever had an error. It agrees with every type.
	unknown *typed.Type

	byName map[string]*typed.Decl
}

func (l *shelf) basics() *basics {
	l.once.Do(func() {
		l.modules, l.instances = map[string]*module{}, map[application]*module{}
		b := &l.basic
		b.byName = map[string]*typed.Decl{}
		declare := func(name string, constructors ...string) *typed.Type {
			decl := &typed.Decl{Name: name, Builtin: name}
			for i, name := range constructors {
				decl.Constructors = append(decl.Constructors, &typed.Constructor{Name: name, Owner: decl, Index: i, Library: true})
			}
			b.byName[name] = decl
			decl.Self = &typed.Type{Shape: typed.Named, Decl: decl}
			return decl.Self
		}
		b.int, b.float, b.char, b.string = declare("int"), declare("float"), declare("char"), declare("string")
		b.bool, b.unit, b.exn = declare("bool", "false", "true"), declare("unit", "()"), declare("exn")
		b.list, b.option, b.array = declare("list", "[]", "::").Decl, declare("option").Decl, declare("array").Decl
		for _, basic := range core.BasicTypes {
			b.byName[basic.Name].Basic = basic
		}
		b.list.Params = []*typed.Type{parameter(0)}
		b.list.Constructors[1].Args = []*typed.Type{
			b.list.Params[0], {Shape: typed.Named, Decl: b.list, Args: b.list.Params, Level: generic},
		}
		b.unknown = &typed.Type{Shape: typed.Named, Decl: &typed.Decl{Name: "_"}}
	})
	return &l.basic
}

// session starts the checking of something that will go on the shelf. The caller holds the lock.
func (l *shelf) session() *session {
	s := newSession(diag.NewBudget(context.Background(), math.MaxInt64), l, &l.mem)
	s.shared, s.stdlib = true, l.modules[stdlibName]
	return s
}

// load returns the module of that name, or nil if the library has none. The caller holds the lock.
func (l *shelf) load(name string) *module {
	if m, ok := l.modules[name]; ok {
		return m
	}
	text, ok := library.Source(name)
	if !ok {
		return nil
	}
	path := ""
	if name != stdlibName {
		l.load(stdlibName)
		path = name + "."
	}
	l.modules[name] = nil // modules that mention each other find nothing, and so are reported
	file := diag.NewFile(strings.ToLower(name)+".ml", text)
	m := l.build(func(s *session) *module {
		m, _ := s.file(file, path, true)
		return m
	})
	m.name = name
	l.modules[name] = m
	return m
}

// build checks a module in a session of its own. The caller holds the lock.
func (l *shelf) build(check func(*session) *module) *module {
	s, m := l.session(), &module{broken: true}
	s.run(func() { m = check(s) })
	m.shared, m.faults = true, s.diagnostics
	return m
}

// module is load for callers that do not hold the lock.
func (l *shelf) module(name string) *module {
	l.basics()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.load(name)
}

// libraryValue finds a value by its path, private or not. It returns nil if there is none.
func libraryValue(path string) *typed.Var {
	home, name, qualified := strings.Cut(path, ".")
	if !qualified || home == "" || home[0] < 'A' || home[0] > 'Z' {
		home, name = stdlibName, path
	}
	if m := processLibrary.module(home); m != nil {
		if inner, rest, _ := strings.Cut(name, "."); m.members.get(modules, inner) != nil {
			m, name = m.members.get(modules, inner).module, rest
		}
		if sym := m.members.get(values, name); sym != nil {
			return sym.value
		}
	}
	return nil
}

func jsonDecl() *typed.Decl { return processLibrary.module("Json").members.get(typeNames, "t").decl }

// libraryModule returns the library's module of that name, or nil.
func (s *session) libraryModule(name string) *module {
	load := s.shelf.module
	if s.shared {
		load = s.shelf.load
	}
	m := load(name)
	if m != nil {
		s.adopt(m.faults)
	}
	return m
}

// sharedInstance applies one of the library's functors to one of its modules, once for the process.
func (s *session) sharedInstance(app application, name string) *module {
	l := s.shelf
	if !s.shared {
		l.mu.Lock()
		defer l.mu.Unlock()
	}
	m := l.instances[app]
	if m == nil {
		m = l.build(func(s *session) *module { return s.instantiateFunctor(app, name) })
		l.instances[app] = m
	}
	s.adopt(m.faults)
	return m
}

// standard returns a definition of stdlib.ml, whatever the program has since bound to its name.
func (c *checker) standard(space space, name string) *symbol {
	if c.stdlib == nil {
		return c.scope.names.get(space, name)
	}
	return c.stdlib.members.get(space, name)
}
