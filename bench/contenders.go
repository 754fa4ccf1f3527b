package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // lets DBOS use SQLite

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
)

var summing = sync.OnceValues(func() (*tarry.Program, error) {
	return tarry.Compile(context.Background(), "sum.ml", []byte(`external step : int -> int = "step"
let rec sum total n = if n <= 0 then total else sum (total + step n) (n - 1)
let main n = sum 0 n`), tarry.Options{})
})

type tarryContender struct{ *durable.Engine }

func openTarry(database string, step stepFunc) (contender, error) {
	engine, err := durable.Open(context.Background(), database, durable.Options{
		Tasks: tarry.Tasks{"step": tarry.Task(step)}, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	return tarryContender{engine}, nil
}

func resultOf(run *durable.Run, err error) (func() (int, error), error) {
	return func() (sum int, err error) {
		err = run.Result(context.Background(), &sum)
		return sum, err
	}, err
}

func (c tarryContender) start(id string, n int) (func() (int, error), error) {
	program, err := summing()
	if err != nil {
		return nil, err
	}
	return resultOf(c.Start(context.Background(), program, id, n))
}

func (c tarryContender) find(id string) (func() (int, error), error) {
	return resultOf(c.Run(context.Background(), id))
}

func (c tarryContender) close() error { return c.Close() }

type dbosContender struct {
	ctx  dbos.Context
	step stepFunc
}

// openFlushing opens SQLite as DBOS would, but so that it flushes each commit, or PostgreSQL.
func openFlushing(database string) (*sql.DB, error) {
	if isPostgres(database) {
		return sql.Open("pgx", database)
	}
	db, err := sql.Open("sqlite", "file:"+database+"?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=foreign_keys(ON)"+
		"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)")
	if err == nil {
		db.SetMaxOpenConns(8)
		db.SetMaxIdleConns(8)
	}
	return db, err
}

func openDBOS(database string, step stepFunc) (_ contender, err error) {
	config := dbos.Config{AppName: "bench", ApplicationVersion: "1", Logger: slog.New(slog.DiscardHandler)}
	if isPostgres(database) {
		var u *url.URL
		if u, err = url.Parse(database); err == nil {
			config.DatabaseURL, config.DatabaseSchema = database, u.Query().Get("search_path")
		}
	} else {
		config.SQLiteSystemDB, err = openFlushing(database)
	}
	if err != nil {
		return nil, err
	}
	c := &dbosContender{step: step}
	if c.ctx, err = dbos.NewContext(context.Background(), config); err != nil {
		return nil, err
	}
	dbos.RegisterWorkflow(c.ctx, c.sum)
	return c, dbos.Launch(c.ctx)
}

func (c *dbosContender) sum(ctx dbos.Context, n int) (total int, err error) {
	for ; n > 0 && err == nil; n-- {
		var reply int
		reply, err = dbos.RunAsStep(ctx, func(ctx context.Context) (int, error) { return c.step(ctx, n) })
		total += reply
	}
	return total, err
}

// handleResult polls often, so that DBOS is not timed on the second that it would otherwise sleep for.
func handleResult(handle dbos.WorkflowHandle[int], err error) (func() (int, error), error) {
	return func() (int, error) { return handle.GetResult(dbos.WithHandlePollingInterval(5 * time.Millisecond)) }, err
}

func (c *dbosContender) start(id string, n int) (func() (int, error), error) {
	return handleResult(dbos.RunWorkflow(c.ctx, c.sum, n, dbos.WithWorkflowID(id)))
}

func (c *dbosContender) find(id string) (func() (int, error), error) {
	return handleResult(dbos.RetrieveWorkflow[int](c.ctx, id))
}

func (c *dbosContender) close() error { return dbos.Shutdown(c.ctx, time.Minute) }

// floor times the least that a load could ask of the database: one statement and one flush for each step of all the
// runs that go at once, which updates a row for each.
func (l load) floor(s site) (took lap, err error) {
	if l.resumed {
		return took, nil
	}
	err = s.with(func(database string) error {
		db, err := openFlushing(database)
		if err != nil {
			return err
		}
		defer func() { _ = db.Close() }() // the database is about to be dropped
		setUp := `CREATE TABLE run (id BIGINT PRIMARY KEY, step BIGINT)`
		if db.SetMaxOpenConns(1); !isPostgres(database) {
			setUp += `; PRAGMA wal_autocheckpoint = 100` // a log that has stopped growing flushes faster
		}
		_, err = db.Exec(setUp)
		for id := 0; id < l.atOnce && err == nil; id++ {
			_, err = db.Exec(fmt.Sprintf(`INSERT INTO run VALUES (%d, 0)`, id))
		}
		update, failure := db.Prepare(`UPDATE run SET step = $1`)
		if err = errors.Join(err, failure); err != nil {
			return err
		}
		took, err = s.time(func() (err error) {
			for step := 1; step <= l.runs*l.steps/l.atOnce && err == nil; step++ {
				_, err = update.Exec(step)
			}
			return err
		})
		return err
	})
	return took, err
}
