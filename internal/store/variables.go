package store

import (
	"bytes"
	"context"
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

// slot is the key of a variable's row. The slots of a family are together, in the order of their keys.
func (v Var) slot() string { return string(slotOf(append(appendSized(nil, v.Name), v.Key...))) }

// A Fetch reads a variable, and in the same statement the versions of those that a transaction has read before.
// If one has moved the error is ErrConflict, so that the transaction never sees a state that did not exist.
type Fetch func(v Var, log []Read) (Value, error)

// Fetch is a Fetch outside any lock. With no log, it is how the host reads a variable. Like Commit, it waits for a
// database that is out of reach, since its run may have replies that are yet to be saved.
func (s *Store) Fetch(ctx context.Context, namespace string, v Var, log []Read) (value Value, err error) {
	read := func(q *session) (err error) {
		value, err = fetch(q, namespace, v, log)
		return err
	}
	err = repeat(ctx, func() error { return s.read(ctx, read) },
		func(err error) bool { return s.tx == nil && s.Transient(err) })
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
	q.ask(func(row scanner) error {
		var slot []byte
		var value Value
		err := row.Scan(&slot, &value.Version, &value.Data)
		found[string(slot)] = value
		return err
	}, `SELECT slot, version, CASE WHEN slot = $2 THEN value END FROM tarry_var
		WHERE namespace = $1 AND slot IN ($2`+list.String()+`)`, append([]any{namespace}, slots...)...)
	err := q.flush()
	if err == nil && slices.ContainsFunc(log, func(r Read) bool { return found[r.slot()].Version != r.Version }) {
		err = ErrConflict
	}
	return found[v.slot()], err
}

// Update is how the host changes a variable. It calls change while the variable is locked, stores what that returns
// unless it is nil, and wakes the runs that are parked on it. Change must be quick, and may not use the store. It may be
// called again, and on another writer's goroutine; if it panics, that is passed on to the caller.
func (s *Store) Update(namespace string, v Var, change func(Value) ([]byte, error)) error {
	var thrown any
	defer func() {
		if thrown != nil {
			panic(thrown)
		}
	}()
	return s.write(func(q *session) (err error) {
		defer func() {
			if thrown = recover(); thrown != nil {
				err = errors.New("the change panicked")
			}
		}()
		p := place{namespace, v}
		locked, err := lockVars(q, []place{p})
		if err != nil {
			return err
		}
		if s.tx == nil && locked.reservedAgainst("") { // a caller's transaction would wait with its locks held
			return errReserved
		}
		data, err := change(locked[p].Value)
		if err == nil && data != nil {
			locked[p].set(data)
			locked.write(q)
		}
		return err
	})
}

// A place is a variable with its namespace.
type place struct {
	namespace string
	Var
}

func placesOf(namespace string, vars []Var) []place {
	places := make([]place, len(vars))
	for i, v := range vars {
		places[i] = place{namespace, v}
	}
	return places
}

// A cell is a locked variable, as the transaction has left it so far.
type cell struct {
	place
	slot []byte
	Value
	changed  bool
	reserver string // the run that has it reserved now, if any
	released bool   // by the commit of the run that had it reserved

	parked, woken []string // the runs that parked on it after its last change, and before
}

func (c *cell) set(data []byte) {
	if !bytes.Equal(c.Data, data) {
		c.Value, c.changed = Value{c.Version + 1, data}, true
		c.parked, c.woken = nil, append(c.woken, c.parked...)
	}
}

type cells map[place]*cell

// lockVars locks variables, always in the same order. A row that is missing is made first, for without one there would
// be nothing to lock, and a run could park just as another wrote.
func lockVars(q *session, places []place) (cells, error) {
	locked, bySlot := cells{}, map[Key]*cell{}
	for _, p := range places {
		if locked[p] == nil {
			locked[p] = &cell{place: p, slot: []byte(p.slot())}
			bySlot[Key{p.namespace, p.slot()}] = locked[p]
		}
	}
	order := slices.SortedFunc(maps.Keys(bySlot), compareKeys)
	for _, k := range order {
		q.exec(`INSERT INTO tarry_var (namespace, slot, key, version) SELECT $1, $2, $3, 0 /*FROM*/ WHERE TRUE
			ON CONFLICT DO NOTHING`, k.Namespace, bySlot[k].slot, append([]byte{}, bySlot[k].Key...))
	}
	visit := func(row scanner) error {
		var k Key
		var slot []byte
		var value Value
		var claim reservation
		err := row.Scan(&k.Namespace, &slot, &value.Version, &value.Data, &claim.run, (*instant)(&claim.until))
		if k.ID = string(slot); err == nil {
			bySlot[k].Value, bySlot[k].reserver = value, claim.holder()
		}
		return err
	}
	for _, k := range order {
		q.ask(visit, `SELECT namespace, slot, version, value, reserver, reserved FROM tarry_var /*,*/
			WHERE namespace = $1 AND slot = $2 /*pg FOR UPDATE OF tarry_var*/`, k.Namespace, bySlot[k].slot)
	}
	return locked, q.flush()
}

// apply validates a step against the writes before it, and then makes its own.
func (locked cells) apply(t *step) error {
	at := func(v Var) *cell { return locked[place{t.from.Namespace, v}] }
	if slices.ContainsFunc(t.Reads, func(r Read) bool { return at(r.Var).Version != r.Version }) {
		return ErrConflict
	}
	if slices.ContainsFunc(t.Writes, func(w Write) bool { return at(w.Var).reservedAgainst(t.from.ID) }) {
		if slices.ContainsFunc(t.Reads, func(r Read) bool { return at(r.Var).reserver == t.from.ID }) {
			return ErrConflict // two that waited, each with a reservation, might wait for each other
		}
		return errReserved
	}
	for _, w := range t.Writes {
		at(w.Var).set(w.Data)
	}
	for _, v := range t.Parks {
		at(v).parked = append(at(v).parked, t.from.ID)
	}
	for _, p := range t.footprint(nil) {
		if c := locked[p]; c.reserver == t.from.ID {
			c.reserver, c.released = "", true
		}
	}
	return nil
}

// write stores the changes and sends the wakes. Those who wait are read by a statement later than the one that took the
// lock, and so include any run that parked while this transaction was waiting for it.
func (locked cells) write(q *session) {
	var changed []*cell
	for _, c := range locked {
		if c.changed {
			changed = append(changed, c)
			q.exec(`UPDATE tarry_var SET version = $3, value = $4 /*FROM*/ WHERE namespace = $1 AND slot = $2`,
				c.namespace, c.slot, c.Version, c.Data)
		}
	}
	for _, c := range locked {
		if c.released {
			c.reserve(q, reservation{})
		}
	}
	for _, c := range changed {
		c.park(q, c.woken)
	}
	wake := func(row scanner) error {
		namespace, err := scanOne[string](row)
		q.notice.add(namespace, Letters)
		return err
	}
	for _, c := range changed {
		q.ask(wake, `INSERT INTO tarry_inbox (namespace, run, held, event, root)
			SELECT namespace, run, FALSE, $3, `+rootOf(`run`)+` FROM tarry_wait /*,*/
			WHERE namespace = $1 AND slot = $2 RETURNING namespace`,
			c.namespace, c.slot, packEvents(Event{At: time.Now(), Kind: KindWake, Name: c.Name, Key: c.Key}))
	}
	for _, c := range changed {
		q.exec(`DELETE FROM tarry_wait /*USING*/ WHERE namespace = $1 AND slot = $2`, c.namespace, c.slot)
	}
	for _, c := range locked {
		c.park(q, c.parked)
	}
}

func (c *cell) park(q *session, runs []string) {
	for _, id := range runs {
		q.exec(`INSERT INTO tarry_wait (namespace, slot, run, version) SELECT $1, $2, $3, $4 /*FROM*/ WHERE TRUE
			ON CONFLICT DO NOTHING`, c.namespace, c.slot, id, c.Version)
	}
}
