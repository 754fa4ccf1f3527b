package bridge

import (
	"cmp"
	"reflect"
	"strings"
	"sync"

	"github.com/tarry/tarry/internal/jsonmap"
)

// A goField is a field of a struct that a program may see.
type goField struct {
	name    string // in Go
	key     string // its json tag, or else its name
	letters string // of key
	goType  reflect.Type
	offset  uintptr
	depth   int // the embedded structs that it lies within
}

type goStruct struct {
	goType reflect.Type
	fields []goField
}

// visibleFields lists the exported fields that are not tagged json:"-", with those of embedded structs in their place.
func visibleFields(goType reflect.Type) *goStruct {
	if known, ok := goStructs.Load(goType); ok {
		return known.(*goStruct)
	}
	s := &goStruct{goType: goType}
	s.add(goType, 0, 0)
	goStructs.Store(goType, s)
	return s
}

var goStructs sync.Map // by reflect.Type

func letters(key string) string { return strings.ReplaceAll(key, "_", "") }

func (s *goStruct) add(goType reflect.Type, offset uintptr, depth int) {
	for f := range goType.Fields() {
		tag := f.Tag.Get("json")
		key, _, _ := strings.Cut(tag, ",")
		switch {
		case tag == "-":
		case f.Anonymous && key == "" && f.Type.Kind() == reflect.Struct && !marshals(f.Type):
			s.add(f.Type, offset+f.Offset, depth+1)
		case f.IsExported():
			key = cmp.Or(key, f.Name)
			s.fields = append(s.fields, goField{f.Name, key, letters(key), f.Type, offset + f.Offset, depth})
		}
	}
}

// find returns the field for a key. Case and underscores count only to choose between two, and an outer field hides an
// embedded one.
func (s *goStruct) find(key string) (goField, error) {
	var best, rival *goField
	wanted := letters(key)
	rank := func(f *goField) int {
		if f.key == key {
			return 2 * f.depth
		}
		return 2*f.depth + 1
	}
	for i := range s.fields {
		switch f := &s.fields[i]; {
		case !strings.EqualFold(f.letters, wanted):
		case best == nil || rank(f) < rank(best):
			best, rival = f, nil
		case rank(f) == rank(best):
			rival = f
		}
	}
	switch {
	case best == nil:
		return goField{}, jsonmap.Errorf("%s has no exported field with the json tag or the name %q", s.goType, key)
	case rival != nil:
		return goField{}, jsonmap.Errorf("both %s and %s of %s could be meant", best.name, rival.name, s.goType)
	}
	return *best, nil
}
