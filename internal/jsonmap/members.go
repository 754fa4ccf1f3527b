package jsonmap

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/core"
)

// Bare reports whether t is an option whose values are written with no {"Some": ...} around them.
func Bare(t *core.Type) bool { return t.Role == core.OptionRole && !nullable(t.Args[0]) }

// A Member finds one field of a record in a Go map, by the rules for an object's keys.
type Member struct {
	Key, camel string
	fields     []core.Field
	index      int
}

// NewMember returns the member for the field at this index.
func NewMember(fields []core.Field, index int) *Member {
	words := strings.Split(fields[index].Key, "_")
	for i, word := range words[1:] {
		if word != "" {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	m := &Member{Key: fields[index].Key, camel: strings.Join(words, ""), fields: fields, index: index}
	if findField(fields, []byte(m.camel), index) != index {
		m.camel = m.Key
	}
	return m
}

// Get returns what object has under the field's own key, or else under its usual camel case.
func (m *Member) Get(object map[string]any) (value any, found bool) {
	if value, found = object[m.Key]; found {
		return value, true
	}
	return m.GetCamel(object)
}

// GetCamel is Get for an object that is known to lack the field's own key.
func (m *Member) GetCamel(object map[string]any) (value any, found bool) {
	if len(m.camel) != len(m.Key) {
		value, found = object[m.camel]
	}
	return value, found
}

// Search is for when Get has failed. It looks at every key, and returns nil for an option that is safely absent.
func (m *Member) Search(object map[string]any) (value any, err error) {
	var suspects []suspect
	found := false
	for key, item := range object {
		var buffers [2][64]byte
		text := append(buffers[0][:0], key...)
		snake := appendSnakeCase(buffers[1][:0], text)
		if !sameWords(snake, m.Key) && !nearMiss(text, snake, m.Key) {
			continue
		}
		switch field := findField(m.fields, text, m.index); {
		case field < 0:
			suspects = append(suspects, suspect{m.index, []byte(key)})
		case field != m.index:
		case found:
			return nil, givenTwice(m.fields[field])
		default:
			value, found = item, true
		}
	}
	if found {
		return value, nil
	}
	slices.SortFunc(suspects, func(a, b suspect) int { return bytes.Compare(a.key, b.key) })
	return nil, checkAbsent(m.fields[m.index], m.index, suspects)
}
