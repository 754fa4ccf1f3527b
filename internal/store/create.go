package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// A NewRun is a run to be started. Only the fields of Run before State are read.
type NewRun struct {
	Run
	Start Event // its first letter, which has its input
}

const insertRun = `INSERT INTO tarry_run (namespace, id, nonce, program, code, file, entry, input, grants,
		parent, parent_task, root, state, seq, epoch, takeovers, steps, segments, ready, created, updated, start, lease)
	SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, 'running', 0, 0, 0, 0, 0, $13, $13, $13, $14,
		nullif($15, '') /*FROM*/`

func (r *NewRun) insert(q *session, s statement, packedStart []byte) {
	q.add(s, r.Namespace, r.ID, r.Nonce, r.Program, r.Code, cleanText(r.File), r.Entry, r.Input, r.Grants,
		r.Parent, r.ParentTask, r.Root, instant(r.Start.At), packedStart, r.Lease)
}

// cleanText makes a name that is only ever shown fit for a column of text.
func cleanText(name string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", "\xff"), "\uFFFD")
}

// A birth is a run on its way to the database. It is created only if its key is free, and its program is there, and
// so is any worker that it is leased to.
type birth struct {
	NewRun
	packedStart []byte // made once, however often it is tried
	created     bool
}

func writeBirths(q *session, births []*birth) {
	slices.SortStableFunc(births, func(a, b *birth) int { return compareKeys(a.Key, b.Key) })
	visit := func(row scanner) error {
		var key Key
		var nonce string
		err := row.Scan(&key.Namespace, &key.ID, &nonce)
		i, _ := slices.BinarySearchFunc(births, key, func(b *birth, key Key) int { return compareKeys(b.Key, key) })
		for ; i < len(births) && births[i].Key == key; i++ {
			b := births[i]
			if b.created = b.Nonce == nonce; b.created && b.Lease == "" {
				q.notice.created(key)
			}
		}
		return err
	}
	for _, b := range births {
		if b.created = false; b.packedStart == nil {
			b.packedStart = packEvents(b.Start)
		}
		b.insert(q, statement{visit: visit, query: insertRun + `
			WHERE EXISTS (SELECT 1 FROM tarry_program WHERE namespace = $1 AND digest = $4 /*pg FOR KEY SHARE*/)
			/*pg AND ($15 = '' OR (SELECT TRUE FROM tarry_worker WHERE id = $15 FOR KEY SHARE))*/
			ON CONFLICT DO NOTHING RETURNING namespace, id, nonce`}, b.packedStart)
	}
}

// Create adds a run, ready to start, with its program's stored form and its first event, and returns it. If the key
// is taken it changes nothing, and returns the run that has it. Only the fields before State are read.
func (s *Store) Create(r Run, program []byte, start Event) (Run, error) {
	r.Lease = ""
	r, _, err := s.create(r, program, start)
	return r, err
}

// Create is Store.Create, except that it may claim the run as it adds it, and then returns its record too. After an
// error the worker may hold it all the same, as with Claim. It may be called from any goroutine.
func (w *Worker) Create(r Run, program []byte, start Event) (Run, *Record, error) {
	r.Lease, r.holder = w.id, w
	r, claimed, err := w.store.create(r, program, start)
	if !claimed {
		return r, nil, err
	}
	start.At = r.Created
	return r, &Record{Run: r, Inbox: []Letter{{ID: startID, Held: true, Event: start}}}, nil
}

func (s *Store) create(r Run, program []byte, start Event) (_ Run, leased bool, err error) {
	b := &birth{NewRun: NewRun{r, start}}
	if s.tx == nil {
		// The usual run has a free key and a program that is stored already, and can share a transaction.
		err := repeat(context.Background(), func() error { return s.enqueue(&write{birth: b}) }, s.contended)
		if err != nil || b.created {
			at := time.UnixMicro(start.At.UnixMicro())
			r.State, r.Ready, r.Created, r.Updated = Running, at, at, at
			return r, err == nil && r.Lease != "", err
		}
	}
	b.Lease = ""
	err = s.write(func(q *session) (err error) {
		if r, err = loadRun(q, b.Key); !errors.Is(err, ErrNoRun) {
			return err
		}
		if err := addProgram(q, b.Namespace, b.Program, program); err != nil {
			return err
		}
		writeBirths(q, []*birth{b})
		r, err = loadRun(q, b.Key)
		return err
	})
	return r, false, err
}

// addProgram looks first, so as not to hand the database a large program for each run of it. The lock keeps it from
// being pruned meanwhile.
func addProgram(q *session, namespace string, digest, program []byte) error {
	found, err := collect(q, scanOne[int],
		`SELECT 1 FROM tarry_program WHERE namespace = $1 AND digest = $2 /*pg FOR KEY SHARE*/`, namespace, digest)
	if err == nil && len(found) == 0 {
		_, err = q.change(`INSERT INTO tarry_program (namespace, digest, core) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			namespace, digest, program)
	}
	return err
}

// Revive makes a stuck run ready again, under these grants, and notes that in its journal. It does nothing to any other.
func (s *Store) Revive(key Key, grants string, note Event) error {
	return s.write(func(q *session) error { return revive(q, key, grants, note) })
}

func revive(q *session, key Key, grants string, notes ...Event) error {
	r, err := one(q, scanRecord, `UPDATE tarry_run SET grants = $1
		WHERE namespace = $2 AND id = $3 AND state = 'stuck' RETURNING `+recordColumns, grants, key.Namespace, key.ID)
	if err != nil {
		return orElse(err, nil)
	}
	return writeStep(q, newStep(&r.Run,
		&Checkpoint{State: Running, Ready: time.Now(), Steps: r.Steps, Progress: true, Events: notes}))
}
