package store

import (
	"context"
	"strconv"
	"time"
)

// A Candidate is a run that has work, or will have.
type Candidate struct {
	ID, Root string
	Service
	State   State // empty if there is no such run
	Seq     int64
	Ready   time.Time // zero if only a letter can give it work
	Letter  int64     // a letter of its that is not held, if one is known
	routine bool      // that letter is no cancel
	Lease   string
}

// HasWork reports whether it has now.
func (c Candidate) HasWork() bool {
	return c.Letter != 0 || !c.Ready.IsZero() && !c.Ready.After(time.Now())
}

const candidateColumns = `coalesce(r.root, ''), program, coalesce(entry, ''), coalesce(grants, ''), coalesce(state, ''),
	coalesce(seq, 0), ready, coalesce(lease, '')`

func scanCandidate(row scanner) (c Candidate, err error) {
	var program []byte
	err = row.Scan(&c.ID, &c.Letter, &c.routine, &c.Root, &program, &c.Entry, &c.Grants, (*string)(&c.State), &c.Seq,
		(*instant)(&c.Ready), &c.Lease)
	c.Program = string(program)
	return c, err
}

// upTo spells a limit out, since SQLite plans a statement again whenever one is bound.
func upTo(limit int) string { return ` LIMIT ` + strconv.Itoa(limit) }

// A Reader returns some of the candidates in an index, starting after the given one.
type Reader func(ctx context.Context, after Candidate, limit int) ([]Candidate, error)

const timedRuns = `SELECT id, 0, FALSE, ` + candidateColumns + ` FROM tarry_run r WHERE namespace = $1 AND ready IS NOT NULL`

// Timed is a Reader of the runs that no worker holds, in the order in which they have work.
func (w *Worker) Timed(ctx context.Context, after Candidate, limit int) ([]Candidate, error) {
	return query(ctx, w.store, scanCandidate, timedRuns+` AND lease IS NULL AND (ready, id) > ($2, $3)
		ORDER BY ready, id`+upTo(limit), w.namespace, after.Ready.UnixMicro(), after.ID)
}

// TimedUnder is Timed for the descendants of one run alone, or if root is empty, for the runs that are no children.
func (w *Worker) TimedUnder(root string) Reader {
	return func(ctx context.Context, after Candidate, limit int) ([]Candidate, error) {
		return query(ctx, w.store, scanCandidate, timedRuns+` AND coalesce(lease, '') = '' AND root = $4
			AND (ready, id) > ($2, $3) ORDER BY ready, id`+upTo(limit), w.namespace, after.Ready.UnixMicro(), after.ID, root)
	}
}

// TimedByTree is a Reader of the children that are due and that no worker holds, a tree at a time. It starts with the
// tree after the given candidate's.
func (w *Worker) TimedByTree(ctx context.Context, after Candidate, limit int) ([]Candidate, error) {
	return query(ctx, w.store, scanCandidate, timedRuns+` AND coalesce(lease, '') = '' AND root > $2 AND ready <= $3
		ORDER BY root, ready, id`+upTo(limit), w.namespace, after.Root, instant(time.Now()))
}

// Lettered is a Reader of the run of each letter that is not held, cancels first and then in the order of the letters.
// Unlike those of Timed, such a run may be in any state and in anyone's hands.
func (w *Worker) Lettered(ctx context.Context, after Candidate, limit int) ([]Candidate, error) {
	return query(ctx, w.store, scanCandidate, lettersAfter(`NOT held`, limit), w.namespace, after.routine, after.Letter)
}

// LetteredUnder is to Lettered as TimedUnder is to Timed.
func (w *Worker) LetteredUnder(root string) Reader {
	return func(ctx context.Context, after Candidate, limit int) ([]Candidate, error) {
		return query(ctx, w.store, scanCandidate, lettersAfter(`CAST(held AS INTEGER) = 0 AND root = $4`, limit),
			w.namespace, after.routine, after.Letter, root)
	}
}

// LetteredByTree is to Lettered as TimedByTree is to Timed.
func (w *Worker) LetteredByTree(ctx context.Context, after Candidate, limit int) ([]Candidate, error) {
	letters := someLetters(`CAST(held AS INTEGER) = 0 AND root > $2 ORDER BY root, routine, id`, limit)
	return query(ctx, w.store, scanCandidate, runsOf(letters)+` ORDER BY i.root, routine, i.id`, w.namespace, after.Root)
}

func lettersAfter(among string, limit int) string {
	return runsOf(someLetters(among+` AND routine = $2 AND id > $3 ORDER BY id`, limit)+` UNION ALL `+
		someLetters(among+` AND routine IN (TRUE) AND NOT $2 ORDER BY id`, limit)) + ` ORDER BY routine, i.id` + upTo(limit)
}

func someLetters(which string, limit int) string {
	return `SELECT * FROM (SELECT id, routine, run, root FROM tarry_inbox WHERE namespace = $1 AND ` + which + upTo(limit) +
		`) AS some_letters`
}

func runsOf(letters string) string {
	return `SELECT i.run, i.id, routine, ` + candidateColumns + ` FROM (` + letters + `) AS i
		LEFT JOIN tarry_run r ON r.namespace = $1 AND r.id = i.run`
}

const newLetter = `(SELECT id FROM tarry_inbox i
	WHERE i.namespace = r.namespace AND i.run = r.id AND held IN (FALSE) LIMIT 1)`

const inTree = `root = $2 AND root <> '' AND state IN ('running', 'waiting', 'stuck')`

// TreeSize counts the descendants, that have not ended, of a run that is no child.
func (s *Store) TreeSize(ctx context.Context, root Key) (size int, err error) {
	err = s.read(ctx, func(q *session) (err error) {
		size, err = one(q, scanOne[int], `SELECT count(*) FROM tarry_run WHERE namespace = $1 AND `+inTree, root.Namespace, root.ID)
		return err
	})
	return size, err
}

const runsWithLetters = `SELECT id, coalesce(` + newLetter + `, 0), FALSE, ` + candidateColumns + `
	FROM tarry_run r WHERE namespace = $1`

// Tree returns a run that is no child, in whatever state, and its descendants that have not ended.
func (w *Worker) Tree(ctx context.Context, root string) ([]Candidate, error) {
	return query(ctx, w.store, scanCandidate, runsWithLetters+` AND id = $2 UNION ALL `+runsWithLetters+` AND `+inTree,
		w.namespace, root)
}

// Named returns the runs that have either of two IDs.
func (w *Worker) Named(ctx context.Context, one, other string) ([]Candidate, error) {
	return query(ctx, w.store, scanCandidate, runsWithLetters+` AND id IN ($2, $3)`, w.namespace, one, other)
}

// Mailed returns the IDs of the worker's runs that have letters which are not held.
func (w *Worker) Mailed(ctx context.Context) ([]string, error) {
	return query(ctx, w.store, scanOne[string],
		`SELECT id FROM tarry_run r WHERE lease = $1 AND `+newLetter+` IS NOT NULL`, w.id)
}

// Shelve takes the letters of candidates that are not active out of Lettered's way. Those of a stuck run are held, and
// any others are dropped.
func (w *Worker) Shelve(candidates []Candidate) error {
	const state = `coalesce((SELECT state FROM tarry_run r WHERE r.namespace = tarry_inbox.namespace AND r.id = run), '')`
	return w.store.write(func(q *session) error {
		for _, c := range candidates {
			q.exec(`UPDATE tarry_inbox SET held = TRUE /*FROM*/ WHERE id = $1 AND `+state+` = 'stuck'`, c.Letter)
		}
		for _, c := range candidates {
			q.exec(`DELETE FROM tarry_inbox /*USING*/ WHERE id = $1 AND `+state+` NOT IN ('running', 'waiting', 'stuck')`,
				c.Letter)
		}
		return nil
	})
}

// Active returns those of the IDs whose runs are active.
func (w *Worker) Active(ctx context.Context, ids []string) (active map[string]bool, err error) {
	active = make(map[string]bool, len(ids))
	visit := func(row scanner) error {
		id, err := scanOne[string](row)
		active[id] = true
		return err
	}
	err = w.store.view(ctx, func(q *session) error {
		for _, id := range ids {
			q.ask(visit, `SELECT id FROM tarry_run /*,*/ WHERE namespace = $1 AND id = $2 AND `+isActive, w.namespace, id)
		}
		return nil
	})
	return active, err
}
