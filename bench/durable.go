package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarry/tarry/internal/store/storetest"
)

// A site is a kind of database, in which each measurement gets an empty one.
type site struct {
	name  string
	fresh func() (database string, drop func() error, err error)
	cpu   func() time.Duration // used so far by this process and the server; zero if that cannot be told
}

func isPostgres(database string) bool { return strings.HasPrefix(database, "postgres") }

func sqliteSite() site {
	return site{"SQLite", func() (string, func() error, error) {
		folder, err := os.MkdirTemp("", "tarry-bench-")
		return filepath.Join(folder, "runs.db"), func() error { return os.RemoveAll(folder) }, err
	}, func() time.Duration { return cpuOf("self", false) }}
}

// onEachSite starts a PostgreSQL server of its own, unless the environment names a database.
func onEachSite(measure func(site) error) (err error) {
	if err := measure(sqliteSite()); err != nil {
		return err
	}
	url, cpu := os.Getenv(storetest.Variable), func() time.Duration { return 0 }
	if url == "" {
		server, err := storetest.StartServer()
		if err != nil {
			return fmt.Errorf("%w: install it, or set %s to a database's URL", err, storetest.Variable)
		}
		defer func() { _ = server.Close() }() // a failure leaves a temporary folder
		pids, err := os.ReadFile(filepath.Join(server.Folder(), "postmaster.pid"))
		if err != nil {
			return err
		}
		pid := strings.Fields(string(pids))[0]
		url, cpu = server.URL, func() time.Duration { return cpuOf("self", false) + cpuOf(pid, true) }
	}
	return measure(site{"PostgreSQL", func() (string, func() error, error) { return storetest.NewSchema(url) }, cpu})
}

// cpuOf asks Linux how long a process has run for, and perhaps its children too. Elsewhere it returns zero.
func cpuOf(pid string, family bool) (used time.Duration) {
	threads, _ := filepath.Glob("/proc/" + pid + "/task/*")
	for _, thread := range threads {
		text, _ := os.ReadFile(thread + "/schedstat")
		nanoseconds, _, _ := strings.Cut(string(text), " ")
		n, _ := strconv.ParseInt(nanoseconds, 10, 64)
		used += time.Duration(n)
		if children, _ := os.ReadFile(thread + "/children"); family {
			for child := range strings.FieldsSeq(string(children)) {
				used += cpuOf(child, false)
			}
		}
	}
	return used
}

// A lap is what a piece of work took.
type lap struct{ wall, cpu time.Duration }

func (s site) time(work func() error) (lap, error) {
	cpu, began := s.cpu(), time.Now()
	err := work()
	return lap{time.Since(began), s.cpu() - cpu}, err
}

func (s site) with(use func(database string) error) error {
	database, drop, err := s.fresh()
	if err != nil {
		return err
	}
	return errors.Join(use(database), drop())
}

// A contender runs one workflow, which calls step with n, n-1 ... 1 and adds up the replies.
type contender interface {
	start(id string, n int) (result func() (int, error), err error)
	find(id string) (result func() (int, error), err error)
	// close leaves a run that is in a step unfinished.
	close() error
}

type (
	stepFunc = func(ctx context.Context, n int) (int, error)
	opener   = func(database string, step stepFunc) (contender, error)
)

func emptyStep(_ context.Context, n int) (int, error) { return n, nil }

func expectSum(n int, result func() (int, error), err error) error {
	if err != nil {
		return err
	}
	sum, err := result()
	if err == nil && sum != n*(n+1)/2 {
		err = fmt.Errorf("the sum to %d came to %d", n, sum)
	}
	return err
}

// forEach calls do with each number below n, so many at once.
func forEach(n, atOnce int, do func(i int) error) error {
	var all sync.WaitGroup
	var next atomic.Int64
	errs := make([]error, atOnce)
	for lane := range atOnce {
		all.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && errs[lane] == nil; i = int(next.Add(1)) - 1 {
				errs[lane] = do(i)
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// A load is so many runs of so many steps, or if resumed is set, the last step of a run that was cut off in it.
type load struct {
	name                string
	runs, steps, atOnce int
	resumed             bool
}

var loads = []load{
	{name: "500 runs of 10 steps, 64 at once", runs: 500, steps: 10, atOnce: 64},
	{name: "one run of 1,000 steps", runs: 1, steps: 1000, atOnce: 1},
	{name: "resuming after 5,000 steps", steps: 5001, resumed: true},
}

func (l load) measure(s site, open opener) (took lap, err error) {
	err = s.with(func(database string) error {
		if l.resumed {
			took, err = l.resume(s, open, database)
			return err
		}
		c, err := open(database, emptyStep)
		if err != nil {
			return err
		}
		sum := func(id string, n int) error {
			result, err := c.start(id, n)
			return expectSum(n, result, err)
		}
		// Connections are made, and statements prepared, before the clock starts.
		if err = forEach(l.atOnce, l.atOnce, func(i int) error { return sum(fmt.Sprint("warm-", i), 10) }); err == nil {
			took, err = s.time(func() error {
				return forEach(l.runs, l.atOnce, func(i int) error { return sum(fmt.Sprint("run-", i), l.steps) })
			})
		}
		return errors.Join(err, c.close())
	})
	return took, err
}

// resume times all that a new process would do, from opening the database to having the result.
func (l load) resume(s site, open opener, database string) (lap, error) {
	reached := make(chan struct{})
	c, err := open(database, func(ctx context.Context, n int) (int, error) {
		if n > 1 {
			return n, nil
		}
		close(reached)
		<-ctx.Done()
		return 0, ctx.Err()
	})
	if err != nil {
		return lap{}, err
	}
	if _, err = c.start("run", l.steps); err == nil {
		<-reached
	}
	if err = errors.Join(err, c.close()); err != nil {
		return lap{}, err
	}
	time.Sleep(50 * time.Millisecond) // for the server to see the old connections off
	took, err := s.time(func() (err error) {
		if c, err = open(database, emptyStep); err != nil {
			return err
		}
		result, err := c.find("run")
		return expectSum(l.steps, result, err)
	})
	if c != nil {
		err = errors.Join(err, c.close())
	}
	return took, err
}

func (l load) show(took lap) string {
	switch {
	case took.wall == 0:
		return ""
	case l.resumed:
		return fmt.Sprintf("%.1f ms", took.wall.Seconds()*1e3)
	}
	return fmt.Sprintf("%.0f steps/s", float64(l.runs*l.steps)/took.wall.Seconds())
}

func times(theirs, ours time.Duration) string {
	if theirs <= 0 || ours <= 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", float64(theirs)/float64(ours))
}

// durableSuite times durable runs beside DBOS. The two take turns, so that a busy machine slows both.
func durableSuite(set settings) error {
	printHeading("Empty tasks, every commit flushed", "Tarry", "DBOS", "Times as fast", "By CPU time", "Bare updates")
	return onEachSite(func(s site) error {
		for _, l := range loads {
			name := s.name + ": " + l.name
			if !set.only.MatchString(name) {
				continue
			}
			measures := []func() (lap, error){
				func() (lap, error) { return l.measure(s, openTarry) },
				func() (lap, error) { return l.measure(s, openDBOS) },
				func() (lap, error) { return l.floor(s) },
			}
			var best [3]lap
			for run := range set.runs {
				for i, measure := range measures {
					took, err := measure()
					if err != nil {
						return fmt.Errorf("%s: %w", name, err)
					} else if run > 0 {
						took = lap{min(took.wall, best[i].wall), min(took.cpu, best[i].cpu)}
					}
					best[i] = took
				}
			}
			ours, theirs := best[0], best[1]
			printRow(name, l.show(ours), l.show(theirs), times(theirs.wall, ours.wall), times(theirs.cpu, ours.cpu),
				l.show(best[2]))
		}
		return nil
	})
}
