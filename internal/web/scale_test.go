package web

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarry/tarry/internal/store/storetest"
)

// BenchmarkAtScale times the page over 100,000 runs, and a run that has done 10,000 tasks.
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
