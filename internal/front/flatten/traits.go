package flatten

import (
	"slices"

	"github.com/tarry/tarry/internal/core"
)

// traits say what a value of some type may hold, at any depth. They do not look into functions and exceptions, whose
// cases are not all known until the end.
type traits uint8

const (
	hasFunction traits = 1 << iota
	hasCell
	hasFloat
	hasException
	hasUnsorted // a map in the program's own order

	surveyed // the others are known, or are being worked out
)

func ownTraits(t *core.Type) traits {
	switch {
	case isFunction(t):
		return hasFunction
	case t.IsCell():
		return hasCell
	case t == core.FloatType:
		return hasFloat
	case t.Role == core.ExnRole:
		return hasException
	case t.Kind == core.MapKind && !t.Natural:
		return hasUnsorted
	}
	return 0
}

// holds reports whether a value of t may hold any of the wanted things.
func (f *flattener) holds(t *core.Type, wanted traits) bool {
	if t.Kind <= core.StringKind {
		return ownTraits(t)&wanted != 0
	}
	if t.ID >= len(f.traits) || f.traits[t.ID] == 0 {
		f.survey(t)
	}
	return f.traits[t.ID]&wanted != 0
}

// survey works out the traits of t, and of each type in it that has none yet.
func (f *flattener) survey(t *core.Type) {
	f.traits = append(f.traits, make([]traits, f.serial+1-len(f.traits))...)
	f.traits[t.ID] = surveyed | ownTraits(t)
	types := append(make([]*core.Type, 0, 16), t)
	open := func(t *core.Type) bool { return ownTraits(t)&(hasFunction|hasException) == 0 }
	for i := 0; i < len(types); i++ {
		if open(types[i]) {
			types[i].Parts(func(part *core.Type) {
				if f.traits[part.ID] == 0 {
					f.traits[part.ID], types = surveyed|ownTraits(part), append(types, part)
				}
			})
		}
	}
	// Parts mostly come after what holds them, so few passes are needed.
	for changed := true; changed; {
		changed = false
		for _, t := range slices.Backward(types) {
			if before := f.traits[t.ID]; open(t) {
				t.Parts(func(part *core.Type) {
					f.budget.Spend(1)
					f.traits[t.ID] |= f.traits[part.ID]
				})
				changed = changed || f.traits[t.ID] != before
			}
		}
	}
}

func (f *flattener) holdsFunctions(t *core.Type) bool { return f.holds(t, hasFunction) }

// staysInRun reports whether t is more than plain data.
func (f *flattener) staysInRun(t *core.Type) bool { return f.holds(t, hasFunction|hasCell) }

func isFunction(t *core.Type) bool { return t.Role == core.ClosureRole }
