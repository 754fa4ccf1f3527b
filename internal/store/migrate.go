package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

// Version N of the schema is the first N of these files, which never change once released.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) schemaVersion(q *session) (int, error) {
	if found, err := s.hasSchema(q); !found {
		return 0, err
	}
	return one(q, scanOne[int], `SELECT coalesce(max(version), 0) FROM tarry_migration`)
}

// migrate brings the schema up to date, which another process may be doing too.
func (s *Store) migrate(ctx context.Context, create bool) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	err = s.read(ctx, func(q *session) (err error) {
		version, err = s.schemaVersion(q)
		return err
	})
	switch {
	case err != nil || version == len(names):
		return err
	case version > len(names):
		return fmt.Errorf("a newer Tarry wrote it: its schema is version %d, and this one knows %d", version, len(names))
	case version == 0 && !create:
		return ErrNoDatabase
	}
	if err = s.applyMigrations(ctx, names); err != nil && version > 0 {
		return fmt.Errorf("migrating its schema from version %d to %d, as even reading it requires: %w", version, len(names), err)
	}
	return err
}

func (s *Store) applyMigrations(ctx context.Context, names []string) error {
	if err := s.tune(ctx); err != nil {
		return err
	}
	lock, dialect := s.migrating()
	apply := func(q *session) error {
		q.exec(lock)
		version, err := s.schemaVersion(q)
		for ; err == nil && version < len(names); version++ {
			err = applyMigration(q, names[version], version+1, dialect)
		}
		return err
	}
	ctx = context.WithValue(ctx, unhurried{}, true)
	return repeat(ctx, func() error { return s.transact(ctx, writing, apply) }, s.contended)
}

// unhurried marks the context of a transaction that may outlast patience, as building an index of every run may.
type unhurried struct{}

func applyMigration(q *session, name string, version int, dialect *strings.Replacer) error {
	text, err := migrations.ReadFile(name)
	if err != nil {
		return err
	}
	if err := q.script(dialect.Replace(string(text))); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	_, err = q.change(`INSERT INTO tarry_migration (version) VALUES ($1)`, version)
	return err
}
