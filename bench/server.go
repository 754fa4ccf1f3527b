package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

// steps does so many tasks, and then waits unless that was none.
const steps = `external step : int -> int = "step"
external finish : unit -> unit = "finish" [@@signal]
let main n = for i = 1 to n do ignore (step i) done; if n > 0 then finish ()`

// Each question is a path of the API, or else a command. The run "long" is the oldest, and the only one that waits.
var questions = []string{
	"/api/runs", "/api/runs?state=waiting", "/api/runs?prefix=long", "/api/runs?prefix=run", "/api/runs?parent=long",
	"/api/runs?program=other", "/api/runs?entry=other", "/metrics",
	"/api/runs/long", "/api/runs/long?events=0", "/api/runs/long/inspection",
	"runs --state waiting", "runs", "show long", "prune --older-than 30d",
}

// serverSuite times looking at runs through tarry serve and the command line, at a usual size and at ten times it.
func serverSuite(set settings) error {
	folder, err := os.MkdirTemp("", "tarry-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	build := exec.Command("go", "build", "-o", filepath.Join(folder, "tarry"), "./cmd/tarry")
	build.Dir, build.Stderr = "..", os.Stderr
	if err := errors.Join(build.Run(), os.WriteFile(filepath.Join(folder, "steps.ml"), []byte(steps), 0o600)); err != nil {
		return err
	}
	return onEachSite(func(s site) error {
		if !set.only.MatchString(s.name) {
			return nil
		}
		rows := make([][]string, len(questions))
		for _, runs := range []int{10_000, 100_000} {
			if err := s.with(func(database string) error {
				if err := fillHistory(database, runs); err != nil {
					return err
				}
				return askAll(folder, database, set.runs, rows)
			}); err != nil {
				return err
			}
		}
		printHeading(s.name, "10,000 runs, one of 1,000 tasks", "100,000 runs, one of 10,000 tasks")
		for i, question := range questions {
			printRow(append([]string{"`" + question + "`"}, rows[i]...)...)
		}
		fmt.Println()
		return nil
	})
}

// fillHistory makes the long run and one that is done, and copies the latter's row.
func fillHistory(database string, runs int) error {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "steps.ml", []byte(steps), tarry.Options{})
	if err != nil {
		return err
	}
	step := tarry.Task(func(_ context.Context, i int) (int, error) { return i, nil })
	engine, err := durable.Open(ctx, database, durable.Options{Tasks: tarry.Tasks{"step": step}})
	if err != nil {
		return err
	}
	for i, id := range []string{"long", "run"} {
		run, err := engine.Start(ctx, program, id, (1-i)*runs/10)
		for state := durable.Running; err == nil && state == durable.Running; time.Sleep(10 * time.Millisecond) {
			state, err = run.State(ctx)
		}
		if err != nil {
			return errors.Join(err, engine.Close())
		}
	}
	if err := engine.Close(); err != nil {
		return err
	}
	err = copyRun(database, "run", runs, map[string]string{"id": `'run-' || n`, "created": `created + n`})
	if err != nil || !strings.HasPrefix(database, "postgres") {
		return err
	}
	db, err := openFlushing(database)
	if err != nil {
		return err
	}
	_, err = db.Exec(`VACUUM ANALYZE tarry_run`) // as autovacuum would have, had the runs come one by one
	return errors.Join(err, db.Close())
}

// askAll adds a cell to each row.
func askAll(folder, database string, tries int, rows [][]string) (err error) {
	command := func(line string) *exec.Cmd {
		c := exec.Command("./tarry", append(strings.Fields(line), "--db", database)...)
		c.Dir, c.Env = folder, append(os.Environ(), "TARRY_TOKEN=bench")
		return c
	}
	server := command("serve steps.ml --listen 0 --task step=cat")
	said, err := server.StderrPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()) }()
	greeting, _ := bufio.NewReader(said).ReadString('\n') // without one, every request fails
	address := regexp.MustCompile(`http://[^,]+`).FindString(greeting)
	for i, question := range questions {
		best := time.Duration(math.MaxInt64)
		for range tries {
			began := time.Now()
			if question[0] == '/' {
				err = fetch(address + question)
			} else {
				err = command(question).Run()
			}
			if best = min(best, time.Since(began)); err != nil {
				return fmt.Errorf("%s: %w", question, err)
			}
		}
		rows[i] = append(rows[i], fmt.Sprintf("%.1f ms", best.Seconds()*1000))
	}
	return nil
}

func fetch(url string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer bench")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if _, err = io.Copy(io.Discard, reply.Body); reply.StatusCode != http.StatusOK {
		err = errors.New(reply.Status)
	}
	return errors.Join(err, reply.Body.Close())
}
