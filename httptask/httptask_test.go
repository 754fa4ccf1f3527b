package httptask_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tarry/tarry"
	"github.com/tarry/tarry/durable"
	"github.com/tarry/tarry/httptask"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a server on loopback that notes each request.
type site struct {
	*httptest.Server
	host string

	mu   sync.Mutex
	seen []http.Header
}

func newSite(t *testing.T) *site {
	s := &site{}
	s.Server = httptest.NewServer(s)
	s.host = s.Listener.Addr().String()
	t.Cleanup(s.Close)
	return s
}

func (s *site) requests() []http.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.seen = append(s.seen, r.Header)
	s.mu.Unlock()
	body := must(io.ReadAll(r.Body))
	switch r.URL.Path {
	case "/redirect":
		w.Header().Set("Location", r.URL.RawQuery)
		w.WriteHeader(http.StatusFound)
	case "/switch":
		w.Header().Set("Connection", "Upgrade")
		w.Header().Set("Upgrade", "other")
		w.WriteHeader(http.StatusSwitchingProtocols)
		must(0, http.NewResponseController(w).Flush())
		<-r.Context().Done()
	case "/busy":
		w.WriteHeader(http.StatusServiceUnavailable)
	case "/drop":
		panic(http.ErrAbortHandler)
	case "/slow":
		<-r.Context().Done()
	case "/large":
		w.Header().Set("Content-Encoding", "gzip")
		packer := must(gzip.NewWriterLevel(w, gzip.BestSpeed))
		_, _ = packer.Write(make([]byte, 16<<20)) // the client hangs up
		_ = packer.Close()
	case "/version":
		_, _ = io.WriteString(w, r.Proto)
	default:
		_, _ = fmt.Fprintf(w, "%s %s%s", r.Method, body, r.Header.Get("X-Note"))
	}
}

const summary = `
let summary request =
  match request () with
  | { Http.status; body; headers } ->
      string_of_int status ^ " " ^ body ^ Option.value (List.assoc_opt "location" headers) ~default:""
  | exception Task_failed (_, why) -> "failed: " ^ why
  | exception Task_unknown _ -> "unknown"
`

// ask returns the summary of Http.request applied to these arguments, which may mention url.
func ask(t *testing.T, options httptask.Options, arguments, url string) string {
	t.Helper()
	source := summary + "let main (url : string) = summary (fun () -> Http.request " + arguments + ")"
	tasks := tarry.Tasks{httptask.Name: must(httptask.New(options))}
	program := must(tarry.Compile(t.Context(), "t.ml", []byte(source), tarry.Options{Tasks: tasks}))
	return must(must(tarry.Bind[string, string](program, "main")).Call(t.Context(), url))
}

func TestRequests(t *testing.T) {
	for _, c := range []struct {
		arguments, want string
		requests        int
	}{
		{`"get" url`, "200 GET ", 1},
		{`~body:"\xff" ~headers:[ ("x-note", "!") ] "PUT" url`, "200 PUT \xff!", 1},
		{`"GET" (url ^ "/redirect?/elsewhere")`, "302 /elsewhere", 1},
		{`"GET" (url ^ "/redirect?%zz")`, "302 %zz", 1},
		{`"GET" (url ^ "/switch")`, "failed: HTTP 101 Switching Protocols", 1},
		{`~headers:[ ("accept-encoding", "gzip") ] "GET" (url ^ "/large")`, "failed: the response is longer", 1},
		{`"POST" (url ^ "/busy")`, "503 ", 1},
		{`~retry:1 "POST" (url ^ "/busy")`, "503 ", 2},
		{`~retry:1 "POST" url`, "200 POST ", 1},
		{`"POST" (url ^ "/drop")`, "unknown", 1},
		{`~retry:1 "POST" (url ^ "/drop")`, "failed: EOF", 2},
		{`"GET" (url ^ "/drop")`, "failed: EOF", 1},
		{`~timeout:(Time.millis 300) "GET" (url ^ "/slow")`, "failed: timed out after 300ms", 1},
		{`~timeout:(Time.millis 300) "DELETE" (url ^ "/slow")`, "unknown", 1},
		{`~retry:3 "GET" (url ^ "/large")`, "failed: the response is longer than the limit of 15 MiB", 1},
		{`~headers:[ ("a", "b\r\nc: d") ] "GET" url`, "failed: the value of the header a has a line break", 0},
		{`~headers:[ ("a: b", "c") ] "POST" url`, `failed: "a: b" cannot be the name of a header`, 0},
		{`~headers:[ ("HOST", "other") ] "GET" url`, "failed: the header HOST cannot be set", 0},
		{`"GET /" url`, `failed: "GET /" cannot be the method`, 0},
		{`"trace" url`, `failed: "TRACE" cannot be the method`, 0},
		{`"GET" (url ^ "/\n")`, "failed: the URL is malformed", 0},
		{`"GET" (Regex.replace "^http" ~by:"ftp" url)`, "failed: the URL must begin with http", 0},
		{`"GET" (Regex.replace "//" ~by:"//me@" url)`, "failed: the URL cannot have a user name", 0},
	} {
		t.Run(c.arguments, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			got := ask(t, httptask.Options{Allow: []string{s.host}}, c.arguments, s.URL)
			if !strings.HasPrefix(got, c.want) || len(s.requests()) != c.requests {
				t.Fatalf("got %q after %d requests, want %q after %d", got, len(s.requests()), c.want, c.requests)
			}
			for _, header := range s.requests() {
				key := header.Get("Idempotency-Key")
				if (key != "") != strings.Contains(c.arguments, "retry") || key != s.requests()[0].Get("Idempotency-Key") {
					t.Errorf("an attempt has the key %q", key)
				}
			}
		})
	}
}

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	allowed, other := newSite(t), newSite(t)
	for _, options := range []httptask.Options{{}, {Allow: []string{allowed.host}}} {
		if got := ask(t, options, `~retry:9 "GET" url`, other.URL); got != "failed: the host "+other.host+" is not allowed" {
			t.Errorf("got %q", got)
		}
	}
	ask(t, httptask.Options{Allow: []string{allowed.host}}, `"GET" url`, allowed.URL+"/redirect?"+other.URL)
	if len(other.requests()) > 0 {
		t.Error("a host that was not allowed was reached")
	}
	everyPort, _, _ := net.SplitHostPort(other.host)
	if got := ask(t, httptask.Options{Allow: []string{everyPort}}, `"GET" url`, other.URL); got != "200 GET " {
		t.Errorf("got %q", got)
	}
}

func TestCredentialsGoToTheirHostAlone(t *testing.T) {
	own, other := newSite(t), newSite(t)
	options := httptask.Options{
		Allow:   []string{own.host, other.host},
		Headers: []httptask.Header{{Host: own.host, Name: "Authorization", Value: "secret"}},
	}
	for s, want := range map[*site]string{own: "[secret]", other: "[mine]"} {
		ask(t, options, `~headers:[ ("authorization", "mine") ] "GET" url`, s.URL)
		if got := fmt.Sprint(s.requests()[0]["Authorization"]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCredentialsNeedTLS(t *testing.T) {
	s := &site{}
	s.Server = httptest.NewUnstartedServer(s)
	s.EnableHTTP2 = true
	s.StartTLS()
	defer s.Close()
	// Every name leads to this server, whose certificate is for example.com.
	transport := s.Client().Transport.(*http.Transport).Clone()
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
	}
	options := httptask.Options{
		Allow: []string{"Example.com"}, Transport: transport,
		Headers: []httptask.Header{{Host: "example.com", Name: "X-Note", Value: "secret"}},
	}
	for url, want := range map[string]string{
		"https://EXAMPLE.com": "200 GET secret",
		"http://example.com":  "failed: example.com has credentials, so the URL must begin with https://",
	} {
		if got := ask(t, options, `"GET" url`, url); got != want {
			t.Errorf("%s: got %q", url, got)
		}
	}
	// Over HTTP/2 the transport would send a request again if its stream were reset.
	for arguments, want := range map[string]string{`"GET" url`: "200 HTTP/2.0", `"POST" url`: "200 HTTP/1.1"} {
		if got := ask(t, options, arguments, "https://example.com/version"); got != want {
			t.Errorf("%s: got %q", arguments, got)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for _, host := range []string{"", "*", "https://a.test", "a.test/path", "a.test:", "a.test:99999", "me@a.test", "::1", "é.test"} {
		if _, err := httptask.New(httptask.Options{Allow: []string{host}}); err == nil {
			t.Errorf("%q was accepted", host)
		}
	}
	for _, header := range []httptask.Header{
		{Host: "b.test", Name: "A", Value: "secret"},
		{Host: "a.test", Value: "secret"},
		{Host: "a.test", Name: "A", Value: "secret\n"},
	} {
		_, err := httptask.New(httptask.Options{Allow: []string{"a.test", "[::1]:80"}, Headers: []httptask.Header{header}})
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", header, err)
		}
	}
}

func TestAStoredRunKeepsItsHosts(t *testing.T) {
	first, later, folder := newSite(t), newSite(t), t.TempDir()
	open := func(hosts ...string) *durable.Engine {
		web := must(httptask.New(httptask.Options{
			Allow: hosts, Headers: []httptask.Header{{Host: hosts[0], Name: "Authorization", Value: "hunter2"}},
		}))
		options := durable.Options{Tasks: tarry.Tasks{httptask.Name: web}, Logger: slog.New(slog.DiscardHandler)}
		options.Hooks.Task = func(ctx context.Context, attempt func(context.Context) error) error { return attempt(ctx) }
		return must(durable.Open(t.Context(), filepath.Join(folder, "runs.db"), options))
	}
	program := must(tarry.Compile(t.Context(), "t.ml", []byte(summary+`
external go : unit -> unit = "go" [@@signal]
let main urls = go (); List.map (fun url -> summary (fun () -> Http.request "GET" url)) urls`), tarry.Options{}))
	urls := []string{first.URL, later.URL}

	engine := open(first.host)
	must(engine.Start(t.Context(), program, "run", urls))
	must(0, engine.Close())
	engine = open(later.host)
	run := must(engine.Run(t.Context(), "run"))
	must(0, engine.Signal(t.Context(), "run", durable.Signal{Name: "go"}))
	for report := must(run.Inspect(t.Context())); !strings.Contains(report.Unserved, first.host); {
		if report = must(run.Inspect(t.Context())); report.State == durable.Done {
			t.Fatal("an engine that lacks one of its hosts drove the run")
		}
	}
	must(0, engine.Close())
	engine = open(first.host, later.host)
	run = must(engine.Start(t.Context(), program, "run", urls))
	var got []string
	must(0, run.Result(t.Context(), &got))
	must(0, engine.Close())

	if got[0] != "200 GET " || !strings.Contains(got[1], "not allowed when this run was started") || len(later.requests()) > 0 {
		t.Errorf("got %q", got)
	}
	for _, file := range must(filepath.Glob(filepath.Join(folder, "runs.db*"))) {
		if stored, _ := os.ReadFile(file); bytes.Contains(stored, []byte("hunter2")) {
			t.Errorf("%s holds the credential", file)
		}
	}
}
