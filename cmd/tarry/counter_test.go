package main

import (
	"bufio"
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

// Each run adds to the total freely, and then again in its turn. A run that missed a wake-up would never take its turn,
// and none would end; the signal to stop cannot hide that, since a run reads it only in its turn.
const counter = `let counts = Stm.shared "counts" 0
let bump key = Stm.modify (Stm.at counts key) succ
let get key = Stm.get (Stm.at counts key)

let rec count me runs burst added =
  for _ = 2 to burst do Stm.atomic (fun () -> bump "total") done;
  let stop = Stm.atomic (fun () -> Stm.check (get "turn" mod runs = me); bump "turn"; bump "total"; get "stop" > 0) in
  if stop then added + burst else count me runs burst (added + burst)

let main me runs burst = count me runs burst 0`

func TestKilledProcessesKeepAnExactTotal(t *testing.T) {
	database := filepath.Join(t.TempDir(), "tarry.db")
	const runs = 4
	burst := 2 * *kills // so that a long test spends its time in commits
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

	var killed, added atomic.Int64
	var killing, finishing sync.WaitGroup
	for me := range runs {
		id := fmt.Sprint(me)
		number("run", file, id, fmt.Sprint(runs), fmt.Sprint(burst), "--id", id, "--unbounded", "--detach")
		killing.Go(func() {
			for killed.Add(1) <= *kills {
				if err := killSoon(command("resume", id)); err != nil {
					t.Errorf("run %s: %v", id, err)
				}
			}
		})
	}
	killing.Wait()
	number("var", "counts", "stop", "1")
	for me := range runs {
		finishing.Go(func() {
			_ = command("resume", fmt.Sprint(me), "--detach").Run() // the last kills may have been one too many
			added.Add(number("resume", fmt.Sprint(me)))
		})
	}
	finishing.Wait()
	total, turns := number("var", "counts", "total"), number("var", "counts", "turn")
	if total != added.Load() || total != burst*turns || turns < runs {
		t.Errorf("the total is %d after %d turns, and the runs added %d", total, turns, added.Load())
	}
	t.Logf("%d kills, %d additions", *kills, total)
}

// killSoon kills a command at some moment after it has announced its run.
func killSoon(command *exec.Cmd) error {
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	lines := bufio.NewReader(stderr)
	_, _ = lines.ReadString('\n') // if there is none, it has ended too soon
	time.Sleep(rand.N(150 * time.Millisecond))
	_ = command.Process.Kill() // the same
	said, _ := io.ReadAll(lines)
	// Enough kills in a row leave a run stuck, which the next command mends.
	if _ = command.Wait(); command.ProcessState.Exited() && !strings.Contains(string(said), "was taken over") {
		return fmt.Errorf("it ended by itself: %s", said)
	}
	return nil
}
