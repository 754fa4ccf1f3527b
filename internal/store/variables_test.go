package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/internal/store/storetest"
)

func family(name, typ, initial string) Family {
	return Family{Name: name, TypeHash: []byte(typ), TypeText: typ, Default: []byte(initial)}
}

func set(t *testing.T, s *Store, v Var, data string) {
	check(t, s.Update(space, v, func(Value) ([]byte, error) { return []byte(data), nil }))
}

func parking(v Var, version int64) *Checkpoint {
	return &Checkpoint{State: Waiting, Reads: []Read{{v, version}}, Parks: []Var{v}}
}

// audit checks that every run which is parked has seen its variable's latest version.
func audit(t *testing.T, s *Store) {
	t.Helper()
	want(t, "stale waits", count(s, `tarry_wait w JOIN tarry_var v USING (namespace, slot) WHERE w.version <> v.version`), 0)
}

func TestFamilies(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		declare := func(namespace string, families ...Family) error {
			return s.Declare(namespace, []byte("d"), []byte("core"), families)
		}
		stock := family("stock\x00", "int", "0")
		check(t, errors.Join(declare(space, stock), declare(space, stock), declare("other", family(stock.Name, "bool", "f"))))
		for _, other := range []Family{family(stock.Name, "bool", "0"), family(stock.Name, "int", "1")} {
			err := declare(space, family("a", "int", "0"), other)
			if clash, ok := errors.AsType[*FamilyError](err); !ok || clash.Stored.TypeText != "int" {
				t.Errorf("declaring %+v: %v", other, err)
			}
		}
		must(s.Prune(t.Context(), space, Filter{}))
		all := must(s.Families(t.Context(), space))
		if len(all) != 1 || all[0].Name != stock.Name || must(s.Program(t.Context(), space, all[0].Program)) == nil {
			t.Errorf("the families are %+v", all)
		}
	})
}

func TestFetchSeesOnlyStatesThatExisted(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, long := t.Context(), strings.Repeat("k", 5000)
		var log []Read
		for i, key := range []string{"", "\x00", "a", long + "1", long + "2", "\xff"} {
			v := Var{"x", key}
			want(t, "a new variable", fmt.Sprint(must(s.Fetch(ctx, space, v, log))), "{0 []}")
			for range 2 { // the same value is no change
				set(t, s, v, fmt.Sprint(i))
			}
			want(t, "its value", fmt.Sprint(must(s.Fetch(ctx, space, v, log))), fmt.Sprint(Value{1, []byte(fmt.Sprint(i))}))
			log = append(log, Read{v, 1})
		}
		set(t, s, Var{"xa", ""}, "another family")
		first := must(s.Members(ctx, space, "x", nil, 2))
		if rest := must(s.Members(ctx, space, "x", &first[1], 0)); len(rest) != 4 || rest[0].Key != "a" {
			t.Errorf("%d members after %q", len(rest), first[1].Key)
		}
		want(t, "another namespace", must(s.Fetch(ctx, "other", log[0].Var, nil)).Version, 0)
		for _, stale := range []Read{{Var{"y", ""}, 1}, {log[4].Var, 0}} {
			_, err := s.Fetch(ctx, space, Var{"z", ""}, append(log[:3:3], stale))
			wantError(t, "a log that has moved", err, ErrConflict)
		}
	})
}

func TestAWriteWakesWhoeverIsParked(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		ctx, w, x := t.Context(), worker(t, s), Var{"x", "k"}
		early, before, writer, after := claimNew(w, "early"), claimNew(w, "before"), claimNew(w, "writer"), claimNew(w, "after")
		check(t, s.Commit(early, parking(x, 0)))
		change := running()
		change.Writes = []Write{{x, []byte("1")}}
		s.commitGroup([]*write{
			{step: newStep(before, parking(x, 0))}, {step: newStep(writer, change)}, {step: newStep(after, parking(x, 1))},
		})
		woken := func() (all string) {
			for _, r := range []*Run{early, before, after} {
				all += fmt.Sprint(len(must(s.Letters(ctx, r.Key))))
			}
			audit(t, s)
			return all
		}
		want(t, "wakes", woken(), "110")
		wake := must(s.Letters(ctx, early.Key))[0]
		want(t, "the wake", wake.Kind+wake.Name+wake.Key, KindWake+"xk")

		wantError(t, "parking too late", s.Commit(early, parking(x, 0)), ErrConflict)
		check(t, s.Commit(early, parking(x, 1)))
		set(t, s, x, "1")
		want(t, "wakes after no change", woken(), "110")
		set(t, s, x, "2")
		want(t, "wakes after the host's change", woken(), "211")
	})
}

// Each adder parks on the counter as well, so a wake that is lost shows as a wait that is stale.
func TestAContendedCounterIsExactAndTakesTwoAttempts(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, name string) {
		const processes, runs, additions = 3, 3, 15
		x := Var{"x", ""}
		add := func(fetch Fetch) (*Checkpoint, error) {
			value, err := fetch(x, nil)
			n, _ := strconv.Atoi(string(value.Data)) // the default is zero
			c := parking(x, value.Version)
			c.Writes = []Write{{x, []byte(strconv.Itoa(n + 1))}}
			return c, err
		}
		var all sync.WaitGroup
		var s *Store
		for p := range processes {
			s = openStore(t, name)
			s, w := s, worker(t, s)
			for i := range runs {
				r := claimNew(w, fmt.Sprint(p, "/", i))
				all.Go(func() {
					for range additions {
						err := s.Commit(r, must(add(func(v Var, log []Read) (Value, error) {
							return s.Fetch(t.Context(), space, v, log)
						})))
						if errors.Is(err, ErrConflict) {
							err = s.CommitLocked(r, []Var{x}, add)
						}
						if err != nil {
							t.Error(err)
						}
						audit(t, s)
					}
				})
			}
		}
		all.Wait()
		want(t, "the total", string(must(s.Fetch(t.Context(), space, x, nil)).Data), strconv.Itoa(processes*runs*additions))
		want(t, "wakes and waits", count(s, "tarry_inbox")+count(s, "tarry_wait"), processes*runs*additions)
	})
}

func TestAPanicInAChangeReachesItsCallerAlone(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		x := Var{"x", ""}
		defer func() {
			want(t, "the panic", recover(), any("no"))
			set(t, s, x, "1")
		}()
		_ = s.Update(space, x, func(Value) ([]byte, error) { panic("no") })
	})
}

func TestAReservationHoldsUpOnlyTheWritersOfItsVariables(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		w, x, y := worker(t, s), Var{"x", ""}, Var{"y", ""}
		long, short := claimNew(w, "long"), claimNew(w, "short")
		try := func(r *Run, read, written Var) error {
			c := running()
			c.Reads, c.Writes = []Read{{read, must(s.Fetch(t.Context(), space, read, nil)).Version}}, []Write{{written, []byte(r.ID)}}
			step := newStep(r, c)
			err := s.enqueue(&write{step: step})
			if err == nil {
				*r = step.to
			}
			return err
		}
		check(t, s.Reserve(long, []Var{x}, time.Hour))
		wantError(t, "another's write", try(short, y, x), errReserved)
		check(t, try(short, x, y))
		check(t, s.Update("other", x, func(Value) ([]byte, error) { return []byte("1"), nil }))
		check(t, s.Reserve(short, []Var{y}, time.Hour))
		wantError(t, "a write by one that is waited for", try(short, y, x), ErrConflict)
		check(t, s.Unreserve(short, []Var{x, y}))

		var host sync.WaitGroup
		host.Go(func() {
			check(t, s.Update(space, x, func(old Value) ([]byte, error) { return append(old.Data, ", then the host"...), nil }))
		})
		check(t, try(long, x, x))
		check(t, s.Unreserve(long, []Var{x}))
		host.Wait()
		want(t, "the order", string(must(s.Fetch(t.Context(), space, x, nil)).Data), "long, then the host")

		check(t, s.Reserve(long, []Var{x}, time.Millisecond)) // and never gives it up
		set(t, s, x, "later")
	})
}

// As when its worker has died in the transaction, and the next has no conflict to meet.
func TestAReservationEndsWithItsRunsCommit(t *testing.T) {
	eachStore(t, func(t *testing.T, s *Store) {
		w, x, y := worker(t, s), Var{"x", ""}, Var{"y", ""}
		long, short := claimNew(w, "long"), claimNew(w, "short")
		check(t, s.Reserve(long, []Var{x, y}, time.Hour))
		c := running()
		c.Reads, c.Writes = []Read{{x, 0}}, []Write{{y, []byte("long")}}
		check(t, s.Commit(long, c))
		c = running()
		c.Writes = []Write{{x, []byte("short")}, {y, []byte("short")}}
		check(t, s.enqueue(&write{step: newStep(short, c)}))
	})
}

func TestAQueueOfReservationsMayOutlastPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wait := func(ctx context.Context, obstacle error) error {
			clears := time.Now().Add(3 * patience)
			return repeat(ctx, func() error {
				if time.Now().Before(clears) {
					return obstacle
				}
				return nil
			}, func(error) bool { return true })
		}
		check(t, wait(t.Context(), errReserved))
		wantError(t, "any other obstacle", wait(t.Context(), io.EOF), io.EOF)
		wantError(t, "a wait that nothing could end", wait(context.Background(), errReserved), errReserved)
	})
}
