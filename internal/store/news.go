package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// News says what may have happened in a namespace. It only shortens the wait for the next poll, and may be lost.
type News uint8

// The kinds of news, which combine.
const (
	Ready   News = 1 << iota // a run that nobody holds has work, or soon will
	Letters                  // a run has a new letter
	Stopped                  // a run is no longer active, by another process's doing
)

// soon is how near a run's next work must be to be news. Polling finds the rest in time.
const soon = time.Second

// A notice is the news of one transaction.
type notice struct {
	news   map[string]News
	born   []Key
	halted []*Record
}

func (n *notice) add(namespace string, news News) {
	if n.news == nil {
		n.news = map[string]News{}
	}
	n.news[namespace] |= news
}

func (n *notice) stopped(r *Record) {
	n.add(r.Namespace, Stopped)
	n.halted = append(n.halted, r)
}

func (n *notice) created(key Key) {
	n.add(key.Namespace, Ready)
	n.born = append(n.born, key)
}

// A Listener is told of a namespace's news. Its functions must not block.
type Listener struct {
	Namespace string
	Hear      func(News)

	// These two are told only of what is done through the same store.
	Created func(id string)
	Stopped func(*Record) // which has its Run and its Outcome alone
}

type news struct {
	mu        sync.Mutex
	listeners map[*Listener]bool
}

func (n *news) tell(namespace string, news News, details notice) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for l := range n.listeners {
		if l.Namespace != namespace {
			continue
		}
		for _, key := range details.born {
			if key.Namespace == namespace {
				l.Created(key.ID)
			}
		}
		for _, r := range details.halted {
			if r.Namespace == namespace {
				l.Stopped(r)
			}
		}
		if news != 0 {
			l.Hear(news)
		}
	}
}

// Listen tells l of what is committed through this store, and on PostgreSQL through any other, until stop is called.
func (s *Store) Listen(l *Listener) (stop func()) {
	s.news.mu.Lock()
	defer s.news.mu.Unlock()
	if s.news.listeners == nil {
		s.news.listeners = map[*Listener]bool{}
		s.overhear(func(namespace string, news News) { s.news.tell(namespace, news, notice{}) })
	}
	s.news.listeners[l] = true
	return func() {
		s.news.mu.Lock()
		defer s.news.mu.Unlock()
		delete(s.news.listeners, l)
	}
}

func (s *Store) publish(n notice) {
	for namespace, news := range n.news {
		s.news.tell(namespace, news&^Stopped, n)
		s.proclaim(namespace, news)
	}
}

// A herald carries news between processes.
type herald interface {
	proclaim(namespace string, news News)
	overhear(hear func(namespace string, news News))
}

type noHerald struct{}

func (noHerald) proclaim(string, News)       {}
func (noHerald) overhear(func(string, News)) {}

const (
	notifyInterval = 10 * time.Millisecond // the least between two notifications of one process
	notifyTimeout  = time.Second
	relistenPause  = time.Second
)

// A notifier is PostgreSQL's herald. It sends NOTIFY on its own, after the commit, because a transaction that holds one
// takes a lock that all such transactions in the server share until it has been flushed.
type notifier struct {
	backend *postgres
	sender  string // lets a process tell its own notifications

	mu      sync.Mutex
	unsent  notice
	pending chan struct{}

	ctx    context.Context
	stop   context.CancelFunc
	active sync.WaitGroup
}

func (n *notifier) startNotifying(b *postgres) {
	n.backend, n.sender, n.pending = b, rand.Text(), make(chan struct{}, 1)
	n.ctx, n.stop = context.WithCancel(context.Background())
	n.active.Go(func() {
		for n.ctx.Err() == nil {
			select {
			case <-n.pending:
				n.send()
				n.pause(notifyInterval)
			case <-n.ctx.Done():
			}
		}
		n.send() // a command's last word
	})
}

func (n *notifier) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-n.ctx.Done():
	}
}

func (n *notifier) stopNotifying() {
	n.stop()
	n.active.Wait()
}

func (n *notifier) proclaim(namespace string, news News) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.unsent.add(namespace, news)
	select {
	case n.pending <- struct{}{}:
	default:
	}
}

func (n *notifier) send() {
	n.mu.Lock()
	unsent := n.unsent.news
	n.unsent.news = nil
	n.mu.Unlock()
	if len(unsent) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	defer cancel()
	_ = n.backend.use(ctx, func(l link) error { // polling makes up for a loss
		q := session{link: l}
		for namespace, news := range unsent {
			q.exec(`SELECT pg_notify('tarry', $1) /*FROM*/`, fmt.Sprint(n.sender, " ", uint8(news), " ", namespace))
		}
		return q.flush()
	})
}

func (n *notifier) overhear(hear func(string, News)) {
	n.active.Go(func() {
		for ; n.ctx.Err() == nil; n.pause(relistenPause) {
			_ = n.listen(hear) // as above
		}
	})
}

// listen has a connection of its own, since a pool of the caller's may have only one.
func (n *notifier) listen(hear func(string, News)) error {
	var config *pgx.ConnConfig
	if err := n.backend.use(n.ctx, func(l link) error { config = l.(pgxLink).conn.Config(); return nil }); err != nil {
		return err
	}
	config.OnNotification = nil // it would deliver to the connection that it was copied from
	conn, err := pgx.ConnectConfig(n.ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(n.ctx) }()
	if _, err := conn.Exec(n.ctx, `LISTEN tarry`); err != nil {
		return err
	}
	for {
		heard, err := conn.WaitForNotification(n.ctx)
		if err != nil {
			return err
		}
		if words := strings.SplitN(heard.Payload, " ", 3); len(words) == 3 && words[0] != n.sender {
			news, _ := strconv.ParseUint(words[1], 10, 8) // anything else is no news
			hear(words[2], News(news))
		}
	}
}
