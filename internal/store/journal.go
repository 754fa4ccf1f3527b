package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
)

// A journal is stored in stretches, each the packed events of one or more commits. The latest stretch grows in the
// run's own row, and moves to tarry_journal once it is longer than maxRecent.
type stretch struct {
	count int
	bytes []byte
}

const maxRecent = 600

func (s stretch) with(events []Event) stretch {
	if len(events) == 0 {
		return s
	}
	// The events may be large, so they are packed first, and what goes before them is then put in the room left for it.
	room := len(s.bytes) + binary.MaxVarintLen64
	longer := appendPacked(make([]byte, room, room+roomFor(events)), events)
	length := binary.AppendVarint(nil, int64(len(longer)-room))
	longer = longer[binary.MaxVarintLen64-len(length):]
	copy(longer[copy(longer, s.bytes):], length)
	return stretch{s.count + len(events), longer}
}

func (t *step) sortEvents() {
	if t.Afresh {
		t.to.recent = stretch{}
	}
	if t.to.recent = t.to.recent.with(t.Events); len(t.to.recent.bytes) > maxRecent {
		t.journal, t.to.recent = t.to.recent, stretch{}
	}
}

func (t *step) record(q *session) {
	if t.journal.count > 0 {
		q.exec(`INSERT INTO tarry_journal (namespace, run, seq, count, notable, events) SELECT $1, $2, $3, $4, $5, $6 /*FROM*/`,
			t.to.Namespace, t.to.ID, t.to.Seq, t.journal.count, bytes.Contains(t.journal.bytes, []byte(kindUndoFailed)),
			t.journal.bytes)
	}
}

// Journal returns the latest events of a run, in order, and how many came before them. A limit of zero means all.
func (s *Store) Journal(ctx context.Context, key Key, limit int) (events []Event, earlier int, err error) {
	var total int
	var stretches [][]byte // the latest first
	err = s.view(ctx, func(q *session) (err error) {
		total, stretches = 0, nil
		visit := func(row scanner) error {
			var part stretch
			err := row.Scan(&part.count, &part.bytes)
			total, stretches = total+part.count, append(stretches, part.bytes)
			return err
		}
		const ofRun = ` FROM tarry_journal WHERE namespace = $1 AND run = $2`
		q.ask(visit, `SELECT recents + CAST((SELECT coalesce(sum(count), 0)`+ofRun+`) AS BIGINT), recent
			FROM tarry_run WHERE namespace = $1 AND id = $2`, key.Namespace, key.ID)
		q.ask(visit, `SELECT 0, events`+ofRun+` ORDER BY seq DESC LIMIT $3`, key.Namespace, key.ID, orAll(limit))
		return nil
	})
	if slices.Reverse(stretches); err == nil {
		events, err = unpackStretches(stretches)
	}
	events = events[max(int64(len(events))-orAll(limit), 0):]
	return events, total - len(events), err
}

// FailedUndos returns the events of kindUndoFailed in the journal of a run, as far as its record goes.
func (s *Store) FailedUndos(ctx context.Context, r *Record) ([]Event, error) {
	stretches, err := query(ctx, s, scanOne[[]byte],
		`SELECT events FROM tarry_journal WHERE namespace = $1 AND run = $2 AND seq <= $3 AND notable ORDER BY seq`,
		r.Namespace, r.ID, r.Seq)
	if err != nil {
		return nil, err
	}
	events, err := unpackStretches(append(stretches, r.recent.bytes))
	return slices.DeleteFunc(events, func(e Event) bool { return e.Kind != kindUndoFailed }), err
}

func unpackStretches(stretches [][]byte) (events []Event, err error) {
	for _, packed := range stretches {
		for u := (unpacker{rest: packed}); err == nil && len(u.rest) > 0; {
			events, err = unpackEvents(events, u.sized())
		}
	}
	return events, err
}
