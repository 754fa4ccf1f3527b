package store

import (
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Key names a run.
type Key struct{ Namespace, ID string }

// State is where a run stands.
type State string

// The states.
const (
	Running   State = "running" // it has work to do now, whether or not a process is doing it
	Waiting   State = "waiting" // for a time, a letter or a shared variable
	Stuck     State = "stuck"   // it cannot go on by itself, and nothing is lost
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// States lists them all.
func States() []State { return []State{Running, Waiting, Stuck, Done, Failed, Cancelled} }

// ParseStates reads names of states with commas between.
func ParseStates(text string) (states []State, err error) {
	for word := range strings.SplitSeq(text, ",") {
		if !slices.Contains(States(), State(word)) {
			return nil, fmt.Errorf("expected some of %v, with commas between", States())
		} else if !slices.Contains(states, State(word)) {
			states = append(states, State(word))
		}
	}
	return states, nil
}

// Active reports whether a run in this state goes on by itself.
func (s State) Active() bool { return s == Running || s == Waiting }

// Ended reports whether a run in this state will never move again.
func (s State) Ended() bool { return s == Done || s == Failed || s == Cancelled }

// The same two tests in SQL.
const (
	isActive = `state IN ('running', 'waiting')`
	hasEnded = `state IN ('done', 'failed', 'cancelled')`
)

// A Run is a run's row, without its larger parts.
type Run struct {
	Key
	Nonce       string
	Program     []byte // the digest of its stored form
	Code        []byte // its hash
	File, Entry string
	Input       []byte // a digest
	Grants      string

	// A child's parent, the ID of the parent's wait for it, and its furthest ancestor. Empty for any other run.
	Parent, ParentTask, Root string

	State      State
	Seq, Epoch int64
	Takeovers  int
	Steps      int64
	Ready      time.Time // when it next has work; zero if only a letter can give it any
	Lease      string    // the worker that drives it, if any
	Created    time.Time
	Updated    time.Time

	segments int64

	// What a commit needs besides, which only the Run of a Record has.
	packed   []Task
	taskRows bool // it may have other tasks
	recent   stretch
	holder   *Worker // if it was claimed
}

const runColumns = `namespace, id, nonce, program, code, file, entry, input, grants, parent, parent_task, root,
	state, seq, epoch, takeovers, steps, segments, ready, coalesce(lease, ''), created, updated`

func (r *Run) columns() []any {
	return []any{
		&r.Namespace, &r.ID, &r.Nonce, &r.Program, &r.Code, &r.File, &r.Entry, &r.Input, &r.Grants,
		&r.Parent, &r.ParentTask, &r.Root, (*string)(&r.State), &r.Seq, &r.Epoch, &r.Takeovers, &r.Steps, &r.segments,
		(*instant)(&r.Ready), &r.Lease, (*instant)(&r.Created), (*instant)(&r.Updated),
	}
}

func scanRun(row scanner) (r Run, err error) {
	err = row.Scan(r.columns()...)
	return r, err
}

// A Record is all that is stored of a run but its journal.
type Record struct {
	Run
	Snapshot []byte   // joined to the segments that follow it; nil before the first wait, and after the end
	Status   []byte   // nil if the program has given none
	Outcome  []byte   // nil while it is active
	Tasks    []Task   // by Number
	Inbox    []Letter // in order of arrival, held ones included
}

// maxSlot keeps a slot within what an index of PostgreSQL's can hold.
const maxSlot = 1024

// slotOf stands for a name of any length in a key.
func slotOf(name []byte) []byte {
	if len(name) < maxSlot {
		return name
	}
	digest := sha256.Sum256(name)
	return append(name[:maxSlot:maxSlot], digest[:]...)
}

func scanOne[T any](row scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// An instant is a time as it is stored: in microseconds, and null for the zero time.
type instant time.Time

func (t instant) micros() sql.NullInt64 {
	return sql.NullInt64{Int64: time.Time(t).UnixMicro(), Valid: !time.Time(t).IsZero()}
}

func (t instant) Value() (driver.Value, error) { return t.micros().Value() }

func (t *instant) Scan(stored any) error {
	var micros sql.NullInt64
	err := micros.Scan(stored)
	if *t = (instant{}); micros.Valid {
		*t = instant(time.UnixMicro(micros.Int64))
	}
	return err
}
