// Package storetest gives tests and benchmarks their databases.
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Variable names the environment variable that holds the URL of a PostgreSQL database for tests.
const Variable = "TARRY_TEST_POSTGRES"

// Each runs a test on each kind of database, with the name of a new one.
func Each(t *testing.T, test func(t *testing.T, name string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns the path of a file that does not exist yet.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "tarry.db") }

// Need skips the test unless PostgreSQL is to be tested, and returns the URL of the database.
func Need(t testing.TB) string {
	t.Helper()
	database := os.Getenv(Variable)
	if database == "" {
		t.Skipf("to test on PostgreSQL, set %s to the postgres:// URL of a database in which to make schemas", Variable)
	}
	return database
}

// Postgres returns the URL of an empty schema that lasts as long as the test, or else skips the test.
func Postgres(t testing.TB) string {
	t.Helper()
	schema, drop, err := NewSchema(Need(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Error(err)
		}
	})
	return schema
}

// NewSchema adds a schema to the database at a URL, and returns a URL that leads into it.
func NewSchema(database string) (schema string, drop func() error, err error) {
	u, err := url.Parse(database)
	if err != nil {
		return "", nil, err
	}
	name, query := "tarry_test_"+strings.ToLower(rand.Text()), u.Query()
	query.Set("search_path", name)
	u.RawQuery = query.Encode()
	drop = func() error { return execute(database, `DROP SCHEMA `+name+` CASCADE`) }
	return u.String(), drop, execute(database, `CREATE SCHEMA `+name)
}

func execute(database, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
