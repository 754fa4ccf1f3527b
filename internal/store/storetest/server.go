package storetest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// ErrNotInstalled says that PostgreSQL's server programs were not found.
var ErrNotInstalled = errors.New("PostgreSQL's pg_ctl is neither on PATH nor under /usr/lib/postgresql")

// A Server is a PostgreSQL server of one's own, on a free port of the loopback address, with the default settings and
// its data in a temporary folder. It is for those who must restart it, or have it to themselves.
type Server struct {
	URL string

	control, folder string
	port            int
}

// StartServer makes a server and starts it. The caller must close it.
func StartServer() (_ *Server, err error) {
	s := &Server{}
	if s.control, err = exec.LookPath("pg_ctl"); err != nil {
		installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl") // the pattern is well formed
		if len(installed) == 0 {
			return nil, ErrNotInstalled
		}
		s.control = slices.Max(installed)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.URL = fmt.Sprintf("postgres://tarry@127.0.0.1:%d/postgres?sslmode=disable", s.port)
	if s.folder, err = os.MkdirTemp("", "tarry-postgres-"); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if os.Geteuid() == 0 {
		err = run("chown", "postgres", s.folder)
	}
	if err == nil {
		err = s.command("initdb", "-o", "--auth=trust --username=tarry --encoding=UTF8 --locale=C --no-sync")
	}
	if err = errors.Join(err, listener.Close()); err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.folder))
	}
	return s, nil
}

func (s *Server) start() error {
	return s.command("start", "--log", filepath.Join(s.folder, "log"),
		"-o", fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories=", s.port))
}

// Crash stops the server with no warning and no checkpoint, and starts it again.
func (s *Server) Crash() error {
	return errors.Join(s.command("stop", "--mode", "immediate"), s.start())
}

// Restart shuts the server down in good order, and starts it again.
func (s *Server) Restart() error { return errors.Join(s.command("stop", "--mode", "fast"), s.start()) }

// Folder returns the folder that has the server's data.
func (s *Server) Folder() string { return s.folder }

// Close stops the server and deletes its data.
func (s *Server) Close() error {
	return errors.Join(s.command("stop", "--mode", "immediate"), os.RemoveAll(s.folder))
}

func (s *Server) command(args ...string) error {
	args = append([]string{s.control, "--silent", "--pgdata", s.folder}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"runuser", "-u", "postgres", "--"}, args...)
	}
	return run(args...)
}

func run(args ...string) error {
	command := exec.Command(args[0], args[1:]...)
	command.Dir = os.TempDir()
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
