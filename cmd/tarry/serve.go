package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
	"github.com/tarry/tarry/internal/web"
)

const loopback = "127.0.0.1"

type serveCommand struct {
	session
	source  sourceFlags
	listen  string
	hosts   []string
	maxRuns int
	grace   time.Duration
	token   string // empty if one is to be made
}

func newServeCommand(c *console) *cobra.Command {
	s := &serveCommand{session: session{console: c}}
	command := &cobra.Command{
		Use:   "serve FILE...",
		Short: "Be a worker, with an HTTP API for these programs and a page for looking at runs",
		Long: `Drive every run in the namespace whose tasks are served here, and answer HTTP requests:
a JSON API under /api, a page at /, and /healthz and /metrics.

A request starts a program by its file's name without .ml. It needs the bearer token in
TARRY_TOKEN; if that is not set, one is made and printed. SIGTERM or Ctrl-C lets the
tasks under way finish, and the runs carry on with the next worker.`,
		Example: `  tarry serve order.ml --task '*=sh shop.sh'
  curl localhost:8277/api/runs -H "Authorization: Bearer $TARRY_TOKEN" \
    -d '{"program": "order", "id": "order-42", "args": ["tea", 3]}'`,
		Args: needs("FILE", "FILE..."),
		RunE: func(command *cobra.Command, paths []string) error {
			if err := cmp.Or(s.prepare(), s.prepareServer()); err != nil {
				return err
			}
			return s.run(command.Context(), paths)
		},
	}
	flags := command.Flags()
	s.registerMeans(flags)
	flags.StringVar(&s.source.entry, "entry", "", "the function to start from in each file, by `NAME` (default main)")
	flags.BoolVar(&s.source.unbounded, "unbounded", false, "allow an entry whose steps have no certified bound")
	flags.StringVar(&s.listen, "listen", loopback+":8277", "the `[HOST:]PORT` to listen on; port 0 takes a free one")
	flags.StringArrayVar(&s.hosts, "allow-host", nil, "also answer requests for the host of this `NAME`")
	flags.IntVar(&s.maxRuns, "max-runs", 256, "drive at most `N` runs at once; those that wait do not count")
	flags.DurationVar(&s.grace, "grace", 20*time.Second, "how long tasks and requests have to finish at a stop")
	return command
}

// prepareServer takes a missing host to mean loopback, where Go would take it to mean every interface.
func (s *serveCommand) prepareServer() error {
	if !strings.Contains(s.listen, ":") {
		s.listen = ":" + s.listen
	}
	host, port, err := net.SplitHostPort(s.listen)
	if _, wrongPort := strconv.ParseUint(port, 10, 16); err != nil || wrongPort != nil {
		return usagef("--listen: expected a port, or HOST:PORT such as 127.0.0.1:8277")
	}
	for _, name := range s.hosts {
		if _, _, err := net.SplitHostPort(name); err == nil || name == "" || strings.ContainsAny(name, "/*[") {
			return usagef("--allow-host: expected a name or an address alone, such as tarry.example.com, and not %q", name)
		}
	}
	if s.maxRuns < 1 {
		return usagef("--max-runs: expected 1 or more")
	}
	host = cmp.Or(host, loopback)
	s.listen, s.hosts = net.JoinHostPort(host, port), append(s.hosts, host)

	s.token = strings.TrimSpace(os.Getenv("TARRY_TOKEN"))
	if strings.ContainsFunc(s.token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return usagef("TARRY_TOKEN may hold only printable ASCII, and no spaces")
	}
	return nil
}

func (s *serveCommand) run(ctx context.Context, paths []string) error {
	programs, err := s.load(ctx, paths)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.listen)
	if err != nil {
		return withHint(err, "Choose another address with --listen.")
	}
	defer func() { _ = listener.Close() }() // the server has closed it already, if it came to serve

	ctx, stop := interruptible(ctx)
	defer stop()
	return s.database.with(ctx, store.Open, func(db *store.Store) error {
		site := &web.Server{
			Store: db, Engine: s.newEngine(db), Programs: programs, Limits: s.limitsOrDefaults(),
			Token: cmp.Or(s.token, rand.Text()), Hosts: s.hosts,
			Metrics: web.NewMetrics(), Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)), Stopping: ctx,
		}
		site.Engine.Observe = func(o engine.Observation) {
			site.Metrics.Observe(o)
			if o.Kind == run.Stuck || o.Kind == run.Raised || o.Kind == run.UndoFailed {
				site.Logger.Warn("tarry: a run is in trouble", "run", o.Run.ID, "event", o.Kind, "why", brief(o.Message))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(programs)) {
			if err := site.Engine.Declare(ctx, programs[name].Core, site.Limits); err != nil {
				return explain(err, programs[name].Entry.Func.Span)
			}
		}
		s.greet(site, listener.Addr().(*net.TCPAddr))
		if site.Scheduler, err = site.Engine.NewScheduler(s.maxRuns, site.Logger); err != nil {
			return err
		}
		return site.Serve(listener, s.grace)
	})
}

// load refuses whatever `tarry run` would, so that no request finds out later.
func (s *serveCommand) load(ctx context.Context, paths []string) (map[string]web.Program, error) {
	programs := map[string]web.Program{}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".ml")
		if _, taken := programs[name]; taken {
			return nil, usagef("two of the files would be served as %q", name)
		}
		src, err := readSource(path)
		if err != nil {
			return nil, err
		}
		p, entry, err := s.source.compileEntry(ctx, s.console, path, src, cmp.Or(s.source.entry, mainEntry))
		if err != nil {
			return nil, err
		}
		if _, err := run.BindLineage(p, entry, s.tasks.Find, s.howToServe); err != nil {
			return nil, err
		}
		programs[name] = web.Program{Core: p, Entry: entry}
	}
	return programs, nil
}

// greet prints only a token that it has made. In the fragment of a link, that reaches no server's log.
func (s *serveCommand) greet(site *web.Server, at *net.TCPAddr) {
	address := at.String()
	if at.IP.IsUnspecified() {
		address = net.JoinHostPort(loopback, strconv.Itoa(at.Port))
	}
	fmt.Fprintf(s.stderr, "serving %s at http://%s, with the runs in %s\n",
		strings.Join(slices.Sorted(maps.Keys(site.Programs)), ", "), address, s.database.place())
	if s.token == "" {
		fmt.Fprintf(s.stderr, "token: %s\npage:  http://%s/#token=%[1]s\n", site.Token, address)
	}
	if !at.IP.IsLoopback() {
		fmt.Fprintf(s.stderr, "other machines can reach %s, and the token travels unencrypted: put TLS in front of it\n", at)
	}
}
