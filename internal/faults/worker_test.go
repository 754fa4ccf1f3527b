//go:build unix

package faults

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"modernc.org/sqlite"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// orders tell a copy of the test program to be a worker, until its standard input ends.
type orders struct {
	Database, Ledger, Name string
	Lease, TaskTime        time.Duration
	Places                 int

	DieAt     int64  // the boundary at which it kills itself: 2n-1 is just before its nth commit, and 2n just after
	FileLimit uint64 // the size that no file may grow past, until it gets SIGUSR1
}

const ordersVariable = "TARRY_FAULTS_WORKER"

func TestMain(m *testing.M) {
	text := os.Getenv(ordersVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	var o orders
	check(json.Unmarshal([]byte(text), &o))
	o.serve()
}

// options serve step, which doubles a number, and writes each delivery in the ledger.
func (o orders) options() durable.Options {
	ledger := must(os.OpenFile(o.Ledger, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	step := func(ctx context.Context, n int) (int, error) {
		must(fmt.Fprintln(ledger, o.Name, n, tarry.AttemptOf(ctx).Key))
		select {
		case <-time.After(o.TaskTime):
			return 2 * n, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return durable.Options{
		Namespace: namespace, Tasks: tarry.Tasks{"step": tarry.Task(step)}, Lease: o.Lease, MaxRuns: o.Places,
		Logger: slog.New(slog.NewTextHandler(os.Stdout, nil)),
	}
}

func (o orders) serve() {
	ctx, options := context.Background(), o.options()
	if o.FileLimit > 0 {
		limitFiles(o.FileLimit)
	}
	if o.DieAt > 0 {
		must(durable.OpenDB(ctx, sql.OpenDB(&mortal{path: o.Database, dieAt: o.DieAt}), options))
	} else {
		for _, err := durable.Open(ctx, o.Database, options); err != nil; _, err = durable.Open(ctx, o.Database, options) {
			fmt.Println("opening:", err)
			time.Sleep(100 * time.Millisecond) // as whatever supervises a service would
		}
	}
	must(io.Copy(io.Discard, os.Stdin))
}

func limitFiles(size uint64) {
	var before syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	limited := before
	must(fmt.Sscan(fmt.Sprint(size), &limited.Cur)) // whose type differs between systems
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limited))
	freed := make(chan os.Signal, 1)
	signal.Notify(freed, syscall.SIGUSR1)
	go func() {
		<-freed
		check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))
	}()
}

// A mortal is a SQLite driver that kills its process at one of the boundaries of the transactions that write.
type mortal struct {
	path       string
	dieAt      int64
	boundaries atomic.Int64
}

func (*mortal) Driver() driver.Driver { return &sqlite.Driver{} }

func (m *mortal) Connect(context.Context) (driver.Conn, error) {
	conn, err := m.Driver().Open(m.path)
	return &mortalConn{Conn: conn, mortal: m}, err
}

func (m *mortal) boundary() {
	if m.boundaries.Add(1) == m.dieAt {
		check(syscall.Kill(os.Getpid(), syscall.SIGKILL))
		select {}
	}
}

type mortalConn struct {
	driver.Conn
	mortal  *mortal
	writing bool
}

func (c *mortalConn) Prepare(query string) (driver.Stmt, error) {
	statement, err := c.Conn.Prepare(query)
	return mortalStatement{statement, c, query}, err
}

type mortalStatement struct {
	driver.Stmt
	conn  *mortalConn
	query string
}

func (s mortalStatement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	if strings.HasPrefix(s.query, "BEGIN") {
		s.conn.writing = s.query == "BEGIN IMMEDIATE"
	} else if s.query == "COMMIT" && s.conn.writing {
		s.conn.mortal.boundary()
		defer s.conn.mortal.boundary()
	}
	return s.Stmt.(driver.StmtExecContext).ExecContext(ctx, args)
}

// A worker is a process.
type worker struct {
	orders
	process *os.Process
	log     string        // the path of its output
	gone    chan struct{} // is closed once it has ended
}

func spawn(t *testing.T, o orders) *worker {
	w := &worker{orders: o, log: filepath.Join(filepath.Dir(o.Ledger), o.Name+".log"), gone: make(chan struct{})}
	log := must(os.Create(w.log))
	command := exec.Command(must(os.Executable()))
	command.Env = append(os.Environ(), ordersVariable+"="+string(must(json.Marshal(o))))
	command.Stdout, command.Stderr = log, os.Stderr
	must(command.StdinPipe()) // it stays open until the worker or the test ends
	check(command.Start())
	check(log.Close())
	w.process = command.Process
	go func() {
		defer close(w.gone)
		if _ = command.Wait(); command.ProcessState.Exited() { // a worker is only ever killed
			t.Errorf("%s ended by itself: %v", o.Name, command.ProcessState)
		}
	}()
	t.Cleanup(w.kill)
	return w
}

func (w *worker) kill() {
	_ = w.process.Kill() // it may have died already
	<-w.gone
}

func (w *worker) signal(s syscall.Signal) { check(w.process.Signal(s)) }

func (w *worker) logged(text string) bool {
	return strings.Contains(string(must(os.ReadFile(w.log))), text)
}
