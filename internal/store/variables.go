package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// ErrConflict says that a shared variable has changed since it was read, and that nothing was written.
var ErrConflict = errors.New("a shared variable has changed since it was read")

// A Var names a shared variable within a namespace.
type Var struct{ Name, Key string }

// A Value is what a variable holds. At version 0 it has never been written, Data is nil, and the default applies.
type Value struct {
	Version int64
	Data    []byte
}

// A Read is an entry of a transaction's read log.
type Read struct {
	Var
	Version int64
}

// A Write is an entry of its write log. Data is not empty.
type Write struct {
	Var
	Data []byte
}

// maxSlot keeps a slot within what an index of PostgreSQL's can hold.
const maxSlot = 1024

// slot is the key of a variable's row. The slots of a family are together, in the order of their keys.
func (v Var) slot() string {
	slot := append(appendSized(nil, v.Name), v.Key...)
	if len(slot) >= maxSlot {
		digest := sha256.Sum256(slot)
		slot = append(slot[:maxSlot], digest[:]...)
	}
	return string(slot)
}

// A Fetch reads a variable, and in the same statement the versions of those that a transaction has read before.
// If one has moved the error is ErrConflict, so that the transaction never sees a state that did not exist.
type Fetch func(v Var, log []Read) (Value, error)

// Fetch is a Fetch outside any lock. With no log, it is how the host reads a variable.
func (s *Store) Fetch(ctx context.Context, namespace string, v Var, log []Read) (value Value, err error) {
	err = s.read(ctx, func(q *session) (err error) {
		value, err = fetch(q, namespace, v, log)
		return err
	})
	return value, err
}

func fetch(q *session, namespace string, v Var, log []Read) (Value, error) {
	// The list is padded to a power of two, so that few statements are ever prepared.
	slots := slices.Repeat([]any{[]byte(v.slot())}, 1<<bits.Len(uint(len(log))))
	for i, read := range log {
		slots[i+1] = []byte(read.slot())
	}
	var list strings.Builder
	for i := range slots[1:] {
		fmt.Fprintf(&list, ", $%d", i+3)
	}
	found := map[string]Value{}
	err := q.each(func(row scanner) error {
		var slot []byte
		var value Value
		err := row.Scan(&slot, &value.Version, &value.Data)
		found[string(slot)] = value
		return err
	}, `SELECT slot, version, CASE WHEN slot = $2 THEN value END FROM tarry_var
		WHERE namespace = $1 AND slot IN ($2`+list.String()+`)`, append([]any{namespace}, slots...)...)
	if err == nil && slices.ContainsFunc(log, func(r Read) bool { return found[r.slot()].Version != r.Version }) {
		err = ErrConflict
	}
	return found[v.slot()], err
}

// Update is how the host changes a variable. It calls change while the variable is locked, stores what that returns
// unless it is nil, and wakes the runs that are parked on it. Change must be quick, and may not use the store.
func (s *Store) Update(namespace string, v Var, change func(Value) ([]byte, error)) error {
	return s.write(func(q *session) error {
		locked, err := lock(q, namespace, []Var{v})
		if err != nil {
			return err
		}
		data, err := change(locked[v])
		if err != nil || data == nil {
			return err
		}
		return share(q, Key{Namespace: namespace}, nil, []Write{{v, data}}, nil)
	})
}

// lock creates the rows that are missing, and locks all in one order.
func lock(q *session, namespace string, vars []Var) (map[Var]Value, error) {
	bySlot, locked := map[string]Var{}, map[Var]Value{}
	for _, v := range vars {
		bySlot[v.slot()] = v
	}
	for _, slot := range slices.Sorted(maps.Keys(bySlot)) {
		v := bySlot[slot]
		err := q.exec(`INSERT INTO tarry_var (namespace, slot, key, version) VALUES ($1, $2, coalesce($3, x''), 0)
			ON CONFLICT DO NOTHING`, namespace, []byte(slot), []byte(v.Key))
		if err != nil {
			return nil, err
		}
		var value Value
		err = q.row(`SELECT version, value FROM tarry_var WHERE namespace = $1 AND slot = $2`, namespace, []byte(slot)).
			Scan(&value.Version, &value.Data)
		if err != nil {
			return nil, err
		}
		locked[v] = value
	}
	return locked, nil
}

func share(q *session, run Key, reads []Read, writes []Write, parks []Var) error {
	vars := slices.Clone(parks)
	for _, r := range reads {
		vars = append(vars, r.Var)
	}
	for _, w := range writes {
		vars = append(vars, w.Var)
	}
	if len(vars) == 0 {
		return nil
	}
	locked, err := lock(q, run.Namespace, vars)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(reads, func(r Read) bool { return locked[r.Var].Version != r.Version }) {
		return ErrConflict
	}
	for _, w := range writes {
		if old := locked[w.Var]; !bytes.Equal(old.Data, w.Data) {
			locked[w.Var] = Value{old.Version + 1, w.Data}
			if err := assign(q, run.Namespace, w); err != nil {
				return err
			}
		}
	}
	for _, v := range parks {
		err := q.exec(`INSERT INTO tarry_wait (namespace, slot, run, version) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			run.Namespace, []byte(v.slot()), run.ID, locked[v].Version)
		if err != nil {
			return err
		}
	}
	return nil
}

func assign(q *session, namespace string, w Write) error {
	slot := []byte(w.slot())
	err := q.exec(`UPDATE tarry_var SET version = version + 1, value = $1 WHERE namespace = $2 AND slot = $3`,
		w.Data, namespace, slot)
	if err != nil {
		return err
	}
	woken, err := q.change(`INSERT INTO tarry_inbox (namespace, run, held, event)
		SELECT namespace, run, FALSE, $3 FROM tarry_wait WHERE namespace = $1 AND slot = $2`,
		namespace, slot, packEvents(Event{At: time.Now(), Kind: KindWake, Name: w.Name, Key: w.Key}))
	if !woken {
		return err
	}
	return q.exec(`DELETE FROM tarry_wait WHERE namespace = $1 AND slot = $2`, namespace, slot)
}
