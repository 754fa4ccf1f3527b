package store

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"
)

// A Task is something that a run waits for: a task, a timer, a signal or a child.
//
// A run's first few small tasks are packed into its own row, so that the usual checkpoint changes one row of one table.
// The others have rows of tarry_task.
type Task struct {
	ID              string
	Number          int64
	External        int
	Running         bool // as against pending
	Attempt         int
	Due             time.Time
	CancelRequested bool
	Progress        []byte // written with the task, and then by Heartbeat alone
}

// The most tasks that are packed, and the most bytes of each.
const maxPacked, maxPackedSize = 4, 256

const taskColumns = `id, number, external, running, attempt, due, cancel_requested, progress`

func (t *Task) columns() []any {
	return []any{
		&t.ID, &t.Number, &t.External, &t.Running, &t.Attempt, (*instant)(&t.Due), &t.CancelRequested,
		&t.Progress,
	}
}

func (t *Task) update(later Task) {
	t.Running, t.Attempt, t.Due, t.CancelRequested = later.Running, later.Attempt, later.Due, later.CancelRequested
}

func indexOfTask(tasks []Task, id string) int {
	return slices.IndexFunc(tasks, func(t Task) bool { return t.ID == id })
}

// The flags of a packed task.
const (
	flagRunning = 1 << iota
	flagCancelRequested
	flagDue
)

func packTasks(tasks []Task) []byte {
	if len(tasks) == 0 {
		return nil
	}
	packed := append(make([]byte, 0, 64), packFormat)
	for _, t := range tasks {
		var flags, due int64
		if t.Running {
			flags |= flagRunning
		}
		if t.CancelRequested {
			flags |= flagCancelRequested
		}
		if !t.Due.IsZero() {
			flags, due = flags|flagDue, t.Due.UnixMicro()
		}
		for _, n := range [...]int64{flags, due, t.Number, int64(t.External), int64(t.Attempt)} {
			packed = binary.AppendVarint(packed, n)
		}
		packed = appendSized(appendSized(packed, t.ID), t.Progress)
	}
	return seal(packed)
}

// unpackTasks gives none if they are damaged. That is for the run to be stuck on, and must not fail the claim.
func unpackTasks(packed []byte) (tasks []Task) {
	u := unseal(packed)
	for !u.failed && len(u.rest) > 0 {
		flags, due := u.number(), u.number()
		t := Task{
			Running: flags&flagRunning != 0, CancelRequested: flags&flagCancelRequested != 0,
			Number: u.number(), External: int(u.number()), Attempt: int(u.number()),
			ID: string(u.sized()), Progress: u.sized(),
		}
		if flags&flagDue != 0 {
			t.Due = time.UnixMicro(due)
		}
		tasks = append(tasks, t)
	}
	if u.failed {
		return nil
	}
	return tasks
}

// sortTasks works out the run's packed tasks after a step, and the rows that are to be deleted and written.
func (t *step) sortTasks() {
	to := &t.to
	if to.packed = slices.Clone(to.packed); t.Afresh || t.State.Ended() {
		to.packed, to.taskRows = nil, false
	}
	if t.State.Ended() {
		return
	}
	for _, id := range t.Ended {
		if i := indexOfTask(to.packed, id); i >= 0 {
			to.packed = slices.Delete(to.packed, i, i+1)
		} else if to.taskRows {
			t.endedRows = append(t.endedRows, id)
		}
	}
	rows := map[string]int{} // each is listed once, since one statement of PostgreSQL's cannot write a row twice
	for _, task := range t.Tasks {
		small := len(task.ID)+len(task.Progress) <= maxPackedSize
		if i := indexOfTask(to.packed, task.ID); i >= 0 {
			to.packed[i].update(task)
		} else if i, listed := rows[task.ID]; listed {
			t.taskRows[i].update(task)
		} else if small && len(to.packed) < maxPacked && !to.taskRows { // or else it might have a row already
			task.Progress = slices.Clone(task.Progress)
			to.packed = append(to.packed, task)
		} else {
			rows[task.ID], t.taskRows, to.taskRows = len(t.taskRows), append(t.taskRows, task), true
		}
	}
}

func (t *step) endTasks(q *session) {
	for _, id := range t.endedRows {
		dropTask(q, t.to.Key, id)
	}
}

func dropTask(q *session, key Key, id string) {
	q.exec(`DELETE FROM tarry_task /*USING*/ WHERE namespace = $1 AND run = $2 AND slot = $3`,
		key.Namespace, key.ID, slotOf([]byte(id)))
}

func (t *step) putTasks(q *session) {
	for _, task := range t.taskRows {
		putTask(q, t.to.Key, task, false)
	}
}

func putTask(q *session, key Key, t Task, copied bool) {
	q.exec(`INSERT INTO tarry_task (namespace, run, slot, copy, `+taskColumns+`)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12 /*FROM*/ WHERE TRUE ON CONFLICT (namespace, run, slot)
		DO UPDATE SET running = excluded.running, attempt = excluded.attempt, due = excluded.due,
			cancel_requested = excluded.cancel_requested`,
		key.Namespace, key.ID, slotOf([]byte(t.ID)), copied, t.ID, t.Number, t.External, t.Running,
		t.Attempt, instant(t.Due), t.CancelRequested, t.Progress)
}

// addTask adds what a row of tarry_task says to a record.
func (r *Record) addTask(t Task, copied bool) {
	if !copied {
		r.Tasks, r.taskRows = append(r.Tasks, t), true
	} else if i := indexOfTask(r.packed, t.ID); i >= 0 {
		r.Tasks[i].Progress = t.Progress
	}
}

// Heartbeat stores the progress of a running task, provided that the run is still held at this epoch.
//
// The run's row is its driver's to write, so a packed task's progress goes in a row that is a copy of it. Copies that
// have outlived their tasks go at the next heartbeat, or with the run.
func (s *Store) Heartbeat(key Key, epoch int64, task string, progress []byte) error {
	return s.write(func(q *session) error {
		stored, err := one(q, scanOne[[]byte], `SELECT tasks FROM tarry_run
			WHERE namespace = $1 AND id = $2 AND epoch = $3 AND coalesce(lease, '') <> '' /*pg FOR SHARE*/`,
			key.Namespace, key.ID, epoch)
		if err != nil {
			return orElse(err, ErrFenced)
		}
		packed := unpackTasks(stored)
		if i := indexOfTask(packed, task); i >= 0 {
			copies, err := collect(q, scanOne[string],
				`SELECT id FROM tarry_task WHERE namespace = $1 AND run = $2 AND copy`, key.Namespace, key.ID)
			if err != nil {
				return err
			}
			for _, id := range slices.DeleteFunc(copies, func(id string) bool { return indexOfTask(packed, id) >= 0 }) {
				dropTask(q, key, id)
			}
			putTask(q, key, packed[i], true)
		}
		held, err := q.change(`UPDATE tarry_task SET progress = $1
			WHERE namespace = $2 AND run = $3 AND slot = $4 AND running AND copy = $5`,
			progress, key.Namespace, key.ID, slotOf([]byte(task)), indexOfTask(packed, task) >= 0)
		if !held {
			return cmp.Or(err, ErrFenced)
		}
		return nil
	})
}
