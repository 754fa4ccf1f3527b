package store

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A Filter chooses among the runs of a namespace. A field that is zero chooses all.
type Filter struct {
	States        []State
	Entry, Parent string
	File          string    // the whole name, or its last elements
	Prefix        string    // of the ID
	Since, Before time.Time // when it was created
	Idle          time.Time // it has not changed since

	After *Run // the last of the page before; only Created and ID are read
	Limit int
}

// A condition is a WHERE clause with its arguments.
type condition struct {
	text strings.Builder
	args []any
}

// and adds a test, in which %[1]s and so on stand for the arguments.
func (c *condition) and(wanted bool, test string, args ...any) {
	if !wanted {
		return
	}
	marks := make([]any, len(args))
	for i, arg := range args {
		marks[i] = c.mark(arg)
	}
	fmt.Fprintf(&c.text, " AND "+test, marks...)
}

func (c *condition) mark(arg any) string {
	c.args = append(c.args, arg)
	return fmt.Sprint("$", len(c.args))
}

// query selects the chosen runs, newest first.
func (f Filter) query(namespace string) (string, []any) {
	c := condition{args: []any{namespace}}
	states := make([]any, len(f.States))
	for i, state := range f.States {
		states[i] = string(state)
	}
	c.and(len(states) > 0, `state IN (`+strings.TrimSuffix(strings.Repeat("%s,", len(states)), ",")+`)`, states...)
	c.and(f.Entry != "", `entry = %s`, f.Entry)
	c.and(f.Parent != "", `parent = %s`, f.Parent)
	c.and(f.File != "", `(file = %[1]s OR substr(file, length(file) - length(%[1]s)) IN ('/' || %[1]s, '\' || %[1]s))`,
		cleanText(f.File))
	c.and(f.Prefix != "", `substr(id, 1, length(%[1]s)) = %[1]s`, f.Prefix)
	c.and(!f.Since.IsZero(), `created >= %s`, instant(f.Since))
	c.and(!f.Before.IsZero(), `created < %s`, instant(f.Before))
	c.and(!f.Idle.IsZero(), `updated <= %s`, instant(f.Idle))
	if f.After != nil {
		c.and(true, `(created, id) < (%s, %s)`, instant(f.After.Created), f.After.ID)
	}
	limit := c.mark(orAll(f.Limit))
	return `SELECT ` + runColumns + ` FROM tarry_run WHERE namespace = $1 AND created > 0` + c.text.String() +
		` ORDER BY created DESC, id DESC LIMIT ` + limit, c.args
}

func orAll(limit int) int64 {
	if limit == 0 {
		return math.MaxInt64
	}
	return int64(limit)
}

// List returns the runs of a namespace that a filter chooses, newest first.
func (s *Store) List(ctx context.Context, namespace string, f Filter) ([]Run, error) {
	text, args := f.query(namespace)
	return query(ctx, s, scanRun, text, args...)
}

// Count returns how many runs of a namespace are in each state. It reads them all.
func (s *Store) Count(ctx context.Context, namespace string) (map[State]int64, error) {
	counts := map[State]int64{}
	_, err := query(ctx, s, func(row scanner) (n int64, err error) {
		var state string
		err = row.Scan(&state, &n)
		counts[State(state)] = n
		return n, err
	}, `SELECT state, count(*) FROM tarry_run WHERE namespace = $1 GROUP BY state`, namespace)
	return counts, err
}

// prunePage is how many runs go in one transaction, so that pruning never holds up the others for long.
const prunePage = 200

// Prune deletes the runs that a filter chooses and that have ended, with all that is stored of them, and then the
// programs that nothing refers to. It returns how many runs went, even with an error. The filter's Limit is not read.
func (s *Store) Prune(ctx context.Context, namespace string, f Filter) (pruned int, err error) {
	if len(f.States) == 0 {
		f.States = []State{Done, Failed, Cancelled}
	}
	for f.Limit = prunePage; ; {
		page, err := s.List(ctx, namespace, f)
		if err != nil {
			return pruned, err
		}
		if len(page) == 0 {
			return pruned, s.write(func(q *session) error { return prunePrograms(q, namespace) })
		}
		var gone int
		if err := s.write(func(q *session) (err error) { gone, err = pruneRuns(q, page); return err }); err != nil {
			return pruned, err
		}
		pruned, f.After = pruned+gone, &page[len(page)-1]
	}
}

func pruneRuns(q *session, runs []Run) (int, error) {
	var gone []Key
	visit := func(row scanner) error {
		id, err := scanOne[string](row)
		gone = append(gone, Key{runs[0].Namespace, id})
		return err
	}
	for _, r := range runs {
		q.ask(visit, `DELETE FROM tarry_run /*USING*/ WHERE namespace = $1 AND id = $2 AND nonce = $3 AND `+hasEnded+`
			RETURNING id`, r.Namespace, r.ID, r.Nonce)
	}
	if err := q.flush(); err != nil {
		return 0, err
	}
	for _, table := range []string{"tarry_journal", "tarry_inbox", "tarry_once", "tarry_wait"} {
		for _, key := range gone {
			dropRows(q, table, key)
		}
	}
	return len(gone), nil
}

// prunePrograms locks the programs before it looks for their runs, and so sees any run that was being started.
func prunePrograms(q *session, namespace string) error {
	digests, err := collect(q, scanOne[[]byte],
		`SELECT digest FROM tarry_program WHERE namespace = $1 AND digest NOT IN (`+usedPrograms+`)
		/*pg FOR UPDATE SKIP LOCKED*/`, namespace)
	if err != nil || len(digests) == 0 {
		return err
	}
	used, err := collect(q, scanOne[[]byte], usedPrograms, namespace)
	for _, digest := range digests {
		if !slices.ContainsFunc(used, func(other []byte) bool { return bytes.Equal(digest, other) }) {
			q.exec(`DELETE FROM tarry_program /*USING*/ WHERE namespace = $1 AND digest = $2`, namespace, digest)
		}
	}
	return err
}

const usedPrograms = `SELECT program FROM tarry_run WHERE namespace = $1
	UNION SELECT program FROM tarry_family WHERE namespace = $1`
