package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// upgradeTries is how often an upgrade begins again because its run has moved on.
const upgradeTries = 20

// Upgrade moves a run that has not ended to an entry of other code, by replaying its journal. It reports false if the
// run has that code already. A refusal changes nothing, and nor does a dry run. The error is a *run.Difference if the
// new code would not have done what the run has done.
func (e *Engine) Upgrade(ctx context.Context, id string, to *core.Program, dry bool) (moved bool, err error) {
	p, err := e.programs.add(to)
	if err != nil {
		return false, err
	}
	for range upgradeTries {
		record, err := e.store.Record(ctx, e.key(id))
		switch {
		case err != nil:
			return false, err
		case record.State.Ended():
			return false, store.ErrEnded
		case bytes.Equal(record.Code, p.hash[:]):
			return false, nil
		}
		u := upgrade{Engine: e, record: record, program: p, entry: p.Entry(record.Entry)}
		if err = u.plan(ctx); err == nil && !dry {
			err = u.swap(ctx)
		}
		if !errors.Is(err, store.ErrFenced) {
			return err == nil, err
		}
	}
	return false, errors.New("the run moves on faster than its journal can be replayed; try again when it waits")
}

type upgrade struct {
	*Engine
	record  *store.Record
	program *program
	entry   *core.Entry

	old, new   run.Code
	grants     Grants
	awaited    map[string][2]*core.External // by wait, in the old code and in the new
	checkpoint store.Checkpoint
}

func (u *upgrade) plan(ctx context.Context) (err error) {
	r := u.record
	if u.entry == nil {
		return fmt.Errorf("the new code has no entry %q", r.Entry)
	}
	if _, err := run.Lineage(u.program.Program, u.entry); err != nil {
		return err
	}
	old, entry, err := u.Engine.entry(ctx, r.Program, r.Entry)
	if err != nil {
		return err
	}
	u.old, u.new = old.meaning(entry), u.program.meaning(u.entry)
	if r.Parent != "" && !run.SameType(entry.Func.Result, u.entry.Func.Result) {
		return fmt.Errorf("its parent %q waits for a result of its present type", r.Parent)
	}
	if u.grants, err = GrantsOf(r.Run); err != nil {
		return err
	}
	if _, _, err := u.compareFamilies(ctx, u.program, u.grants.Limits()); err != nil {
		return err
	}
	u.checkpoint = store.Checkpoint{State: r.State, Ready: r.Ready, Release: true, Progress: true}
	if r.State == store.Stuck {
		u.checkpoint.State, u.checkpoint.Ready = store.Running, time.Now()
	}
	if r.Snapshot != nil {
		if err := u.replay(ctx); err != nil {
			return err
		}
	}
	return u.convertLetters()
}

func (u *upgrade) replay(ctx context.Context) error {
	r, c := u.record, &u.checkpoint
	journal, _, err := u.store.Journal(ctx, r.Key, 0)
	if err != nil {
		return err
	}
	if now, err := u.store.Run(ctx, r.Key); err != nil {
		return err
	} else if now.Seq != r.Seq {
		return store.ErrFenced
	}
	host, err := u.pureHost(u.program, u.entry.Func)
	if err != nil {
		return err
	}
	machine, release, err := u.machine(u.program, u.grants.Limits())
	if err != nil {
		return err
	}
	defer release()
	process := run.NewProcess(host, machine, r.ID)
	rewritten, err := process.Replay(ctx, u.entry.Func, u.old, runEvents(journal), r.State == store.Stuck)
	if err != nil {
		return err
	}
	fibers := process.Fibers()
	c.Afresh, c.Events, c.Status = true, storedEvents(rewritten), process.Status
	c.Snapshot, c.Steps = fibers.Save(nil, u.program.codec), machine.Steps()
	if len(fibers.Ready()) > 0 {
		c.State, c.Ready = store.Running, time.Now()
	}
	for _, name := range fibers.Watched() { // so that it parks afresh
		u.send(run.Event{At: time.Now(), Kind: run.Changed, Name: name.Family, Key: name.Key})
	}
	return u.carryWaits(process)
}

func runEvents(stored []store.Event) []run.Event {
	events := make([]run.Event, len(stored))
	for i, e := range stored {
		events[i] = run.Event(e)
	}
	return events
}

func (u *upgrade) send(e run.Event) {
	u.checkpoint.Sent = append(u.checkpoint.Sent, store.Post{To: u.record.ID, Event: store.Event(e)})
}

// carryWaits keeps the keys, attempts and deadlines of what the run waits for.
func (u *upgrade) carryWaits(process *run.Process) error {
	if len(process.Waits()) != len(u.record.Tasks) {
		return run.ErrIncomplete
	}
	u.awaited = map[string][2]*core.External{}
	for _, t := range u.record.Tasks {
		was, w := u.old.External(t.External), process.Wait(t.ID)
		if was == nil || w == nil {
			return run.ErrIncomplete
		}
		now := w.External
		if now.Service == core.Child && !run.SameType(was.Result, now.Result) {
			return fmt.Errorf("its child run of %q is under way, and the new code expects another type of result", now.Name)
		}
		if t.Running && now.AtMostOnce && u.record.Lease != "" {
			if alive, err := u.store.Alive(u.record.Lease); err != nil {
				return err
			} else if alive {
				return fmt.Errorf("its task %q is under way, and cannot be repeated; try again when that has ended", now.Name)
			}
		}
		t.External, u.awaited[t.ID] = now.ID, [2]*core.External{was, now}
		u.checkpoint.Tasks = append(u.checkpoint.Tasks, t)
	}
	return nil
}

// convertLetters replaces those whose values have changed their types.
func (u *upgrade) convertLetters() error {
	needs := run.Needs(u.new.Program, u.new.Entry)
	for _, l := range u.record.Inbox {
		e, to := run.Event(l.Event), []*core.Type(nil)
		switch awaited, pending := u.awaited[l.Task]; {
		case l.Kind == run.Started:
			to = u.new.Entry.ParamTypes()
		case l.Kind == run.Replied && pending:
			e.External, to = awaited[0].ID, []*core.Type{awaited[1].Result}
		case l.Kind == run.Signalled:
			if x, err := run.FindSignal(needs, l.Name, ""); err == nil {
				to = []*core.Type{x.Result}
			}
		}
		if from := u.old.Types(e); to == nil || from == nil || slices.EqualFunc(from, to, run.SameType) {
			continue
		}
		converted, err := u.old.Convert(e, to...)
		if err != nil {
			return fmt.Errorf("the new code cannot take an event that the run has yet to apply, %.200s: %w", u.old.Describe(e), err)
		}
		u.checkpoint.Consumed = append(u.checkpoint.Consumed, l.ID)
		u.send(converted)
	}
	return nil
}

func (u *upgrade) swap(ctx context.Context) error {
	p, c, r := u.program, &u.checkpoint, u.record.Run
	if err := u.declare(ctx, p, u.grants.Limits()); err != nil {
		return err
	}
	r.File = u.entry.Func.Span.Position().File
	note := store.Event{At: time.Now(), Kind: run.Upgraded, Message: "to " + r.File}
	c.Events = append(c.Events, note)
	err := u.store.Swap(u.record.Run, store.Upgrade{Program: p.digest[:], Code: p.hash[:], File: r.File, Stored: p.stored}, c)
	if err == nil {
		u.observe(r, u.new, []store.Event{note})
	}
	return err
}
