package store

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/store/storetest"
)

func TestOnlyADeadWorkerLosesItsRunsAndItsWritesAreFenced(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, first, second := t.Context(), worker(t, s), worker(t, s)
		old := claimNew(first, "busy")
		c := running()
		c.Tasks = []Task{{ID: "0-1", Running: true}}
		check(t, s.Commit(old, c))
		check(t, s.Commit(claimNew(first, "asleep"), &Checkpoint{State: Waiting, Ready: time.Now().Add(time.Hour)}))

		if must(second.Sweep(ctx)) != 0 || claim(second, "busy") != nil || !must(s.Alive(first.id)) {
			t.Fatal("a live worker lost its run")
		}
		die(t, first)
		want(t, "alive", must(s.Alive(first.id)), false)
		want(t, "swept", must(second.Sweep(ctx)), 1)
		wantError(t, "a commit before anyone else has claimed", s.Commit(old, running(event("late"))), ErrFenced)
		wantError(t, "a heartbeat at the old epoch", s.Heartbeat(old.Key, old.Epoch, "0-1", nil), ErrFenced)
		wantError(t, "a rerun at the old epoch", s.CommitLocked(old, nil, nil), ErrFenced)
		leases, _, err := first.Renew(ctx)
		if err != nil || len(leases) != 0 {
			t.Errorf("the old worker holds %v, %v", leases, err)
		}

		taken := claim(second, "busy")
		want(t, "takeovers of the run that was working", taken.Takeovers, 1)
		want(t, "takeovers of the run that slept", claim(second, "asleep").Takeovers, 0)
		stale := taken.Run
		check(t, s.Commit(&taken.Run, running()))
		wantError(t, "a commit at an old sequence number", s.Commit(&stale, running()), ErrFenced)

		check(t, second.Release(Lease{"busy", old.Epoch}))
		want(t, "after a stale release", ids(must(second.Timed(ctx, Candidate{}, 9))), "")
		check(t, second.Close())
		want(t, "after closing", ids(must(second.Timed(ctx, Candidate{}, 9))), "busy asleep")
		want(t, "takeovers after closing", must(s.Run(ctx, old.Key)).Takeovers, 1)
	})
}

func TestEachRunIsClaimedOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, name string) {
		const runs = 60
		var all sync.WaitGroup
		var mu sync.Mutex
		var claimed []string
		for i := range 4 {
			all.Go(func() {
				w := worker(t, openStore(t, name)) // all at once, on a database that has no tables
				for j := range runs / 4 {
					begin(w.store, fmt.Sprint(i, "/", j))
				}
				for page := []Candidate{{}}; len(page) > 0; {
					page = must(w.Timed(t.Context(), Candidate{}, 7))
					for _, r := range must(w.Claim(page)) {
						mu.Lock()
						claimed = append(claimed, r.ID)
						mu.Unlock()
					}
				}
			})
		}
		all.Wait()
		slices.Sort(claimed)
		want(t, "claims", len(claimed), runs)
		want(t, "runs claimed", len(slices.Compact(claimed)), runs)
	})
}

func TestFailuresDropOutOfTheirGroup(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		w, x := worker(t, s), Var{"x", ""}
		for _, sharing := range []bool{false, true} {
			var group []*write
			for i := range 4 {
				r, c := claimNew(w, fmt.Sprint(sharing, i)), running(event("e"))
				if i == 0 {
					r.Epoch--
				}
				if sharing && i < 3 {
					c.Reads, c.Writes = []Read{{x, 0}}, []Write{{x, []byte(r.ID)}}
				}
				group = append(group, &write{step: newStep(r, c)})
			}
			born := &birth{NewRun: newRun(fmt.Sprint("born", sharing))}
			s.commitGroup(append(group, &write{birth: born}))
			wants := []error{ErrFenced, nil, nil, nil}
			if sharing {
				wants[2] = ErrConflict // with the write before it in the group
			}
			for i, w := range group {
				wantError(t, w.step.to.ID, w.err, wants[i])
				events, _, err := s.Journal(t.Context(), w.step.to.Key, 0)
				want(t, w.step.to.ID+" was written", len(events) == 1 && err == nil, wants[i] == nil)
			}
			want(t, "born", born.created, true)
		}
		want(t, "x", string(must(s.Fetch(t.Context(), space, x, nil)).Data), "true 1")
	})
}

func TestAWriteThatTheDatabaseRefusesFailsAlone(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		w, errs := worker(t, s), make([]error, 8)
		var runs []*Run
		for i := range errs {
			runs = append(runs, claimNew(w, fmt.Sprint(i)))
		}
		check(t, s.write(func(q *session) error { return q.script(`INSERT INTO tarry_segment VALUES ('n', '3', 1, '')`) }))
		s.plain.busy = true // so that all gather
		var all sync.WaitGroup
		for i, r := range runs {
			all.Go(func() { errs[i] = s.Commit(r, &Checkpoint{State: Waiting, Segment: []byte("s")}) })
		}
		for gathered := 0; gathered < len(runs); time.Sleep(time.Millisecond) {
			s.plain.mu.Lock()
			gathered = len(s.plain.waiting)
			s.plain.mu.Unlock()
		}
		s.plain.commit()
		all.Wait()
		for i, err := range errs {
			want(t, fmt.Sprint(i, " failed with ", err), err != nil, i == 3)
		}
	})
}

func TestACommitInDoubtIsWrittenOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		r, x := claimNew(worker(t, s), "a"), Var{"x", ""}
		c := running(event("e"))
		c.Reads, c.Writes = []Read{{x, 0}}, []Write{{x, []byte("1")}}
		step := newStep(r, c)
		for range 2 { // the first finds that it was not written, and the second that it was
			step.doubt = true
			check(t, s.settle(r, step))
		}
		want(t, "commits", must(s.Run(t.Context(), r.Key)).Seq, 1)
		check(t, s.Commit(r, running()))
	})
}

func TestLightWritesGoAheadOfHeavyOnes(t *testing.T) {
	s := openStore(t, storetest.SQLite(t))
	w := worker(t, s)
	var writes []*write
	for i, letters := range []int{maxGroupWeight / rowWeight, 100, 0} {
		c := running()
		c.Sent = slices.Repeat([]Post{{"0", event("e")}}, letters)
		writes = append(writes, &write{step: newStep(claimNew(w, fmt.Sprint(i)), c), done: make(chan struct{})})
	}
	s.plain.waiting = slices.Clone(writes)
	s.plain.commit()
	want(t, "only the second is left", slices.Equal(s.plain.waiting, writes[1:2]), true)
}
