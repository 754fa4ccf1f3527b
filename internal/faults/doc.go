// Package faults is only tests. They run durable workers as processes, and kill them, pause them, restart their
// database and fill its disk, and then check what became of the runs.
//
// The default is short. For the full length:
//
//	go test ./internal/faults -run Storm -v -runs 1000 -faults 60
//
// The tests on PostgreSQL need TARRY_TEST_POSTGRES to be set. Those that restart it start a server of their own.
package faults
