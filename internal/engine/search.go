package engine

// While there are places for all, runs are claimed as they come. Once there are not, the places are shared between
// trees, a tree being a run that is no child, with its descendants. The next place goes to the tree that holds fewest, so
// however many runs one tree has ready, another's wait only for a place to come free.

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/store"
)

const (
	// The first page of candidates is short, since most often the first is not yet due.
	firstPage, longPage, longestPage = 8, 64, 512

	// treePages is how many pages of children one search reads. The next goes on with the trees after those.
	treePages = 8

	// slowSearch is how long that may take before it is done only now and then, as it is past many children that sleep.
	slowSearch = 20 * time.Millisecond
)

// pageFor returns one of a few sizes, since each makes a statement of its own.
func pageFor(wanted int) int { return min(max(1<<bits.Len(uint(wanted-1)), firstPage), longestPage) }

// finds are the runs that have work now, and that a scheduler could claim.
type finds struct {
	scheduler *Scheduler
	wanted    int // from each place where it looks

	runs []store.Candidate
	more bool      // there may be others
	next time.Time // when the first that is not yet due will be
}

// An index has runs in the order in which they came to have work of one kind.
type index struct {
	all, roots cursor
	lastTree   store.Candidate
	treePace   pace
}

// search takes the first runs of the index. If some are children and more may follow, one tree may be hiding the rest.
// So it also takes the first of those that are no children, and the first of each of several trees.
func (x *index) search(f *finds, all, roots, byTree store.Reader) error {
	from := len(f.runs)
	more, err := x.all.scan(f, all)
	if err != nil || !more || !slices.ContainsFunc(f.runs[from:], func(c store.Candidate) bool { return c.Root != "" }) {
		return err
	}
	if _, err := x.roots.scan(f, roots); err != nil || !x.treePace.due() {
		return err
	}
	began := time.Now()
	if err = x.scanTrees(f, byTree); time.Since(began) > slowSearch {
		x.treePace.rest(began.Add(slowSearch))
	}
	return err
}

func (x *index) scanTrees(f *finds, read store.Reader) error {
	size := pageFor(f.wanted)
	for range treePages {
		page, err := read(f.scheduler.draining, x.lastTree, size)
		if err != nil {
			return err
		} else if len(page) < size {
			x.lastTree = store.Candidate{}
			_, err = f.take(page)
			return err
		}
		// A tree that the page only begins is left for the next.
		if cut := slices.IndexFunc(page, func(c store.Candidate) bool { return c.Root == page[size-1].Root }); cut > 0 {
			page = page[:cut]
		}
		x.lastTree = page[len(page)-1]
		if _, err := f.take(page); err != nil {
			return err
		}
	}
	return nil
}

// A cursor remembers how far an index begins with runs that the worker cannot claim, if those are many: it cannot serve
// them, or they are held and have yet to read their letters. They are read only now and then, in case that has changed.
type cursor struct {
	floor store.Candidate
	pace
}

// scan reads until it has found as many runs as are wanted, and then reports that there may be more, or else until it
// comes to one that is not yet due.
func (c *cursor) scan(f *finds, read store.Reader) (more bool, err error) {
	began, afresh, enough := time.Now(), c.due(), len(f.runs)+f.wanted
	if afresh {
		c.floor = store.Candidate{}
	}
	for after, size, atFloor := c.floor, firstPage, true; ; size = pageFor(max(2*size, enough-len(f.runs))) {
		page, err := read(f.scheduler.draining, after, size)
		if err != nil {
			return false, err
		}
		if i := slices.IndexFunc(page, func(c store.Candidate) bool { return !c.HasWork() }); i >= 0 {
			f.next, page = earlier(f.next, page[i].Ready), page[:i]
		}
		passed, err := f.take(page)
		if atFloor && passed > 0 && (passed >= longPage || c.floor.ID != "") {
			if c.floor = page[passed-1]; afresh {
				c.rest(began)
			}
		}
		if err != nil || len(page) < size {
			return false, err
		} else if len(f.runs) >= enough {
			f.more = true
			return true, nil
		}
		after, atFloor = page[size-1], atFloor && passed == size
	}
}

// take adds the runs of a page that could be claimed, and returns how many the page begins with that could not.
func (f *finds) take(page []store.Candidate) (passed int, err error) {
	s := f.scheduler
	var inactive []store.Candidate
	for i, c := range page {
		switch {
		case !c.State.Active():
			inactive = append(inactive, c)
		case c.Lease == "" && s.refusal(c) == nil:
			f.runs = append(f.runs, c)
		case passed == i:
			passed++
		}
	}
	if len(inactive) > 0 {
		err = s.worker.Shelve(inactive)
	}
	return passed, cmp.Or(err, s.keepLeases())
}

// claim begins as many turns as there are places for.
func (f *finds) claim() (begun int, err error) {
	if len(f.runs) == 0 {
		return 0, nil
	}
	begun, left, err := f.scheduler.claim(inFairOrder(f.runs, f.scheduler.placesOfTrees()))
	f.more = f.more || len(left) > 0
	return begun, err
}

// placesOfTrees counts the children that have turns, by their roots.
func (s *Scheduler) placesOfTrees() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	places := map[string]int{}
	for _, t := range s.turns {
		if t.root != "" {
			places[t.root]++
		}
	}
	return places
}

// inFairOrder sorts runs by how many places their trees would hold by then, and drops repeats. Lots are drawn between
// equals, and between a tree's letters and its other work, so that nothing starves even where there is one place.
func inFairOrder(runs []store.Candidate, places map[string]int) []store.Candidate {
	type line struct {
		root     string
		lettered bool
	}
	type standing struct{ ahead, lot int }
	last, standings := map[line]standing{}, make(map[string]standing, len(runs))
	runs = slices.DeleteFunc(runs, func(c store.Candidate) bool {
		if _, repeated := standings[c.ID]; repeated {
			return true
		}
		l := line{c.Root, c.Letter != 0}
		own, follows := last[l]
		if !follows {
			own = standing{places[c.Root], rand.Int()}
		} else if c.Root != "" { // or else it is a tree of its own
			own.ahead++
		}
		last[l], standings[c.ID] = own, own
		return false
	})
	slices.SortStableFunc(runs, func(a, b store.Candidate) int {
		x, y := standings[a.ID], standings[b.ID]
		return cmp.Or(cmp.Compare(x.ahead, y.ahead), cmp.Compare(x.lot, y.lot))
	})
	return runs
}
