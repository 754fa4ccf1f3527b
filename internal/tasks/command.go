package tasks

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

const (
	// permanentStatus is EX_DATAERR of sysexits.h.
	permanentStatus = 65

	// A shell exits with one of these when a signal has killed the program that it was waiting for.
	firstSignalStatus, lastSignalStatus = 128 + 1, 128 + 31

	// pipeDelay is how long output is awaited once a command has exited, in case something it left running has the pipe.
	pipeDelay = time.Second

	// stopDelay is how long a command whose fiber was cancelled has to finish before it is asked to stop. Few handle
	// that request, and the effect of one that dies of it cannot be undone.
	stopDelay = 2 * time.Second
)

// A command is a line for the shell. A program's data reaches it on standard input alone, never in that line.
type command struct {
	line      string
	turnstile *turnstile
}

func (c command) send(ctx context.Context, x *core.External, argument []byte) (reply []byte, err error) {
	attempt := run.AttemptOf(ctx)
	if attempt == nil { // a pure function, of which a run has one under way at most
		return c.execute(ctx, x, argument)
	}
	err = c.turnstile.pass(ctx, attempt.Run, func() error {
		reply, err = c.execute(ctx, x, argument)
		return err
	})
	return reply, err
}

func (c command) execute(ctx context.Context, x *core.External, argument []byte) ([]byte, error) {
	firm, stop := context.WithCancel(run.Firm(ctx))
	defer stop()
	stdout, stderr := &head{full: stop}, &tail{}
	cmd := shell(c.line)
	cmd.Env = environment(x.Name, run.AttemptOf(ctx))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(argument), stdout, stderr
	cmd.WaitDelay = pipeDelay

	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// Not exec.CommandContext, which does nothing once the shell itself has exited.
	defer context.AfterFunc(firm, func() { killGroup(cmd.Process) })()
	defer context.AfterFunc(ctx, func() {
		select {
		case <-time.After(stopDelay):
			askGroupToStop(cmd.Process)
		case <-firm.Done():
		}
	})()

	err := cmd.Wait()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) || len(stdout.bytes) > state.MaxMessage {
		return stdout.bytes, nil
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return nil, err
	}
	err = failure(exit.Error(), stderr.bytes)
	switch {
	case exit.ExitCode() == permanentStatus:
		return nil, run.Permanent(err)
	case !exit.Exited() || firstSignalStatus <= exit.ExitCode() && exit.ExitCode() <= lastSignalStatus:
		return nil, run.Doubtful(err)
	}
	return nil, err
}

// environment leaves out the database, so that a command which itself runs tarry does not join its caller's,
// and the server's token. A pure function has no attempt, and so no key.
func environment(name string, attempt *run.Attempt) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TARRY_DB=") || strings.HasPrefix(entry, "TARRY_TOKEN=") ||
			strings.HasPrefix(entry, "TARRY_TASK_")
	})
	env = append(env, "TARRY_TASK_NAME="+name)
	if attempt == nil {
		return env
	}
	return append(env, "TARRY_TASK_RUN="+attempt.Run,
		"TARRY_TASK_KEY="+attempt.Key, "TARRY_TASK_ATTEMPT="+strconv.Itoa(attempt.Number))
}

// A head keeps what is written until that is too long for a reply, and then calls full.
type head struct {
	bytes []byte
	full  func()
}

func (h *head) Write(p []byte) (int, error) {
	h.bytes = append(h.bytes, p[:min(len(p), state.MaxMessage+1-len(h.bytes))]...)
	if len(h.bytes) > state.MaxMessage {
		h.full()
	}
	return len(p), nil
}

// A tail keeps the end of what is written.
type tail struct{ bytes []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.bytes = append(t.bytes, p...)
	t.bytes = slices.Delete(t.bytes, 0, max(len(t.bytes)-maxExcerpt, 0))
	return len(p), nil
}
