package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// No client can hold a connection for ever by being slow.
const (
	headerPatience = 10 * time.Second
	bodyPatience   = time.Minute
	replyPatience  = maxWait + 2*time.Minute
	idlePatience   = 2 * time.Minute
	maxHeader      = 64 << 10
)

// Serve answers requests until Stopping ends, and then shuts down both itself and the scheduler. The requests and the
// tasks under way have grace to finish. A task that is cut off then is no error: the next worker delivers it again.
func (s *Server) Serve(listener net.Listener, grace time.Duration) (err error) {
	server := &http.Server{
		Handler: s.handler(), ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelError),
		ReadHeaderTimeout: headerPatience, ReadTimeout: headerPatience + bodyPatience, WriteTimeout: replyPatience,
		IdleTimeout: idlePatience, MaxHeaderBytes: maxHeader,
	}
	broken := make(chan error, 1)
	go func() { broken <- server.Serve(listener) }()
	select {
	case err = <-broken:
	case <-s.Stopping.Done():
	}

	s.Logger.Info("tarry: stopping once the tasks under way have finished", "grace", grace)
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	drained := make(chan error, 1)
	go func() { drained <- s.Scheduler.Shutdown(ctx) }()
	if server.Shutdown(ctx) != nil {
		err = errors.Join(err, server.Close())
	}
	draining := <-drained
	if errors.Is(draining, context.DeadlineExceeded) {
		s.Logger.Warn("tarry: some tasks were cut off, and are left to the next worker")
		return err
	}
	return errors.Join(err, draining)
}
