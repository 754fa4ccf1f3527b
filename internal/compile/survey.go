package compile

import (
	"github.com/tarry/tarry/internal/check/effect"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/front/flatten"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/front/types"
)

// A Function describes one of a program's top-level functions.
type Function struct {
	Name, Type string
	Effect     core.Effect // not counting that of a function passed to it directly
	Entry      bool
	Memoised   bool
	Cost       *core.Certificate // of an entry
}

// survey describes every top-level function. Those that are no entries may be polymorphic, unused or inlined away,
// so it flattens the program again with each of them as a root.
func (c *compilation) survey(source *typed.Program, program *core.Program) ([]Function, error) {
	whole, err := flatten.Program(c.budget(), source, flatten.Options{File: c.main, Survey: true})
	if err != nil {
		return nil, err
	}
	_ = effect.Infer(whole) // what is wrong with the program has been reported already

	typeOf := map[string]*typed.Type{}
	for _, export := range source.Exports {
		typeOf[export.Name] = export.Var.Type
	}
	entries := map[string]*core.Entry{}
	for _, entry := range program.Entries {
		entries[entry.Name] = entry
	}
	memoised := map[string]bool{}
	for _, fn := range program.Funcs {
		memoised[fn.Name] = memoised[fn.Name] || fn.Memo
	}

	functions := make([]Function, len(whole.Entries))
	for i, root := range whole.Entries {
		f := Function{Name: root.Name, Type: "unit -> unit", Effect: root.Func.Effect, Memoised: memoised[root.Name]}
		if t := typeOf[root.Name]; t != nil { // otherwise it is the main that stands for the top-level phrases
			f.Type = types.Show(t)
		}
		if entry := entries[root.Name]; entry != nil {
			f.Entry, f.Effect, f.Cost = true, entry.Func.Effect, entry.Cost
		}
		functions[i] = f
	}
	return functions, nil
}
