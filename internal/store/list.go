package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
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

// query selects the chosen runs, newest first. If there are few to choose among, it sorts them. Otherwise it merges the
// newest in each state, which is the order of the index.
func (f Filter) query(namespace string, few bool) (string, []any) {
	c := condition{args: []any{namespace}}
	c.and(f.Entry != "", `entry = %s`, f.Entry)
	c.and(f.Parent != "", `parent <> '' AND parent = %s`, f.Parent)
	c.and(f.File != "", `(file = %[1]s OR substr(file, length(file) - length(%[1]s)) IN ('/' || %[1]s, '\' || %[1]s))`, f.File)
	c.and(f.Prefix != "", `id BETWEEN %s AND %s`, f.Prefix, lastWith(f.Prefix))
	c.and(!f.Since.IsZero(), `created >= %s`, instant(f.Since))
	c.and(!f.Before.IsZero(), `created < %s`, instant(f.Before))
	c.and(!f.Idle.IsZero(), `updated <= %s`, instant(f.Idle))
	if f.After != nil {
		c.and(true, `(created, id) < (%s, %s)`, instant(f.After.Created), f.After.ID)
	}
	var states []string
	for _, state := range States() {
		if len(f.States) == 0 || slices.Contains(f.States, state) {
			states = append(states, "'"+string(state)+"'")
		}
	}
	chosen := `SELECT ` + runColumns + ` FROM tarry_run WHERE namespace = $1` + c.text.String()
	newest := ` ORDER BY created DESC, id DESC LIMIT ` + c.mark(orAll(f.Limit))
	if few {
		return chosen + ` AND state || '' IN (` + strings.Join(states, ", ") + `)` + newest, c.args // not by that index
	}
	for i, state := range states {
		states[i] = `SELECT * FROM (` + chosen + ` AND created > 0 AND state = ` + state + newest + `) AS part`
	}
	return `SELECT * FROM (` + strings.Join(states, ` UNION ALL `) + `) AS parts` + newest, c.args
}

// lastWith returns text that no ID with this prefix comes after.
func lastWith(prefix string) string { return prefix + strings.Repeat(string(unicode.MaxRune), 64) }

func orAll(limit int) int64 {
	if limit == 0 {
		return math.MaxInt64
	}
	return int64(limit)
}

// fewRuns is how many are quickly sorted.
const fewRuns = 1000

// List returns the runs of a namespace that a filter chooses, newest first. It reads little more than it returns,
// unless it has to pass over runs for their File, their Entry or how Idle they are.
func (s *Store) List(ctx context.Context, namespace string, f Filter) ([]Run, error) {
	if f.File = cleanText(f.File); slices.ContainsFunc([]string{f.Entry, f.Parent, f.Prefix}, isUnclean) {
		return nil, nil
	}
	few := f.Parent != ""
	if f.Prefix != "" && !few {
		beyond, err := query(ctx, s, scanOne[string], `SELECT id FROM tarry_run WHERE namespace = $1 AND id BETWEEN $2 AND $3
			LIMIT 1 OFFSET $4`, namespace, f.Prefix, lastWith(f.Prefix), int64(fewRuns))
		if err != nil {
			return nil, err
		}
		few = len(beyond) == 0
	}
	text, args := f.query(namespace, few)
	return query(ctx, s, scanRun, text, args...)
}

func isUnclean(text string) bool { return cleanText(text) != text }

// Count returns how many runs of a namespace are in each state. It goes through an index of them all.
func (s *Store) Count(ctx context.Context, namespace string) (map[State]int64, error) {
	counts := map[State]int64{}
	err := s.view(ctx, func(q *session) (err error) {
		for _, state := range States() {
			if counts[state], err = one(q, scanOne[int64],
				`SELECT count(*) FROM tarry_run WHERE namespace = $1 AND state = $2 AND created > 0`, namespace, string(state),
			); err != nil {
				return err
			}
		}
		return nil
	})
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
			return pruned, s.prunePrograms(ctx, namespace)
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

// prunePrograms looks first with no lock, since that reads every run. Then it locks the programs before it looks again,
// and so sees any run that was being started.
func (s *Store) prunePrograms(ctx context.Context, namespace string) error {
	unused, err := query(ctx, s, scanOne[[]byte],
		`SELECT digest FROM tarry_program WHERE namespace = $1 EXCEPT SELECT * FROM (`+usedPrograms+`) AS used`, namespace)
	if err != nil || len(unused) == 0 {
		return err
	}
	return s.write(func(q *session) error {
		doomed := map[string]bool{}
		note := func(free bool) func(scanner) error {
			return func(row scanner) error {
				digest, err := scanOne[[]byte](row)
				doomed[string(digest)] = free
				return err
			}
		}
		for _, digest := range unused {
			q.ask(note(true), `SELECT digest FROM tarry_program /*,*/ WHERE namespace = $1 AND digest = $2
				/*pg FOR UPDATE OF tarry_program SKIP LOCKED*/`, namespace, digest)
		}
		q.ask(note(false), usedPrograms, namespace)
		err := q.flush()
		for _, digest := range unused {
			if doomed[string(digest)] {
				q.exec(`DELETE FROM tarry_program /*USING*/ WHERE namespace = $1 AND digest = $2`, namespace, digest)
			}
		}
		return err
	})
}

const usedPrograms = `SELECT program FROM tarry_run WHERE namespace = $1
	UNION SELECT program FROM tarry_family WHERE namespace = $1`
