package tasks

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/reference"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// outcomes binds t to target, calls it once with each text, and returns the replies or failures.
func outcomes(t *testing.T, attributes, target string, texts ...string) string {
	t.Helper()
	src := fmt.Sprintf(`external t : string -> string option = "t" %s
let call text = match t text with
  | Some reply -> reply | None -> "null"
  | exception Task_failed (_, why) -> "failed: " ^ why | exception Task_unknown _ -> "unknown"
let main () = String.concat "; " (List.map call [{x|%s|x}])`, attributes, strings.Join(texts, "|x}; {x|"))
	ctx := t.Context()
	result, err := compile.Source(ctx, "t.ml", []byte(src), compile.Options{Entries: []string{"main"}})
	if err != nil {
		t.Fatal(err)
	}
	set, err := Parse([]string{"t=" + target})
	if err != nil {
		t.Fatal(err)
	}
	p, main := result.Program, result.Program.Entry("main").Func
	host := &run.Host{Program: p}
	if host.Handlers, err = run.Bind(p, run.Needs(p, main), set.Find, nil); err != nil {
		t.Fatal(err)
	}
	m := reference.New(p, state.Limits{Steps: state.DefaultSteps, Memory: state.DefaultMemory}, nil)
	stop, err := m.Start(ctx, main, state.SupplyFunc(func(state.Heap, []state.Word) error { return nil }))
	if err == nil {
		stop.Result, err = host.Finish(ctx, m, main, stop)
	}
	if err != nil {
		return err.Error()
	}
	return string(m.Heap().Bytes(stop.Result))
}

const (
	thrice    = `[@@retry 2] [@@backoff "1ms"]`
	overLimit = `the reply of "t" cannot be used: it is longer than the limit of 16 MiB`
)

func TestCommands(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	t.Setenv("TARRY_DB", "outer.db")
	t.Setenv("TARRY_TASK_KEY", "outer")
	const text = "$(exit 3) `x` \"é\""
	for _, c := range []struct{ attributes, command, want string }{
		{``, `cat`, text},
		{``, `true`, "null"},
		{``, `printf '\357\273\277"x"\r\n'`, "x"},
		{``, `echo "\"$TARRY_TASK_NAME ${TARRY_DB-none} ${TARRY_TASK_KEY#*-}\""`, "t none 0-1"},
		{`[@@pure]`, `echo "\"${TARRY_TASK_KEY-none}\""`, "none"},
		{thrice, `echo "try $TARRY_TASK_ATTEMPT" >&2; exit 3`, "failed: exit status 3: try 3"},
		{thrice, `echo "try $TARRY_TASK_ATTEMPT" >&2; exit 65`, "failed: exit status 65: try 1"},
		{``, `printf '%05000d\377end' 0 >&2; exit 1`,
			"failed: exit status 1: " + strings.Repeat("0", maxExcerpt-4) + "\ufffdend"},
		{`[@@at_most_once]`, `exit 1`, "failed: exit status 1"},
		{`[@@at_most_once]`, `kill -9 $$`, "unknown"},
		{`[@@at_most_once]`, `sh -c 'kill -9 $$'; exit`, "unknown"},
		{``, `printf '\377\376"\0x\0"\0'`, `the reply of "t" cannot be used: invalid JSON at line 1, column 1: ` +
			"the text looks like UTF-16, but it must be UTF-8"},
		{`[@@timeout "20ms"]`, `sleep 60`, "failed: timed out after 20ms"},
		{``, `yes`, overLimit},
	} {
		if got := outcomes(t, c.attributes, c.command, text); got != c.want {
			t.Errorf("%s %s: got %.200q, want %.200q", c.command, c.attributes, got, c.want)
		}
	}
}

func TestServices(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		body, _ := io.ReadAll(r.Body)
		order := strings.Trim(string(body), "\"\n")
		if status, err := strconv.Atoi(order); err == nil {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, "because")
			return
		}
		switch order {
		case "headers":
			_, key, _ := strings.Cut(r.Header.Get("Idempotency-Key"), "-")
			fmt.Fprintf(w, `"%s %s %s %s"`, r.Method, r.Header.Get("Content-Type"), r.Header.Get("Tarry-Task-Name"), key)
		case "user":
			user, password, _ := r.BasicAuth()
			fmt.Fprintf(w, `"%s %s"`, user, password)
		case "drop":
			panic(http.ErrAbortHandler)
		case "hang":
			<-r.Context().Done()
		case "huge":
			w.Header().Set("Content-Encoding", "gzip")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = packer.Write(make([]byte, 2*state.MaxMessage))
			_ = packer.Close()
		}
	}))
	defer server.Close()
	for _, c := range []struct {
		attributes, orders, want string
		calls                    int64
	}{
		{``, "headers 204", "POST application/json t 0-1; null", 2},
		{thrice, "500", "failed: HTTP 500 Internal Server Error: because", 3},
		{thrice, "429", "failed: HTTP 429 Too Many Requests: because", 3},
		{thrice, "408", "failed: HTTP 408 Request Timeout: because", 3},
		{thrice, "404", "failed: HTTP 404 Not Found: because", 1},
		{``, "307", "failed: HTTP 307 Temporary Redirect: because", 1},
		{`[@@at_most_once]`, "204 drop", "null; unknown", 2},
		{`[@@at_most_once]`, "504 503", "unknown; failed: HTTP 503 Service Unavailable: because", 2},
		{``, "user", "ann a/b", 1},
		{`[@@at_most_once] [@@timeout "500ms"]`, "hang", "unknown", 1},
		{``, "huge", overLimit, 1},
	} {
		calls.Store(0)
		got := outcomes(t, c.attributes, strings.Replace(server.URL, "//", "//ann:a%2Fb@", 1), strings.Fields(c.orders)...)
		if got != c.want || calls.Load() != c.calls {
			t.Errorf("%s %s: got %q in %d calls, want %q in %d", c.orders, c.attributes, got, calls.Load(), c.want, c.calls)
		}
	}
}

func TestACallThatNeverConnectedFailsAndKeepsItsSecret(t *testing.T) {
	// The server's certificate is not trusted, so no request is sent.
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	if got := outcomes(t, `[@@at_most_once]`, server.URL+"/?token=secret", "x"); !strings.HasPrefix(got, "failed: ") ||
		strings.Contains(got, "secret") {
		t.Errorf("got %q", got)
	}
}

func TestCommandsWaitTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, release := newTurnstile(3, 2), make(chan struct{})
		ctx, cancel := context.WithCancel(t.Context())
		began := make(chan string, 6)
		for _, id := range strings.Fields("a a a b c d") {
			own := ctx
			if id != "d" {
				own = t.Context()
			}
			go func() { _ = gate.pass(own, id, func() error { began <- id; <-release; return nil }) }()
			synctest.Wait()
		}
		if got := <-began + <-began + <-began; got != "aab" || len(began) > 0 {
			t.Errorf("%s began, and %d more", got, len(began))
		}
		cancel()
		synctest.Wait()
		close(release)
		synctest.Wait()
		if got := <-began + <-began; got != "ac" && got != "ca" || len(began)+len(gate.runs) > 0 {
			t.Errorf("then %s began, and %d more; %d runs are remembered", got, len(began), len(gate.runs))
		}
	})
}

func TestParse(t *testing.T) {
	for want, bindings := range map[string][]string{
		"neither NAME=COMMAND": {"pay"},
		`"=true" is neither`:   {"=true"},
		`"pay= " is neither`:   {"pay= "},
		"bound twice":          {"pay=a", "pay=b"},
		"has no host":          {"pay=https:///x"},
		"is malformed":         {"pay=http://a b/"},
	} {
		if _, err := Parse(bindings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", bindings, err, want)
		}
	}
	const line = "X=1 fetch http://service/a,b"
	set, err := Parse([]string{"pay=" + line})
	if found, _ := set.Find(&core.External{Name: "pay"}); err != nil || found.(handler).endpoint.(command).line != line {
		t.Errorf("got %v, %v", set, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("pay=./pay.sh")
	f.Add("*=HTTPS://service/pay?x=1")
	f.Fuzz(func(t *testing.T, binding string) {
		if set, err := Parse([]string{binding}); (err == nil) != (len(set) == 1) {
			t.Errorf("got %v, %v", set, err)
		}
	})
}
