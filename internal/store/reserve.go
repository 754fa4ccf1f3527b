package store

import (
	"errors"
	"time"
)

// A reservation lets a long transaction commit among short ones. Other writers of its variables wait until it ends, but
// it is only a mark on their rows, and so holds up nothing else in the database. No result depends on it: each commit
// still checks all that it read.
type reservation struct {
	run   string
	until time.Time
}

// maxReservation is the longest that a variable is reserved for.
const maxReservation = 10 * time.Second

var errReserved = errors.New("another run's transaction has reserved a shared variable")

// holder is empty if the reservation is over, or was made by a clock that is far ahead.
func (r reservation) holder() string {
	if left := time.Until(r.until); left <= 0 || left > 2*maxReservation {
		return ""
	}
	return r.run
}

func (c *cell) reservedAgainst(run string) bool { return c.reserver != "" && c.reserver != run }

func (locked cells) reservedAgainst(run string) bool {
	for _, c := range locked {
		if c.reservedAgainst(run) {
			return true
		}
	}
	return false
}

// Reserve waits until no other run has any of these variables reserved, and then keeps others from writing them, until
// the run commits a transaction on them, or Unreserve, or the end of the term.
func (s *Store) Reserve(r *Run, vars []Var, term time.Duration) error {
	return s.markReserved(r, vars, func(q *session, locked cells) error {
		if locked.reservedAgainst(r.ID) {
			return errReserved
		}
		until := time.Now().Add(min(term, maxReservation))
		for _, c := range locked {
			c.reserve(q, reservation{r.ID, until})
		}
		return nil
	})
}

// Unreserve gives up those of the variables that the run still has reserved.
func (s *Store) Unreserve(r *Run, vars []Var) error {
	return s.markReserved(r, vars, func(q *session, locked cells) error {
		for _, c := range locked {
			if c.reserver == r.ID {
				c.reserve(q, reservation{})
			}
		}
		return nil
	})
}

func (s *Store) markReserved(r *Run, vars []Var, mark func(*session, cells) error) error {
	do := func(q *session) error {
		locked, err := lockVars(q, placesOf(r.Namespace, vars))
		if err != nil {
			return err
		}
		return mark(q, locked)
	}
	return repeat(r.holder.context(), func() error { return s.enqueue(&write{do: do}) }, s.Transient)
}

func (c *cell) reserve(q *session, r reservation) {
	q.exec(`UPDATE tarry_var SET reserver = $3, reserved = $4 /*FROM*/ WHERE namespace = $1 AND slot = $2`,
		c.namespace, c.slot, r.run, instant(r.until))
}
