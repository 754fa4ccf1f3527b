package store

import (
	"database/sql"
	"database/sql/driver"
	"time"
)

// A Key names a run.
type Key struct{ Namespace, ID string }

// State is where a run stands.
type State string

// The states.
const (
	Running State = "running" // it has work to do now, whether or not a process is doing it
	Waiting State = "waiting" // for a sleep or a back-off to end
	Stuck   State = "stuck"   // it cannot go on by itself, and nothing is lost
	Done    State = "done"
	Failed  State = "failed"
)

// Active reports whether a run in this state goes on by itself.
func (s State) Active() bool { return s == Running || s == Waiting }

// A Run is a run's row, without its larger parts.
type Run struct {
	Key
	Nonce       string
	Program     []byte // the digest of its stored form
	Code        []byte // its hash
	File, Entry string
	Input       []byte // a digest
	Grants      string

	State      State
	Seq, Epoch int64
	Takeovers  int
	Steps      int64
	Ready      time.Time // when it next has work; zero unless it is active
	Lease      string    // the worker that drives it, if any
	Created    time.Time
	Updated    time.Time
}

const runColumns = `namespace, id, nonce, program, code, file, entry, input, grants,
	state, seq, epoch, takeovers, steps, ready, coalesce(lease, ''), created, updated`

func scanRun(row scanner) (r Run, err error) {
	err = row.Scan(&r.Namespace, &r.ID, &r.Nonce, &r.Program, &r.Code, &r.File, &r.Entry, &r.Input, &r.Grants,
		&r.State, &r.Seq, &r.Epoch, &r.Takeovers, &r.Steps, (*instant)(&r.Ready), &r.Lease,
		(*instant)(&r.Created), (*instant)(&r.Updated))
	return r, err
}

// A Record is all that is stored of a run but its journal.
type Record struct {
	Run
	Snapshot []byte // nil before the first wait, and after the end
	Outcome  []byte // nil while it is active
	Tasks    []Task
	Inbox    []Letter
}

// A Task is a task or a timer that a run waits for.
type Task struct {
	ID       string
	Number   int64
	External int
	Running  bool // as against pending
	Attempt  int
	Due      time.Time
	Progress []byte
	Payload  []byte // written with the row, and never changed
}

const taskColumns = `id, number, external, state = 'running', attempt, due, progress, payload`

func scanTask(row scanner) (t Task, err error) {
	err = row.Scan(&t.ID, &t.Number, &t.External, &t.Running, &t.Attempt, (*instant)(&t.Due), &t.Progress, &t.Payload)
	return t, err
}

// An Event is a line of a run's journal.
type Event struct {
	At       time.Time
	Kind     string
	Task     string // the ID of the task or timer that it is about, if any; so too External and Attempt
	External int
	Attempt  int
	Message  string
	Data     []byte
}

const eventColumns = `at, kind, task, external, attempt, message, data`

func (e *Event) columns() []any {
	return []any{(*instant)(&e.At), &e.Kind, &e.Task, &e.External, &e.Attempt, &e.Message, &e.Data}
}

// A Letter is an event that a run has yet to apply.
type Letter struct {
	ID int64
	Event
}

func scanLetter(row scanner) (l Letter, err error) {
	err = row.Scan(append([]any{&l.ID}, l.columns()...)...)
	return l, err
}

// An instant is a time as it is stored: in microseconds, and null for the zero time.
type instant time.Time

func (t instant) Value() (driver.Value, error) {
	if time.Time(t).IsZero() {
		return nil, nil
	}
	return time.Time(t).UnixMicro(), nil
}

func (t *instant) Scan(stored any) error {
	var micros sql.NullInt64
	err := micros.Scan(stored)
	if *t = (instant{}); micros.Valid {
		*t = instant(time.UnixMicro(micros.Int64))
	}
	return err
}
