package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

// A child run that would pass one of these limits fails.
const (
	maxDepth = 64     // ancestors
	maxTree  = 50_000 // descendants of one run that have not ended
)

// A census keeps the sizes of the trees that are growing, so that a tree is not counted for each child. It learns a
// little late of the runs that have ended, and of those that other processes have started.
type census struct {
	mu    sync.Mutex
	taken time.Time
	sizes map[store.Key]int
}

const censusInterval = 250 * time.Millisecond

// admit reports whether a tree has room for another run, and if so counts it.
func (c *census) admit(s *store.Store, root store.Key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.taken) > censusInterval {
		c.taken, c.sizes = time.Now(), map[store.Key]int{}
	}
	size, known := c.sizes[root]
	if !known {
		size, _ = s.TreeSize(context.Background(), root) // a database that fails will refuse the child too
	}
	c.sizes[root] = size + 1
	return size < maxTree
}

// childID names the child of a wait. It begins with the parent's ID, as far as there is room.
func childID(parent store.Run, wait string) string {
	digest := sha256.Sum256([]byte(run.Key(parent.Nonce, wait)))
	own := fmt.Sprintf("/%x", digest[:8])
	return strings.ToValidUTF8(parent.ID[:min(len(parent.ID), maxID-len(own))], "") + own
}

// tellChild adds to a checkpoint the start of a child run, or the request that it stop.
func (d *driver) tellChild(c *store.Checkpoint, w run.Change) {
	id, now := childID(d.record.Run, w.ID), time.Now()
	refuse := func(format string, limit int) {
		c.Sent = append(c.Sent, store.Post{To: d.record.ID, Event: store.Event{
			At: now, Kind: run.Failed, Task: w.ID, Message: fmt.Sprintf(format, limit),
		}})
	}
	switch root := cmp.Or(d.record.Root, d.record.ID); {
	case w.Starts && d.grants.Depth >= maxDepth:
		refuse("child runs nest past the limit of %d", maxDepth)
	case w.Starts && !d.engine.census.admit(d.engine.store, d.engine.key(root)):
		refuse("one run's descendants are past the limit of %d at once", maxTree)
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
