package web

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/tarry/tarry/internal/store/storetest"
)

var pictures = flag.String("pictures", "", "save screenshots of the page, in light and dark, in this folder")

// A tab is headless Chromium, looking at a site.
type tab struct {
	*site
	ctx context.Context
}

func newTab(s *site) *tab {
	path, err := exec.LookPath("chromium")
	if err != nil {
		s.Skip("the page is tested in Chromium: put `chromium` on PATH, as Debian's `apt-get install chromium` does")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // without which it will not start as root
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t := &tab{s, ctx}
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1240, 900)); err != nil {
		s.Fatal(err)
	}
	console, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range console {
			if err != nil {
				return
			} else if message.IsException() || message.Source == "security" {
				s.Errorf("the browser says: %s", message)
			}
		}
	}()
	s.Cleanup(func() { closeTab(); closeBrowser(); <-read })
	return t
}

func (t *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

// click aims at a place, as a person does, since the element that is there may be redrawn at any moment.
func (t *tab) click(selector string) {
	t.Helper()
	t.until("!!document.querySelector(%q)?.checkVisibility()", selector)
	at := must(chromedp.Run(t.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`((e) => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector))))
	t.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (t *tab) open(id string) {
	must(chromedp.Run(t.ctx, chromedp.Evaluate[string](fmt.Sprintf("location.hash = %q", "#/runs/"+url.PathEscape(id)))))
}

// until waits for some JavaScript to be true.
func (t *tab) until(format string, args ...any) {
	t.Helper()
	condition := fmt.Sprintf(format, args...)
	if _, err := chromedp.Run(t.ctx, chromedp.Poll[bool](condition)); err != nil {
		shown := must(chromedp.Run(t.ctx, chromedp.Evaluate[string]("document.body.innerText")))
		t.Fatalf("%s: %v\n%.3000s", condition, err, shown)
	}
}

func (t *tab) sees(selector string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		t.until("[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))", selector, text)
	}
}

func (t *tab) picture(name string) {
	if *pictures == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		must(chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}))
		png := must(chromedp.Run(t.ctx, chromedp.FullScreenshot(100)))
		if err := os.WriteFile(filepath.Join(*pictures, name+"-"+scheme+".png"), png, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestThePage(t *testing.T) {
	t.Parallel()
	b := newTab(newSite(t, storetest.SQLite(t)))
	for _, scene := range []func(*tab){
		signIn, approveAnOrder, cancelAnOrder, failAnOrder, showMarkupAsText, scrollALongRun, filterTheList,
	} {
		scene(b)
	}
}

func signIn(b *tab) {
	b.do(chromedp.Navigate(b.url), chromedp.SendKeys(chromedp.CSS("[name=token]"), "guess\r"))
	b.sees(".complaint", "does not know that token")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=token]"), testToken+"\r"))
	b.sees(".empty", "no runs yet")

	b.until("(sessionStorage.clear(), true)")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+"/#token="+testToken))
	b.sees(".empty", "no runs yet")
	b.until("location.hash === '#/'")
}

func approveAnOrder(b *tab) {
	b.order("order-1042")
	b.sees("tbody tr", "order-1042waiting") // with no reload
	b.click("tbody a")
	b.sees(".line.waits", "13  match Flow.timeout")
	b.sees("aside", "waits for the signal approve", "wakes in 2 d", "cents1350", `receipt"ch_5081"`)
	b.sees(".overview", "of at most")
	b.sees(".entry", "2 tries")
	b.picture("run")
	b.click(".entry:has(.retry)")
	b.sees(".detail", "the bank is busy")

	b.click("[name=signal]")
	b.do(chromedp.SendKeys(chromedp.CSS("textarea"), "x"))
	b.click("[name=confirm]")
	b.sees("dialog .complaint", "JSON")
	b.do(chromedp.SetValue(chromedp.CSS("textarea"), "3"))
	b.click("[name=confirm]")
	b.sees("dialog .complaint", "does not fit bool")
	b.picture("signal")
	b.do(chromedp.SetValue(chromedp.CSS("textarea"), "true"))
	b.click("[name=confirm]")
	b.sees(".value", "paid 1350")
	b.until("!document.querySelector('.line.waits, [name=cancel]')")
}

func cancelAnOrder(b *tab) {
	b.order("order-1043")
	b.open("order-1043")
	b.click("[name=cancel]")
	b.click("[name=confirm]")
	b.sees(".badge", "cancelled")
	b.sees(".entry", "release")
}

func failAnOrder(b *tab) {
	b.order("order-1044")
	b.expect("POST /api/runs/order-1044/signal", `{"name": "approve", "value": false}`, 202)
	b.open("order-1044")
	b.sees(".line.fails", "failwith")
	b.click(".entry:has(.retry)")
	b.picture("failed")
}

func showMarkupAsText(b *tab) {
	const markup = "<img src=x onerror=alert(1)></code>&amp;"
	b.expect("POST /api/runs", fmt.Sprintf(`{"program": "ballot", "id": %q, "args": [%[1]q, %[1]q]}`, markup), 201)
	b.open(markup)
	for _, part := range []string{"h1", ".overview", ".variables", ".entry"} {
		b.sees(part, markup)
	}
	b.sees(".comment", "<img src=x")
	b.until("!document.querySelector('main img')")
	b.picture("markup")

	b.click("[name=signal]") // the key is filled in from the wait
	b.do(chromedp.SetValue(chromedp.CSS("textarea"), "9007199254740993"))
	b.click("[name=confirm]")
	b.sees("div > .card > .value", "9007199254740993")
}

func scrollALongRun(b *tab) {
	b.expect("POST /api/runs", `{"program": "steps", "id": "long", "args": [520]}`, 201)
	b.await("/api/runs/long?events=1", `"kind":"signal"`)
	b.open("long")
	b.sees(".entry", "step 519")
	b.picture("long")
	b.click("[name=all]")
	b.until("!document.querySelector('[name=all]') && (document.querySelector('.port').scrollTop = 0, true)")
	b.sees(".entry", "started 520")
	b.until("document.querySelectorAll('.entry').length < 30")
}

func filterTheList(b *tab) {
	b.click(".brand")
	b.sees("tbody a", "<img src=x")
	b.picture("list")
	lists := func(ids ...string) {
		b.Helper()
		b.until("[...document.querySelectorAll('tbody a')].map((a) => a.textContent).join() === %q", strings.Join(ids, ","))
	}
	b.do(chromedp.SendKeys(chromedp.CSS("[name=prefix]"), "order"))
	lists("order-1044", "order-1043", "order-1042")
	b.click(".tabs a[href*=cancelled]")
	lists("order-1043")
	b.until("(location.hash = '#/?limit=3', true)")
	b.click("[rel=next]")
	lists("order-1043", "order-1042")
}
