package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
)

// Version N of the schema is the first N of these files, which never change once released.
//
//go:embed migrations/*.sql
var migrations embed.FS

func schemaVersion(q *session) (version int, err error) {
	var tables int
	err = q.row(`SELECT count(*) FROM sqlite_master WHERE name = 'tarry_migration'`).Scan(&tables)
	if err == nil && tables > 0 {
		err = q.row(`SELECT coalesce(max(version), 0) FROM tarry_migration`).Scan(&version)
	}
	return version, err
}

// migrate brings the schema up to date from the version that was found, which another process may be doing too.
func (s *Store) migrate(ctx context.Context, found int) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	switch {
	case err != nil || found == len(names):
		return err
	case found > len(names):
		return fmt.Errorf("a newer Tarry wrote it: its schema is version %d, and this one knows %d", found, len(names))
	}
	// The mode stays with the file. Changing it can report a busy database without first waiting.
	err = whileBusy(ctx, func() error {
		_, err := s.db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		return err
	})
	if err != nil {
		return err
	}
	return s.write(func(q *session) error {
		if err := q.script(`CREATE TABLE IF NOT EXISTS tarry_migration (version BIGINT PRIMARY KEY)`); err != nil {
			return err
		}
		version, err := schemaVersion(q)
		for ; err == nil && version < len(names); version++ {
			err = applyMigration(q, names[version], version+1)
		}
		return err
	})
}

func applyMigration(q *session, name string, version int) error {
	text, err := migrations.ReadFile(name)
	if err != nil {
		return err
	}
	if err := q.script(string(text)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return q.exec(`INSERT INTO tarry_migration (version) VALUES ($1)`, version)
}
