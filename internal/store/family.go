package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A Family is the shared variables of one name.
type Family struct {
	Name     string
	TypeHash []byte
	TypeText string
	Default  []byte
	Program  []byte // the digest of the first program to declare it, which is kept for its types; set by the store
}

// A FamilyError says that a program declares a family with another type or default than the namespace has for it.
type FamilyError struct{ Stored, Declared Family }

func (e *FamilyError) Error() string {
	if bytes.Equal(e.Stored.TypeHash, e.Declared.TypeHash) {
		return fmt.Sprintf("the shared variable %q has another default", e.Stored.Name)
	}
	return fmt.Sprintf("the shared variable %q has type %s, not %s", e.Stored.Name, e.Stored.TypeText, e.Declared.TypeText)
}

const familyColumns = `name, type_hash, type_text, default_value, program`

func scanFamily(row scanner) (f Family, err error) {
	var name []byte
	err = row.Scan(&name, &f.TypeHash, &f.TypeText, &f.Default, &f.Program)
	f.Name = string(name)
	return f, err
}

// Declare adds the families of a program, given by its digest and stored form. If one is already there with another
// type or default, none is added and the error is a *FamilyError.
func (s *Store) Declare(namespace string, digest, program []byte, families []Family) error {
	families = slices.SortedFunc(slices.Values(families), func(a, b Family) int { return cmp.Compare(a.Name, b.Name) })
	return s.write(func(q *session) error {
		for _, f := range families {
			added, err := q.change(`INSERT INTO tarry_family (namespace, `+familyColumns+`)
				VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
				namespace, []byte(f.Name), f.TypeHash, cleanText(f.TypeText), f.Default, digest)
			if added {
				err = addProgram(q, namespace, digest, program)
			} else if err == nil {
				err = agree(q, namespace, f)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func agree(q *session, namespace string, f Family) error {
	stored, err := one(q, scanFamily, `SELECT `+familyColumns+` FROM tarry_family WHERE namespace = $1 AND name = $2`,
		namespace, []byte(f.Name))
	if err == nil && (!bytes.Equal(stored.TypeHash, f.TypeHash) || !bytes.Equal(stored.Default, f.Default)) {
		return &FamilyError{stored, f}
	}
	return err
}

// Families returns the families of a namespace, by name.
func (s *Store) Families(ctx context.Context, namespace string) ([]Family, error) {
	return query(ctx, s, scanFamily,
		`SELECT `+familyColumns+` FROM tarry_family WHERE namespace = $1 ORDER BY name`, namespace)
}

// A Member is a variable of a family that has been written.
type Member struct {
	Key string
	Value
}

// Members returns the variables of a family that have been written, in the order of their keys: those after a member,
// if it is not nil, and at most limit of them, if that is not zero.
func (s *Store) Members(ctx context.Context, namespace, name string, after *Member, limit int) ([]Member, error) {
	first := Var{Name: name}.slot()
	from, to := first, first+string(bytes.Repeat([]byte{0xff}, maxSlot+64))
	if after != nil {
		from = Var{name, after.Key}.slot() + "\x00"
	}
	scan := func(row scanner) (m Member, err error) {
		var key []byte
		err = row.Scan(&key, &m.Version, &m.Data)
		m.Key = string(key)
		return m, err
	}
	return query(ctx, s, scan, `SELECT key, version, value FROM tarry_var
		WHERE namespace = $1 AND slot >= $2 AND slot < $3 AND version > 0 ORDER BY slot LIMIT $4`,
		namespace, []byte(from), []byte(to), orAll(limit))
}
