package jsonmap

import (
	"bytes"
	"unicode/utf8"

	"github.com/tarry/tarry/internal/core"
)

// shortestGuarded is the length from which an optional field is guarded against misspelling. A shorter name is one
// edit away from too many honest keys.
const shortestGuarded = 5

// A suspect is an unknown key that is one edit away from a field's.
type suspect struct {
	field int
	key   []byte
}

// record pushes the fields of a record, in their own order.
func (r *reader) record(fields []core.Field) error {
	base, flags, suspects := len(r.stack), len(r.present), len(r.suspects)
	for range fields {
		r.push(0)
		r.present = append(r.present, false)
	}
	next := 0
	err := r.members("an object", func(key []byte) error {
		i := findField(fields, key, next)
		if i < 0 {
			r.noteUnknown(fields, key)
			if err := r.poll(); err != nil {
				return err
			}
			return r.tokens.SkipValue()
		}
		if r.present[flags+i] {
			return givenTwice(fields[i])
		}
		v, err := r.value(fields[i].Type)
		r.stack[base+i], r.present[flags+i], next = v, true, i+1
		return err
	})
	if err != nil {
		return err
	}
	for i, present := range r.present[flags:] {
		if present {
			continue
		}
		if err := checkAbsent(fields[i], i, r.suspects[suspects:]); err != nil {
			return err
		}
		r.stack[base+i] = r.heap.Construct(fields[i].Type, core.NoneTag, nil)
	}
	r.present, r.suspects = r.present[:flags], r.suspects[:suspects]
	return nil
}

// findField returns the index of the field that key names, or -1. Keys mostly come in order, so likely is tried first.
func findField(fields []core.Field, key []byte, likely int) int {
	if likely < len(fields) && fields[likely].Key == string(key) {
		return likely
	}
	for i := range fields {
		if fields[i].Key == string(key) {
			return i
		}
	}
	var buffer [64]byte
	snake := appendSnakeCase(buffer[:0], key)
	for i := range fields {
		if sameWords(snake, fields[i].Key) {
			return i
		}
	}
	return -1
}

// appendSnakeCase writes customerId and customerID as customer_id, and rawHTMLBody as raw_html_body.
func appendSnakeCase(dst, key []byte) []byte {
	upper := func(i int) bool { return 'A' <= key[i] && key[i] <= 'Z' }
	for i, c := range key {
		if i > 0 && upper(i) {
			if !upper(i-1) || i+1 < len(key) && 'a' <= key[i+1] && key[i+1] <= 'z' {
				dst = append(dst, '_')
			}
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// sameWords reports whether snake is name, less any underscores before digits, which camel case cannot show.
func sameWords(snake []byte, name string) bool {
	for i := range len(name) {
		if len(snake) > 0 && snake[0] == name[i] {
			snake = snake[1:]
		} else if name[i] != '_' || i+1 == len(name) || name[i+1] < '0' || name[i+1] > '9' {
			return false
		}
	}
	return len(snake) == 0
}

func (r *reader) noteUnknown(fields []core.Field, key []byte) {
	var buffer [64]byte
	snake := appendSnakeCase(buffer[:0], key)
	for i := range fields {
		if nearMiss(key, snake, fields[i].Key) {
			r.suspects = append(r.suspects, suspect{i, key})
		}
	}
}

func nearMiss(key, snake []byte, name string) bool {
	return oneEditApart(key, name) || len(snake) > len(key) && oneEditApart(snake, name)
}

func givenTwice(field core.Field) error {
	return Errorf("the field %q is given twice, by duplicate keys", field.Key)
}

// oneEditApart reports whether adding, dropping or changing a letter, or swapping two neighbours, turns a into b.
func oneEditApart(a []byte, b string) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if len(a) > utf8.UTFMax || len(b) > utf8.UTFMax {
		return false
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || utf8.RuneCount(a) <= 1 && utf8.RuneCountInString(b) <= 1
}

// checkAbsent says why the field at this index cannot be taken to be None, if it cannot.
func checkAbsent(field core.Field, index int, suspects []suspect) error {
	optional := field.Type.Role == core.OptionRole
	for _, s := range suspects {
		switch {
		case s.field != index:
		case !optional:
			return Errorf("the key %q is missing; is %s a misspelling of it?", field.Key, quote(s.key))
		case utf8.RuneCountInString(field.Key) >= shortestGuarded:
			return Errorf("the key %s is unknown; did you mean %q?", quote(s.key), field.Key)
		}
	}
	if !optional {
		return Errorf("the key %q is missing", field.Key)
	}
	return nil
}

// A keySet finds the repeated keys of one object, without allocating if they are few.
type keySet struct {
	few   [12][]byte
	count int
	rest  map[string]bool
}

// add reports whether key is new. It keeps the slice.
func (s *keySet) add(key []byte) bool {
	for _, earlier := range s.few[:s.count] {
		if bytes.Equal(earlier, key) {
			return false
		}
	}
	switch {
	case s.count < len(s.few):
		s.few[s.count] = key
		s.count++
	case s.rest == nil:
		s.rest = map[string]bool{string(key): true}
	case s.rest[string(key)]:
		return false
	default:
		s.rest[string(key)] = true
	}
	return true
}
