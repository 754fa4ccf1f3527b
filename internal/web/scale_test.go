package web

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarry/tarry/internal/store"
	"github.com/tarry/tarry/internal/store/storetest"
)

// BenchmarkAtScale times the API and the page over 100,000 runs, and a run that has done 10,000 tasks.
func BenchmarkAtScale(b *testing.B) {
	const runs, starters = 100_000, 200
	s := newSite(b, storetest.SQLite(b))
	s.expect("POST /api/runs", `{"program": "steps", "id": "long", "args": [10000]}`, 201)
	s.expect("PUT /api/variables/stock/value?key=tea", `{"value": 1}`, 200)
	var group sync.WaitGroup
	for first := range starters {
		group.Go(func() {
			for i := first; i < runs; i += starters {
				request := startRequest{"stock", new(fmt.Sprint("run-", i)), []jsontext.Value{[]byte(`"tea"`)}}
				must(s.Engine.Start(b.Context(), must(s.prepare(request))))
				_ = s.Scheduler.Await(b.Context(), *request.ID) // the count below tells
			}
		})
	}
	group.Wait()
	s.await("/api/runs/long?events=1", `"kind":"signal"`)
	s.await("/metrics", `tarry_runs{state="done"} 100000`)
	middle := cursorOf(must(s.Store.Run(b.Context(), store.Key{ID: "run-50000"})))

	for _, test := range [][2]string{
		{"first page", "/api/runs"},
		{"middle page", "/api/runs?after=" + middle},
		{"rare state", "/api/runs?state=waiting"},
		{"rare prefix", "/api/runs?prefix=long"},
		{"metrics", "/metrics"},
		{"long run", "/api/runs/long"},
		{"whole journal", "/api/runs/long?events=0"},
		{"inspection", "/api/runs/long/inspection"},
	} {
		b.Run(test[0], func(b *testing.B) {
			for b.Loop() {
				reply := must(http.DefaultClient.Do(s.request("GET "+test[1], nil)))
				_, err := io.Copy(io.Discard, reply.Body)
				if err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusOK {
					b.Fatal(reply.Status, err)
				}
			}
		})
	}

	t := newTab(s)
	t.do(chromedp.Navigate(s.url + "/#token=" + testToken))
	visit := func(hash, selector string) {
		t.until("(location.hash = %q, true)", hash)
		t.until("!!document.querySelector(%q)", selector)
	}
	for _, name := range []string{"page list", "page long run", "page whole journal"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				visit("#/runs/none", ".card.empty")
				if strings.HasSuffix(name, "journal") {
					visit("#/runs/long", "[name=all]")
				}
				b.StartTimer()
				switch name {
				case "page list":
					visit("#/", "tbody tr")
				case "page long run":
					visit("#/runs/long", ".entry")
				default:
					t.until("(document.querySelector('[name=all]').click(), true)")
					t.until("!document.querySelector('[name=all]')")
				}
			}
		})
	}
}
