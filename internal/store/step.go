package store

import (
	"cmp"
	"slices"
	"time"
)

// maxInline is the largest snapshot that is kept in the run's row, which SQLite writes whole whenever it changes.
const maxInline = 3 << 10

// A step is a checkpoint on its way to the database.
type step struct {
	*Checkpoint
	from *Run
	to   Run

	replace         bool // the state is dropped, and then inline and segment are added
	inline, segment []byte
	journal         stretch
	endedRows       []string
	taskRows        []Task
	started         bool // its first letter is gone

	doubt   bool  // an earlier try may have been committed
	found   bool  // and it was
	refusal error // why it was left out of its group
}

func newStep(r *Run, c *Checkpoint) *step {
	t := &step{Checkpoint: c, from: r, to: *r, replace: c.Afresh || c.Snapshot != nil || c.State.Ended()}
	t.started = c.State.Ended() || slices.Contains(c.Consumed, startID)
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
	if t.carriesOn() {
		to.Ready = r.Ready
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
	t.sortEvents()
	t.sortTasks()
	return t
}

// carriesOn reports whether the run was ready and held, and still is. Then no index has to change.
func (t *step) carriesOn() bool {
	from, to := t.from, &t.to
	return from.State == Running && to.State == Running && to.Lease != "" && to.Nonce == from.Nonce &&
		!from.Ready.IsZero() && !from.Ready.After(t.Ready)
}

// size counts the parts that may be large. What goes to other rows goes in other statements, and is among these too.
func (t *step) size() int { return len(t.segment) + len(t.journal.bytes) + len(t.Outcome) }

func (t *step) shares() bool { return len(t.Reads)+len(t.Writes)+len(t.Parks) > 0 }

func (t *step) footprint(places []place) []place {
	for _, r := range t.Reads {
		places = append(places, place{t.from.Namespace, r.Var})
	}
	for _, w := range t.Writes {
		places = append(places, place{t.from.Namespace, w.Var})
	}
	return append(places, placesOf(t.from.Namespace, t.Parks)...)
}

// writeSteps writes checkpoints, a table at a time. If it is careful, those that are fenced or in conflict are left out
// with their refusal set, before they have written anything. Otherwise none may share, and one that is fenced fails
// the transaction with errMoved.
func writeSteps(q *session, steps []*step, careful bool) error {
	for _, t := range steps {
		t.refusal, t.found = nil, false
	}
	if careful {
		var err error
		if steps, err = admit(q, steps); err != nil {
			return err
		}
	}
	for _, part := range stepParts {
		for _, t := range steps {
			part(t, q)
		}
	}
	return nil
}

// admit locks the runs and then their variables, writes the variables, and returns the steps that are to be written.
func admit(q *session, steps []*step) ([]*step, error) {
	lockRuns(q, steps)
	var places []place
	for _, t := range steps {
		places = t.footprint(places)
	}
	locked, err := lockVars(q, places)
	if err != nil {
		return nil, err
	}
	var admitted []*step
	for _, t := range steps {
		if t.found {
			t.announce(q)
			q.notice.add(t.to.Namespace, Letters|Ready)
		} else if t.refusal == nil {
			if t.refusal = locked.apply(t); t.refusal == nil {
				admitted = append(admitted, t)
			}
		}
	}
	locked.write(q)
	return admitted, nil
}

// lockRuns leaves ErrFenced, once q has been flushed, in each step whose run is not where the step expects.
func lockRuns(q *session, steps []*step) {
	byKey := map[Key][]*step{}
	visit := func(row scanner) error {
		var key Key
		var epoch, seq int64
		err := row.Scan(&key.Namespace, &key.ID, &epoch, &seq)
		taken := false // one process may hold a run at two epochs, but only one step can follow from either
		for _, t := range byKey[key] {
			t.found = t.doubt && epoch == t.from.Epoch && seq == t.to.Seq
			if t.found || !taken && epoch == t.from.Epoch && seq == t.from.Seq {
				t.refusal, taken = nil, true
			}
		}
		return err
	}
	order := func(a, b *step) int { return compareKeys(a.from.Key, b.from.Key) }
	for _, t := range slices.SortedFunc(slices.Values(steps), order) {
		t.refusal, byKey[t.from.Key] = ErrFenced, append(byKey[t.from.Key], t)
		q.ask(visit, `SELECT namespace, id, epoch, seq FROM tarry_run /*,*/
			WHERE namespace = $1 AND id = $2 AND epoch = $3 AND created = $4 /*pg FOR UPDATE OF tarry_run*/`,
			t.from.Namespace, t.from.ID, t.from.Epoch, instant(t.from.Created))
	}
}

// stepParts each add rows to one statement.
var stepParts = []func(*step, *session){
	(*step).carryOn, (*step).move,
	func(t *step, q *session) { t.drop(q, "tarry_segment", t.replace && t.from.segments > 0) },
	func(t *step, q *session) { t.drop(q, "tarry_journal", t.Afresh) },
	func(t *step, q *session) { t.drop(q, "tarry_task", t.Afresh || t.State.Ended()) },
	(*step).addSegment, (*step).record, (*step).endTasks, (*step).putTasks,
	(*step).consume, (*step).hold, (*step).send, (*step).startChildren, (*step).reportTaken,
	func(t *step, q *session) { t.drop(q, "tarry_inbox", t.State.Ended()) },
	(*step).announce,
}

// The fence names the time of creation too, since a run that has been pruned leaves its ID to another.
const (
	advanceRun = `UPDATE tarry_run SET seq = seq + 1, steps = $6, updated = $7, takeovers = $8, segments = $9,
		snapshot = CASE WHEN $10 THEN $11 ELSE snapshot END, status = coalesce($12, status),
		start = CASE WHEN $13 THEN NULL ELSE start END, tasks = $14, recent = $15, recents = $16`
	fence = ` /*FROM*/ WHERE namespace = $1 AND id = $2 AND epoch = $3 AND seq = $4 AND created = $5`
)

func (t *step) advance(q *session, query string, more ...any) {
	to := &t.to
	q.add(statement{query: query, exact: true}, append([]any{
		to.Namespace, to.ID, t.from.Epoch, t.from.Seq, to.Created.UnixMicro(), to.Steps, to.Updated.UnixMicro(), to.Takeovers,
		to.segments, t.replace, t.inline, t.Status, t.started, packTasks(to.packed), to.recent.bytes, to.recent.count,
	}, more...)...)
}

func (t *step) carryOn(q *session) {
	if t.carriesOn() {
		t.advance(q, advanceRun+fence)
	}
}

func (t *step) move(q *session) {
	if to := &t.to; !t.carriesOn() {
		t.advance(q, advanceRun+`, state = $17, ready = $18, lease = nullif($19, ''), nonce = $20, outcome = $21`+fence,
			string(to.State), instant(to.Ready), to.Lease, to.Nonce, t.Outcome)
	}
}

func (t *step) drop(q *session, table string, unused bool) {
	if unused {
		dropRows(q, table, t.to.Key)
	}
}

func dropRows(q *session, table string, key Key) {
	q.exec(`DELETE FROM `+table+` /*USING*/ WHERE namespace = $1 AND run = $2`, key.Namespace, key.ID)
}

func (t *step) addSegment(q *session) {
	if t.segment != nil {
		q.exec(`INSERT INTO tarry_segment (namespace, run, seq, bytes) SELECT $1, $2, $3, $4 /*FROM*/`,
			t.to.Namespace, t.to.ID, t.to.Seq, t.segment)
	}
}

// consume names each letter. Never a range: IDs are not committed in order.
func (t *step) consume(q *session) {
	for _, id := range t.Consumed {
		if id != startID {
			q.exec(`DELETE FROM tarry_inbox /*USING*/ WHERE id = $1`, id)
		}
	}
}

func (t *step) hold(q *session) {
	for _, id := range t.Held {
		q.exec(`UPDATE tarry_inbox SET held = TRUE /*FROM*/ WHERE id = $1`, id)
	}
}

func (t *step) send(q *session) {
	for _, e := range t.Posted {
		post(q, t.to.Key, true, e)
	}
	for _, p := range t.Sent {
		post(q, Key{t.to.Namespace, p.To}, false, p.Event)
	}
}

func (t *step) startChildren(q *session) {
	r := &t.to
	for _, child := range t.Children {
		child.Namespace, child.Program, child.Code, child.File = r.Namespace, r.Program, r.Code, r.File
		child.Parent, child.Root = r.ID, cmp.Or(r.Root, r.ID)
		child.insert(q, statement{query: insertRun + ` WHERE TRUE ON CONFLICT DO NOTHING`}, packEvents(child.Start))
		q.notice.add(r.Namespace, Ready)
	}
}

func (t *step) reportTaken(q *session) {
	r := &t.to
	for _, child := range t.Children {
		q.exec(`INSERT INTO tarry_inbox (namespace, run, held, event, root) SELECT $1, $2, FALSE, $3, $6 /*FROM*/
			WHERE (SELECT nonce FROM tarry_run WHERE namespace = $1 AND id = $4) <> $5`, r.Namespace, r.ID,
			packEvents(Event{At: r.Updated, Kind: KindTaken, Task: child.ParentTask, Name: child.ID}), child.ID, child.Nonce, r.Root)
	}
}

func (t *step) announce(q *session) {
	if to := &t.to; !to.State.Active() {
		q.notice.stopped(&Record{Run: *to, Outcome: t.Outcome})
	} else if to.Lease == "" && !to.Ready.IsZero() && time.Until(to.Ready) < soon {
		q.notice.add(to.Namespace, Ready)
	}
}
