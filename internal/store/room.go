package store

import (
	"fmt"
	"sync"
	"time"
)

// maxUnread is the most letters that Post leaves in one inbox. A run reads them all whenever it wakes.
const maxUnread = 10_000

// Measuring an inbox takes time for each letter in it. So having measured a long one, a process allows itself a share
// of the room that is left, and does not look again until it has used that, or a little time has passed. The shares
// shrink to nothing as the inbox fills, so a lone sender is refused at exactly the limit.
const (
	shortInbox    = 64
	sharesOfRoom  = 32
	allowanceTerm = time.Second
)

// A bulk is an amount of letters.
type bulk struct{ letters, bytes int64 }

type allowances struct {
	mu    sync.Mutex
	since time.Time
	left  map[Key]bulk
}

// spend reports whether a letter of this size is within the allowance for a run, and if so takes it from that.
func (a *allowances) spend(key Key, size int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.since) > allowanceTerm {
		a.since, a.left = time.Now(), map[Key]bulk{}
	}
	left := a.left[key]
	if left.letters == 0 || left.bytes < size {
		delete(a.left, key)
		return false
	}
	a.left[key] = bulk{left.letters - 1, left.bytes - size}
	return true
}

func (a *allowances) grant(key Key, free bulk) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.left[key] = bulk{free.letters / sharesOfRoom, free.bytes / sharesOfRoom}
}

const measureInbox = `SELECT count(*), CAST(coalesce(sum(size), 0) AS BIGINT) FROM tarry_inbox
	WHERE namespace = $1 AND run = $2`

// checkRoom takes no lock, so on PostgreSQL each sender of one instant may take the last place.
func (s *Store) checkRoom(q *session, key Key, e Event, room int64) error {
	if s.allowances.spend(key, e.size()) {
		return nil
	}
	var held bulk
	q.ask(func(row scanner) error { return row.Scan(&held.letters, &held.bytes) },
		measureInbox, key.Namespace, key.ID)
	err := q.flush()
	switch free := (bulk{maxUnread - held.letters - 1, room - held.bytes - e.size()}); {
	case err != nil:
		return err
	case free.letters < 0:
		return fmt.Errorf("%w: the limit is %d", ErrInboxFull, maxUnread)
	case free.bytes < 0:
		return fmt.Errorf("%w: with this one they would pass its memory limit of %d bytes", ErrInboxFull, room)
	case held.letters > shortInbox:
		s.allowances.grant(key, free)
	}
	return nil
}
