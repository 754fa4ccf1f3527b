package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// MaxDepth is the most ancestors that a run may have. A child run past that fails.
const MaxDepth = 64

// childID names the child of a wait. It begins with the parent's ID, as far as there is room.
func childID(parent store.Run, wait string) string {
	digest := sha256.Sum256([]byte(run.Key(parent.Nonce, wait)))
	own := fmt.Sprintf("/%x", digest[:8])
	return strings.ToValidUTF8(parent.ID[:min(len(parent.ID), MaxID-len(own))], "") + own
}

// tellChild adds to a checkpoint the start of a child run, or the request that it stop.
func (d *driver) tellChild(c *store.Checkpoint, w run.Change) {
	id, now := childID(d.record.Run, w.ID), time.Now()
	switch {
	case w.Starts && d.grants.Depth >= MaxDepth:
		c.Sent = append(c.Sent, store.Post{To: d.record.ID, Event: store.Event{
			At: now, Kind: run.Failed, Task: w.ID, Message: fmt.Sprintf("child runs nest past the limit of %d", MaxDepth),
		}})
	case w.Starts:
		grants, input := d.grants, d.run.Arguments(w.Wait)
		grants.Depth++
		digest := sha256.Sum256(input)
		c.Children = append(c.Children, store.NewRun{
			Run: store.Run{
				Key: d.engine.key(id), Nonce: run.NewNonce(), Entry: w.External.Name, Input: digest[:],
				Grants: grants.stored(), ParentTask: w.ID,
			},
			Start: store.Event{At: now, Kind: run.Started, Data: input},
		})
	case w.Started && w.Interrupted:
		c.Sent = append(c.Sent, store.Post{To: id, Event: store.Event{At: now, Kind: run.Cancel}})
	}
}

// cancelStuck follows up the cancels that a checkpoint has sent to children, since a stuck run reads no letters.
func (d *driver) cancelStuck(ctx context.Context, sent []store.Post) error {
	for _, post := range sent {
		if post.Kind != run.Cancel {
			continue
		}
		child, err := d.engine.store.Run(ctx, d.engine.key(post.To))
		if err == nil && child.State == store.Stuck {
			err = d.engine.Cancel(ctx, post.To)
		}
		if err != nil && !errors.Is(err, store.ErrNoRun) && !errors.Is(err, store.ErrEnded) {
			return err
		}
	}
	return nil
}
