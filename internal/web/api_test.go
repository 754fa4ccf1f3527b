package web

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/store/storetest"
)

func TestTheDocumentHasEveryRoute(t *testing.T) {
	t.Parallel()
	if err := document().Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	var described []string
	for path, item := range document().Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	served := append(slices.Collect(maps.Keys(new(Server).endpoints())), "GET /healthz", "GET /metrics")
	slices.Sort(described)
	if slices.Sort(served); !slices.Equal(described, served) {
		t.Errorf("described %q, served %q", described, served)
	}
}

func TestARunFromStartToEnd(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := newSite(t, database)
		s.expect("GET /api/programs", "", 200, `{"name":"order","entry":"main","parameters":[{"name":"order","type":"order"}]`)
		s.order("o-1")
		s.expect("POST /api/runs", `{"program": "order", "id": "o-1", "args": [`+teaOrder+`]}`, 200, `"id":"o-1"`)
		s.expect("POST /api/runs", `{"program": "stock", "id": "o-1", "args": ["tea"]}`, 409, "id-taken", "other code")
		s.expect("GET /api/runs/o-1?wait=10ms&events=1", "", 200, `"state":"waiting"`)

		const approval = `{"name": "approve", "value": true, "once": "ann"}`
		s.expect("POST /api/runs/o-1/signal", approval, 202, `"sent":true`)
		s.expect("GET /api/runs/o-1?wait=1m", "", 200, `"result":"paid 1350, receipt ch_5081, risk 12"`)
		s.expect("POST /api/runs/o-1/signal", approval, 202, `"sent":false`)
		s.expect("POST /api/runs/o-1/signal", `{"name": "approve", "value": true}`, 409, "run-ended")
		s.expect("POST /api/runs/o-1/cancel", "", 409, "run-ended")

		s.order("o-2")
		s.expect("POST /api/runs/o-2/cancel", "", 202, `"sent":true`)
		s.expect("GET /api/runs/o-2?wait=1m", "", 200, `"state":"cancelled"`, `"task":"release"`)
		s.expect("POST /api/runs/o-2/cancel", "", 202, `"sent":false`)
		s.expect("GET /metrics", "", 200, `tarry_runs{state="done"} 1`, `tarry_runs{state="stuck"} 0`,
			`tarry_task_attempts_total{outcome="retrying",task="charge"} 2`, `tarry_events_total{event="started"} 2`,
			`tarry_http_request_duration_seconds_count{code="201",method="post"} 2`)
	})
}

func TestInspection(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	s.order("o-1")
	got := decode[engine.Inspection](s.expect("GET /api/runs/o-1/inspection", "", 200))
	variables, waiting := map[string]string{}, 0
	for _, mark := range got.Marks {
		if waiting += len(mark.Fibers); mark.Line != 13 {
			t.Errorf("line %d is marked", mark.Line)
		}
		for _, v := range mark.Variables {
			variables[v.Name] = v.Value
		}
	}
	want := map[string]string{
		"order": `{sku = "tea"; count = 3; email = "ann@example.com"}`, "cents": "1350", "receipt": `"ch_5081"`, "risk": "12",
	}
	if !reflect.DeepEqual(variables, want) || waiting != 3 {
		t.Errorf("%d fibers wait, with the variables %q", waiting, variables)
	}
	steps := decode[engine.Summary](s.expect("GET /api/runs/o-1", "", 200)).Steps
	if got.Bound == nil || got.Bound.Steps < steps || got.Unreadable != "" {
		t.Errorf("after %d steps the bound is %+v: %s", steps, got.Bound, got.Unreadable)
	}
}

func TestAnyTextIsAnID(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	for _, id := range []string{"a/cancel", "//", "../x", "50% ?#&=+", "é'; --"} {
		path := "/api/runs/" + url.PathEscape(id)
		s.expect("POST /api/runs", fmt.Sprintf(`{"program": "ballot", "id": %q, "args": ["ann", "tea"]}`, id), 201)
		s.expect("POST "+path+"/signal", `{"name": "vote", "key": "ann", "value": 9007199254740993}`, 202)
		s.expect("GET "+path+"?wait=1m", "", 200, `"result":["tea",9007199254740993]`)
	}
}

func TestPagesAndFilters(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := newSite(t, database)
		for i := range 5 {
			s.expect("POST /api/runs", fmt.Sprintf(`{"program": "stock", "id": "s%d", "args": ["tea"]}`, i), 201)
		}
		s.expect("POST /api/runs", `{"program": "ballot", "id": "b", "args": ["ann", null, "tea"]}`, 201)
		s.expect("POST /api/runs/s3/cancel", "", 202)
		s.await("/api/runs/s3", `"state":"cancelled"`)
		for query, want := range map[string]string{
			"limit=2":                              "b s4 | s3 s2 | s1 s0",
			"limit=4&program=stock":                "s4 s3 s2 s1 | s0",
			"state=cancelled,failed":               "s3",
			"prefix=b&entry=main":                  "b",
			"prefix=%25":                           "",
			"before=2001-01-01T00:00:00Z":          "",
			"since=2001-01-01T00:00:00Z&prefix=s1": "s1",
		} {
			var got []string
			for after := ""; ; got = append(got, "|") {
				page := decode[runPage](s.expect("GET /api/runs?"+query+after, "", 200))
				for _, r := range page.Runs {
					got = append(got, r.ID)
				}
				if after = "&after=" + page.Next; page.Next == "" {
					break
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s gave %s, want %s", query, got, want)
			}
		}
	})
}

func TestVariables(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	s.expect("GET /api/variables", "", 200, `{"name":"stock","type":"int"}`)
	s.expect("GET /api/variables/stock/value?key=tea", "", 200, `"value":0`)
	id := decode[engine.Summary](s.expect("POST /api/runs", "\ufeff"+`{"program": "stock", "args": ["tea"]}`, 201)).ID
	s.await("/api/runs/"+id, `"kind":"variable"`)
	s.expect("PUT /api/variables/stock/value?key=tea", `{"value": 7}`, 200, `{"key":"tea","value":7}`)
	s.expect("GET /api/runs/"+id+"?wait=1m", "", 200, `"result":7`)

	s.expect("PUT /api/variables/stock/value?key=", `{"value": 1}`, 200)
	first := decode[variablePage](s.expect("GET /api/variables/stock?limit=1", "", 200, `[{"key":"","value":1}]`))
	s.expect("GET /api/variables/stock?after="+first.Next, "", 200, `{"variables":[{"key":"tea","value":7}]}`)
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	s.expect("POST /api/runs", `{"program": "ballot", "id": "b", "args": ["ann", "tea"]}`, 201)
	for _, test := range []struct {
		line, body string
		status     int
		says       string
	}{
		{"POST /api/runs", ``, 400, "not JSON"},
		{"POST /api/runs", `{"program": "stock"} 1`, 400, "not JSON"},
		{"POST /api/runs", `{"program": "stock", "program": "order"}`, 400, "duplicate"},
		{"POST /api/runs", `{"args": ` + strings.Repeat("[", 1e6), 400, "depth"},
		{"POST /api/runs", `[]`, 400, "must be a JSON object"},
		{"POST /api/runs", `{}`, 400, "is missing"},
		{"POST /api/runs", `{"program": "stock", "arg": []}`, 400, `no use for the field \"arg\"`},
		{"POST /api/runs", `{"program": "stock", "args": "tea"}`, 400, `\"args\" has the wrong type`},
		{"POST /api/runs", `{"program": "../testdata/stock"}`, 404, "only ballot, order"},
		{"POST /api/runs", `{"program": "stock"}`, 400, "must be [sku : string]"},
		{"POST /api/runs", `{"program": "stock", "id": "", "args": ["tea"]}`, 400, "empty"},
		{"POST /api/runs", `{"program": "stock", "id": "..", "args": ["tea"]}`, 400, "part of a URL"},
		{"POST /api/runs", `{"program": "order", "args": [{"sku": "", "count": "3"}]}`, 400, "args[0] does not fit order: count"},
		{"GET /api/runs?stat=done", "", 400, `no parameter \"stat\"`},
		{"GET /api/runs?state=finished", "", 400, "running"},
		{"GET /api/runs?limit=1001", "", 400, "from 1 to 1000"},
		{"GET /api/runs?limit=1&limit=2", "", 400, "more than once"},
		{"GET /api/runs?after=x", "", 400, "earlier reply"},
		{"GET /api/runs?prefix=%00", "", 400, "control character"},
		{"GET /api/runs?since=today", "", 400, "RFC 3339"},
		{"GET /api/runs/b?wait=1h", "", 400, "at most 60s"},
		{"GET /api/runs/c?wait=1m", "", 404, "no-run"},
		{"GET /api/runs/c/inspection", "", 404, "no-run"},
		{"POST /api/runs/c/cancel", "", 404, "no-run"},
		{"POST /api/runs/b/signal", `{"name": "votes"}`, 400, "did you mean"},
		{"POST /api/runs/b/signal", `{"name": "vote", "value": 1}`, 400, "addressed by"},
		{"POST /api/runs/b/signal", `{"name": "vote", "key": "ann"}`, 400, "value is missing"},
		{"POST /api/runs/b/signal", `{"name": "vote", "key": "ann", "value": 1.5}`, 400, "does not fit int"},
		{"GET /api/variables/stok", "", 404, "did you mean"},
		{"GET /api/variables/stock/value", "", 400, "key is missing"},
		{"PUT /api/variables/stock/value?key=tea", `{"value": "7"}`, 400, "does not fit int"},
		{"GET /api/runs/b/cancel", "", 405, "takes POST"},
		{"GET /api/run", "", 404, "no-route"},
	} {
		s.expect(test.line, test.body, test.status, test.says)
	}
	if runs := decode[runPage](s.expect("GET /api/runs", "", 200)).Runs; len(runs) != 1 {
		t.Errorf("refused requests left runs: %v", runs)
	}
}

func TestGuards(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	check := func(line, header, value string, status int) {
		t.Helper()
		r := s.request(line, nil)
		if r.Header.Set(header, value); header == "Host" {
			r.Host = value
		}
		if reply, body := s.send(r); reply.StatusCode != status {
			t.Errorf("%s with %s: %s gave %d, want %d: %.200s", line, header, value, reply.StatusCode, status, body)
		}
	}
	for _, line := range append(slices.Collect(maps.Keys(s.endpoints())), "GET /metrics", "GET /api/unknown") {
		for _, credentials := range []string{"", "Bearer", "Bearer open", "Basic " + testToken, testToken} {
			check(line, "Authorization", credentials, http.StatusUnauthorized)
		}
	}
	check("GET /api/runs?token="+testToken, "Authorization", "", http.StatusUnauthorized)
	check("GET /api/runs", "Authorization", "bearer "+testToken, http.StatusOK)
	check("GET /", "Authorization", "", http.StatusOK)
	check("GET /healthz", "Authorization", "", http.StatusOK)
	for _, line := range []string{"GET /", "GET /healthz", "GET /api/runs"} {
		for _, host := range []string{"localhost", "LocalHost:9", "[::1]:9", "tarry.test:443"} {
			check(line, "Host", host, http.StatusOK)
		}
		for _, host := range []string{"other.test", "localhost.other.test", "127.0.0.1.other.test", "192.0.2.1"} {
			check(line, "Host", host, http.StatusForbidden)
		}
		check(line, "Origin", s.url, http.StatusOK)
		for _, origin := range []string{"null", "", "http://other.test", "http://127.0.0.1:1", s.url + ".other.test"} {
			check(line, "Origin", origin, http.StatusForbidden)
		}
	}
}

func TestBodiesAreCapped(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	const start = `{"program": "stock", "args": ["tea"]}`
	full := start + strings.Repeat(" ", maxBody-len(start))
	s.expect("POST /api/runs", full, 201)
	for _, body := range []io.Reader{strings.NewReader(full + " "), io.MultiReader(strings.NewReader(full + " "))} {
		r := s.request("POST /api/runs", body)
		r.Header.Set("Expect", "100-continue")
		reply, text := s.send(r)
		if reply.StatusCode != http.StatusRequestEntityTooLarge || !strings.Contains(text, "16 MiB") {
			t.Errorf("a declared length of %d gave %d: %s", r.ContentLength, reply.StatusCode, text)
		}
	}
}

func TestALengthPastTheCapIsRefusedBeforeItsBodyComes(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	never, _ := io.Pipe()
	r := s.request("POST /api/runs", never)
	r.ContentLength = maxBody + 1
	if reply, text := s.send(r); reply.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("got %d: %s", reply.StatusCode, text)
	}
}

func TestRunsOutliveTheServer(t *testing.T) {
	t.Parallel()
	database := storetest.SQLite(t)
	s := newSite(t, database)
	s.order("o-1")
	s.stop()
	s = newSite(t, database)
	s.expect("POST /api/runs/o-1/signal", `{"name": "approve", "value": false}`, 202)
	s.expect("GET /api/runs/o-1?wait=1m", "", 200, `"state":"failed"`, "uncaught-exception", "refused tea")
}

func TestStoppingAnswersARequestThatWaits(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	s.expect("POST /api/runs", `{"program": "stock", "id": "s", "args": ["tea"]}`, 201)
	stopping, stop := context.WithCancel(t.Context())
	stopped := *s.Server
	stopped.Stopping = stopping
	stop()
	ctx, cancel := context.WithTimeout(t.Context(), maxWait/2)
	defer cancel()
	reply := httptest.NewRecorder()
	stopped.handler().ServeHTTP(reply, s.request("GET /api/runs/s?wait=1m", nil).WithContext(ctx))
	if reply.Code != http.StatusOK {
		t.Errorf("got %d: %s", reply.Code, reply.Body)
	}
}

func TestADatabaseThatHasGone(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.SQLite(t))
	s.stop()
	for line, code := range map[string]string{"GET /healthz": "unavailable", "GET /api/runs": "internal"} {
		reply := httptest.NewRecorder()
		s.handler().ServeHTTP(reply, s.request(line, nil))
		if text := reply.Body.String(); reply.Code < 500 || !strings.Contains(text, code) || strings.Contains(text, "sql") {
			t.Errorf("%s gave %d: %s", line, reply.Code, text)
		}
	}
}

// FuzzRequests checks that whatever is wrong with a body or a cursor is put down to the client.
func FuzzRequests(f *testing.F) {
	f.Add(`{"program": "order", "id": "a", "args": [` + teaOrder + `]}`)
	f.Add(`{"program": "ballot", "args": ["ann", null, {"a": [1e999]}]}`)
	f.Add("MTIzIGE")
	s := &Server{Programs: programs(), Limits: state.Limits{Steps: 1000, Memory: 1 << 20}}
	f.Fuzz(func(t *testing.T, text string) {
		request, err := parseBody[startRequest]([]byte(text))
		if err == nil {
			_, err = s.prepare(request)
		}
		if p := problemOf(err); err != nil && (p == nil || p.status >= 500) {
			t.Errorf("the server took the blame: %v", err)
		}
		if last, err := readCursor(text); err == nil && !reflect.DeepEqual(must(readCursor(cursorOf(*last))), last) {
			t.Errorf("the cursor of %v does not come back", last)
		}
	})
}
