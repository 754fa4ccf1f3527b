package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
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

// A route is an index by which the chosen runs can be reached. A query names all the conditions of its filter, but
// spells them so that only the index of its route can serve.
type route uint8

const (
	byState route = iota // it merges the newest in each state
	byEntry
	byFile
	byParent
	byID // the only one that must sort what it finds
)

// routes returns those that pass over some runs which the filter leaves out, the likeliest to pass over most first.
func (f Filter) routes() (routes []route) {
	for r, narrows := range [...]bool{len(f.States) > 0, f.Entry != "", f.File != "", f.Parent != "", f.Prefix != ""} {
		if narrows {
			routes = slices.Insert(routes, 0, route(r))
		}
	}
	return routes
}

// baseName is SQL for the last element of a file's name, as tarry_run_file has it.
const baseName = `substr(file, length(rtrim(file, replace(replace(file, '/', ''), '\', ''))) + 1)`

// along returns the condition for the runs that a route leads to.
func (f Filter) along(r route, namespace string) *condition {
	c := &condition{args: []any{namespace}}
	c.and(r == byState, `created > 0`)
	c.and(r == byEntry, `entry <> '' AND entry = %s`, f.Entry)
	c.and(r == byFile, `file <> '' AND `+baseName+` = %s`, f.File[strings.LastIndexAny(f.File, `/\`)+1:])
	c.and(r == byParent, `parent <> '' AND parent = %s`, f.Parent)
	c.and(r == byID, `id BETWEEN %s AND %s`, f.Prefix, lastWith(f.Prefix))
	return c
}

func (f Filter) quotedStates() (states []string) {
	for _, state := range States() {
		if len(f.States) == 0 || slices.Contains(f.States, state) {
			states = append(states, "'"+string(state)+"'")
		}
	}
	return states
}

// query selects the chosen runs, newest first.
func (f Filter) query(r route, namespace string) (string, []any) {
	c := f.along(r, namespace)
	c.and(f.Entry != "", `entry || '' = %s`, f.Entry)
	c.and(f.Parent != "", `parent || '' = %s`, f.Parent)
	c.and(f.File != "", `(file || '' = %[1]s OR substr(file, length(file) - length(%[1]s)) IN ('/' || %[1]s, '\' || %[1]s))`, f.File)
	c.and(f.Prefix != "", `id || '' BETWEEN %s AND %s`, f.Prefix, lastWith(f.Prefix))
	c.and(!f.Since.IsZero(), `created >= %s`, instant(f.Since))
	c.and(!f.Idle.IsZero(), `updated <= %s`, instant(f.Idle))
	below := f.ceiling()
	c.and(!below.Created.IsZero(), `(created, id) < (%s, %s)`, instant(below.Created), below.ID)
	chosen, states := `SELECT `+runColumns+` FROM tarry_run WHERE namespace = $1`+c.text.String(), f.quotedStates()
	newest := ` ORDER BY created DESC, id DESC LIMIT ` + c.mark(orAll(f.Limit))
	if r != byState {
		return chosen + ` AND state || '' IN (` + strings.Join(states, ", ") + `)` + newest, c.args
	}
	for i, state := range states {
		states[i] = `SELECT * FROM (` + chosen + ` AND state = ` + state + newest + `) AS part`
	}
	return `SELECT * FROM (` + strings.Join(states, ` UNION ALL `) + `) AS parts` + newest, c.args
}

// ceiling returns a place in the order of creation that all the chosen runs come before, or zero. There is one, since
// SQLite would start from any of several. A run that has been idle since some time was created by then.
func (f Filter) ceiling() (lowest Run) {
	lower := func(created time.Time, id string) {
		if lowest.Created.IsZero() || cmp.Or(cmp.Compare(created.UnixMicro(), lowest.Created.UnixMicro()), cmp.Compare(id, lowest.ID)) < 0 {
			lowest.Created, lowest.ID = created, id
		}
	}
	if f.After != nil {
		lower(f.After.Created, f.After.ID)
	}
	if !f.Before.IsZero() {
		lower(f.Before, "")
	}
	if !f.Idle.IsZero() {
		lower(f.Idle.Add(time.Microsecond), "")
	}
	return lowest
}

// lastWith returns text that no ID with this prefix comes after.
func lastWith(prefix string) string { return prefix + strings.Repeat(string(unicode.MaxRune), 64) }

func orAll(limit int) int64 {
	if limit == 0 {
		return math.MaxInt64
	}
	return int64(limit)
}

// fewRuns is how many are quickly gone through.
const fewRuns = 1000

// List returns the runs of a namespace that a filter chooses, newest first. It reads little more than it returns,
// unless the filter has several conditions that each choose many runs, and few of them the same.
func (s *Store) List(ctx context.Context, namespace string, f Filter) (runs []Run, err error) {
	if f.File = cleanText(f.File); slices.ContainsFunc([]string{f.Entry, f.Parent, f.Prefix}, isUnclean) {
		return nil, nil
	}
	err = s.view(ctx, func(q *session) error { // in which PostgreSQL keeps to its indexes
		r, err := f.route(q, namespace)
		if err == nil {
			text, args := f.query(r, namespace)
			runs, err = collect(q, scanRun, text, args...)
		}
		return err
	})
	return runs, err
}

// route prefers one that leads to few runs.
func (f Filter) route(q *session, namespace string) (route, error) {
	routes := f.routes()
	if len(routes) == 1 && routes[0] != byID {
		return routes[0], nil
	}
	for _, r := range routes {
		c := f.along(r, namespace)
		c.and(r == byState, `state IN (`+strings.Join(f.quotedStates(), ", ")+`)`)
		beyond, err := collect(q, scanOne[int],
			`SELECT 1 FROM tarry_run WHERE namespace = $1`+c.text.String()+` LIMIT 1 OFFSET `+strconv.Itoa(fewRuns), c.args...)
		if err != nil || len(beyond) == 0 {
			return r, err
		}
	}
	if i := slices.IndexFunc(routes, func(r route) bool { return r != byID }); i >= 0 && !f.leavesOutHistory() {
		return routes[i], nil
	}
	return byState, nil
}

// leavesOutHistory reports whether it passes over the runs that are done, which come to outnumber any others.
func (f Filter) leavesOutHistory() bool {
	return f.Parent == "" && len(f.States) > 0 && !slices.Contains(f.States, Done)
}

func isUnclean(text string) bool { return cleanText(text) != text }

// Count returns how many runs of a namespace are in each state. It goes through an index of those that have not ended.
// Triggers keep count of the others.
func (s *Store) Count(ctx context.Context, namespace string) (map[State]int64, error) {
	counts := map[State]int64{}
	err := s.view(ctx, func(q *session) (err error) {
		for _, state := range States() {
			count := `SELECT count(*) FROM tarry_run WHERE namespace = $1 AND state = $2 AND created > 0`
			if state.Ended() {
				count = `SELECT CAST(coalesce(sum(runs), 0) AS BIGINT) FROM tarry_ended WHERE namespace = $1 AND state = $2`
			}
			if counts[state], err = one(q, scanOne[int64], count, namespace, string(state)); err != nil {
				return err
			}
		}
		return nil
	})
	return counts, err
}
