package store

import (
	"cmp"
	"errors"
	"time"
)

// ErrFenced says that the run has changed hands, and that nothing was written.
var ErrFenced = errors.New("another process has taken the run over")

// A Checkpoint is all that one commit changes.
type Checkpoint struct {
	State   State
	Ready   time.Time // when it next has work without a letter, if ever
	Release bool      // gives up the lease, as any state that is not active does
	Steps   int64

	Snapshot []byte // replaces the last and its segments; nil keeps them
	Segment  []byte // follows them, in a checkpoint that has no Snapshot
	Status   []byte // nil keeps the last
	Outcome  []byte
	Progress bool // the run has moved, so earlier takeovers no longer count against it

	// Afresh first empties the journal and drops the snapshot and every task. Letters stay.
	Afresh bool
	Nonce  string // if not empty, replaces the run's

	Events   []Event
	Consumed []int64 // letters that have been applied
	Held     []int64 // letters that stay, but wake the run no more: signals that nothing waits for yet
	Posted   []Event // held letters for whoever drives the run next
	Ended    []string
	Tasks    []Task // new or changed

	Sent     []Post   // to other runs of the namespace: an outcome to a parent, a cancel to a child
	Children []NewRun // of the run's own program; the store fills in Namespace, Program, Code, File, Parent and Root

	Reads  []Read  // all must still be current, or else the error is ErrConflict
	Writes []Write // each that changes its variable wakes the runs parked on it, this one included
	Parks  []Var   // among Reads; the run gets a letter of KindWake when one next changes
}

// maxInline is the largest snapshot that is kept in the run's row, which SQLite writes whole whenever it changes.
const maxInline = 3 << 10

// A step is a checkpoint on its way to the database.
type step struct {
	*Checkpoint
	from, to Run

	replace         bool // the state is dropped, and then inline and segment are added
	inline, segment []byte
}

func newStep(r *Run, c *Checkpoint) *step {
	t := &step{Checkpoint: c, from: *r, to: *r, replace: c.Afresh || c.Snapshot != nil || c.State.Ended()}
	to := &t.to
	to.State, to.Ready, to.Steps, to.Seq, to.Updated = c.State, c.Ready, c.Steps, r.Seq+1, time.Now()
	to.Nonce = cmp.Or(c.Nonce, r.Nonce)
	if !c.State.Active() {
		to.Ready = time.Time{}
	}
	if c.Release || !c.State.Active() {
		to.Lease = ""
	}
	if c.Progress {
		to.Takeovers = 0
	}
	switch {
	case c.State.Ended():
	case c.Snapshot == nil:
		t.segment = c.Segment
	case len(c.Snapshot) > maxInline:
		t.segment = c.Snapshot
	default:
		t.inline = c.Snapshot
	}
	if t.replace {
		to.segments = 0
	}
	if t.segment != nil {
		to.segments++
	}
	return t
}

// Commit writes a checkpoint of a claimed run, and brings r up to date. After ErrConflict nothing has been written, and
// r is as good as before. After any other error r is no longer to be used: the run must be claimed and read again.
// A run that ends loses its state, its tasks and its letters.
func (s *Store) Commit(r *Run, c *Checkpoint) error {
	t := newStep(r, c)
	err := s.write(t.write)
	if err == nil {
		*r = t.to
	}
	return err
}

// CommitLocked is for a transaction that has met a conflict. It locks the run and the variables in footprint, calls
// body, and commits the checkpoint that body returns, unless that is nil. Body must be quick, and may use the store
// only through fetch. ErrConflict is possible only if it strays outside footprint.
func (s *Store) CommitLocked(r *Run, footprint []Var, body func(fetch Fetch) (*Checkpoint, error)) error {
	var t *step
	err := s.write(func(q *session) error {
		c, err := body(func(v Var, log []Read) (Value, error) { return fetch(q, r.Namespace, v, log) })
		if err != nil || c == nil {
			return err
		}
		t = newStep(r, c)
		return t.write(q)
	})
	if err == nil && t != nil {
		*r = t.to
	}
	return err
}

// An Upgrade is the code that a run moves to.
type Upgrade struct {
	Program, Code []byte // as in Run
	File          string
	Stored        []byte
}

// Swap moves a run that has not ended to other code, and writes c, in one commit that needs no lease. A worker that has
// the run loses it. The error is ErrFenced if the run has had a commit since r was read.
func (s *Store) Swap(r Run, u Upgrade, c *Checkpoint) error {
	return s.write(func(q *session) error {
		err := q.row(`UPDATE tarry_run SET program = $1, code = $2, file = $3, epoch = epoch + 1, lease = 'upgrade'
			WHERE namespace = $4 AND id = $5 AND seq = $6 AND nonce = $7 AND NOT `+hasEnded+` RETURNING epoch`,
			u.Program, u.Code, u.File, r.Namespace, r.ID, r.Seq, r.Nonce).Scan(&r.Epoch)
		if err != nil {
			return orElse(err, ErrFenced)
		}
		if err := addProgram(q, r.Namespace, u.Program, u.Stored); err != nil {
			return err
		}
		r.Program, r.Code, r.File, r.Lease = u.Program, u.Code, u.File, ""
		return newStep(&r, c).write(q)
	})
}

func (t *step) write(q *session) error {
	to := &t.to
	held, err := q.change(`UPDATE tarry_run SET state = $1, ready = $2, steps = $3, seq = $4, updated = $5,
			lease = nullif($6, ''), takeovers = $7, outcome = $8, segments = $9, nonce = $10,
			snapshot = CASE WHEN $11 THEN $12 ELSE snapshot END, status = coalesce($13, status)
		WHERE namespace = $14 AND id = $15 AND epoch = $16 AND seq = $17 AND lease IS NOT NULL`,
		string(to.State), instant(to.Ready), to.Steps, to.Seq, instant(to.Updated), to.Lease, to.Takeovers,
		orNull(t.Outcome), to.segments, to.Nonce, t.replace, orNull(t.inline), orNull(t.Status),
		to.Namespace, to.ID, t.from.Epoch, t.from.Seq)
	if !held {
		return cmp.Or(err, ErrFenced)
	}
	for _, part := range []func(*session) error{t.share, t.drop, t.add, t.changeInbox, t.changeTasks, t.tellOthers} {
		if err := part(q); err != nil {
			return err
		}
	}
	return nil
}

func (t *step) share(q *session) error {
	return share(q, t.to.Key, t.Reads, t.Writes, t.Parks)
}

func (t *step) drop(q *session) error {
	for _, rows := range []struct {
		table  string
		unused bool
	}{
		{"tarry_segment", t.replace && t.from.segments > 0},
		{"tarry_journal", t.Afresh},
		{"tarry_task", t.Afresh || t.State.Ended()},
		{"tarry_inbox", t.State.Ended()},
	} {
		if !rows.unused {
			continue
		}
		if err := dropRows(q, rows.table, t.to.Key); err != nil {
			return err
		}
	}
	return nil
}

func dropRows(q *session, table string, key Key) error {
	return q.exec(`DELETE FROM `+table+` WHERE namespace = $1 AND run = $2`, key.Namespace, key.ID)
}

func (t *step) add(q *session) error {
	if err := record(q, t.to.Key, t.to.Seq, t.Events); err != nil || t.segment == nil {
		return err
	}
	return q.exec(`INSERT INTO tarry_segment (namespace, run, seq, bytes) VALUES ($1, $2, $3, $4)`,
		t.to.Namespace, t.to.ID, t.to.Seq, t.segment)
}

func record(q *session, key Key, seq int64, events []Event) error {
	if len(events) == 0 {
		return nil
	}
	return q.exec(`INSERT INTO tarry_journal (namespace, run, seq, count, events) VALUES ($1, $2, $3, $4, $5)`,
		key.Namespace, key.ID, seq, len(events), packEvents(events...))
}

func (t *step) changeInbox(q *session) error {
	for _, id := range t.Consumed {
		if err := q.exec(`DELETE FROM tarry_inbox WHERE id = $1`, id); err != nil {
			return err
		}
	}
	for _, id := range t.Held {
		if err := q.exec(`UPDATE tarry_inbox SET held = TRUE WHERE id = $1`, id); err != nil {
			return err
		}
	}
	for _, e := range t.Posted {
		if err := post(q, t.to.Key, true, e); err != nil {
			return err
		}
	}
	return nil
}

func (t *step) changeTasks(q *session) error {
	key := t.to.Key
	for _, id := range t.Ended {
		err := q.exec(`DELETE FROM tarry_task WHERE namespace = $1 AND run = $2 AND id = $3`, key.Namespace, key.ID, id)
		if err != nil {
			return err
		}
	}
	for _, task := range t.Tasks {
		err := q.exec(`INSERT INTO tarry_task (namespace, run, `+taskColumns+`)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (namespace, run, id)
			DO UPDATE SET running = excluded.running, attempt = excluded.attempt, due = excluded.due,
				cancel_requested = excluded.cancel_requested`,
			key.Namespace, key.ID, task.ID, task.Number, task.External, task.Running, task.Attempt, instant(task.Due),
			task.CancelRequested, orNull(task.Progress), task.Payload)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *step) tellOthers(q *session) error {
	r := &t.to
	for _, child := range t.Children {
		child.Namespace, child.Program, child.Code, child.File = r.Namespace, r.Program, r.Code, r.File
		child.Parent, child.Root = r.ID, cmp.Or(r.Root, r.ID)
		created, err := create(q, child)
		if !created && err == nil {
			err = post(q, r.Key, false, Event{At: r.Updated, Kind: KindTaken, Task: child.ParentTask, Name: child.ID})
		}
		if err != nil {
			return err
		}
	}
	for _, p := range t.Sent {
		if err := post(q, Key{r.Namespace, p.To}, false, p.Event); err != nil {
			return err
		}
	}
	return nil
}

// Heartbeat stores the progress of a running task, provided that the run is still held at this epoch.
func (s *Store) Heartbeat(key Key, epoch int64, task string, progress []byte) error {
	return s.write(func(q *session) error {
		held, err := q.change(`UPDATE tarry_task SET progress = $1
			WHERE namespace = $2 AND run = $3 AND id = $4 AND running AND EXISTS
				(SELECT 1 FROM tarry_run WHERE namespace = $2 AND id = $3 AND epoch = $5 AND lease IS NOT NULL)`,
			progress, key.Namespace, key.ID, task, epoch)
		if !held {
			return cmp.Or(err, ErrFenced)
		}
		return nil
	})
}
