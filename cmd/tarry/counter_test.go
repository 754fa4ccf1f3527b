package main

import (
	"bufio"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var kills = flag.Int64("kills", 12, "how many processes TestKilledProcessesKeepAnExactTotal kills")

// Each run adds to the total in two fibers. One does so all the time, so that kills land within commits, and the other
// in its turn, for which it must be woken.
const counter = `let counts = Stm.shared "counts" 0
let bump key = Stm.modify (Stm.at counts key) succ
let get key = Stm.get (Stm.at counts key)

let rec count ~before ~after added =
  if Stm.atomic (fun () -> before (); bump "total"; get "stop" > 0) then added + 1
  else (after (); count ~before ~after (added + 1))

let main me runs =
  let in_turn () = Stm.check (get "turn" mod runs = me); bump "turn" in
  let freely, turns = Flow.both
    (fun () -> count ~before:ignore ~after:(fun () -> Flow.sleep (Time.millis 1)) 0)
    (fun () -> count ~before:in_turn ~after:ignore 0) in
  freely + turns`

// forgotten counts the runs whose turn nothing would tell them of: each has neither a wake in its inbox, nor a place
// among those that are parked on the present version of a variable.
const forgotten = `SELECT count(*) FROM tarry_run r WHERE state = 'waiting'
	AND NOT EXISTS (SELECT 1 FROM tarry_inbox WHERE run = r.id)
	AND NOT EXISTS (SELECT 1 FROM tarry_wait JOIN tarry_var USING (namespace, slot, version) WHERE run = r.id)`

func TestKilledProcessesKeepAnExactTotal(t *testing.T) {
	database := filepath.Join(t.TempDir(), "tarry.db")
	const runs = 4
	file := filepath.Join(t.TempDir(), "counter.ml")
	if err := os.WriteFile(file, []byte(counter), 0o600); err != nil {
		t.Fatal(err)
	}
	command := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "tarry", append(args, "--db", database)...)
	}
	number := func(args ...string) int64 {
		out, err := command(args...).Output()
		if err != nil {
			t.Errorf("%q: %v", args, err)
		}
		n, _ := strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
		return n
	}

	db, err := sql.Open("sqlite", database+"?_pragma=busy_timeout(60000)")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }() // it only reads

	// A process lives for about one round of turns, however busy the machine, unless it is stuck.
	round := func() {
		turn := func() (n int) {
			_ = db.QueryRow(`SELECT version FROM tarry_var WHERE key = CAST('turn' AS BLOB)`).Scan(&n) // there may be none yet
			return n
		}
		for until, polls := turn()+runs, 0; turn() < until && polls < 100; polls++ {
			time.Sleep(5 * time.Millisecond)
		}
		time.Sleep(rand.N(5 * time.Millisecond))
	}

	var killed, added atomic.Int64
	var killing, finishing sync.WaitGroup
	for me := range runs {
		id := fmt.Sprint(me)
		if err := killSoon(command("run", file, id, fmt.Sprint(runs), "--id", id, "--unbounded"), func() {}); err != nil {
			t.Fatalf("run %s: %v", id, err)
		}
		killing.Go(func() {
			for killed.Add(1) <= *kills {
				if err := killSoon(command("resume", id), round); err != nil {
					t.Errorf("run %s: %v", id, err)
				}
				var lost int
				if err := db.QueryRow(forgotten).Scan(&lost); err != nil || lost > 0 {
					t.Errorf("%d wake-ups were lost: %v", lost, err)
					return
				}
			}
		})
	}
	if killing.Wait(); t.Failed() {
		return
	}
	number("var", "counts", "stop", "1")
	for me := range runs {
		finishing.Go(func() {
			_ = command("resume", fmt.Sprint(me), "--detach").Run() // the last kills may have been one too many
			added.Add(number("resume", fmt.Sprint(me)))
		})
	}
	finishing.Wait()
	total, turns := number("var", "counts", "total"), number("var", "counts", "turn")
	if total != added.Load() || turns < runs {
		t.Errorf("the total is %d after %d turns, and the runs added %d", total, turns, added.Load())
	}
	t.Logf("%d kills, %d additions, %d turns", *kills, total, turns)
}

// killSoon kills a command once it has announced its run, and wait has returned.
func killSoon(command *exec.Cmd, wait func()) error {
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	lines := bufio.NewReader(stderr)
	_, _ = lines.ReadString('\n') // if there is none, it has ended too soon
	wait()
	_ = command.Process.Kill() // the same
	said, _ := io.ReadAll(lines)
	// Enough kills in a row leave a run stuck, which the next command mends.
	if _ = command.Wait(); command.ProcessState.Exited() && !strings.Contains(string(said), "was taken over") {
		return fmt.Errorf("it ended by itself: %s", said)
	}
	return nil
}
