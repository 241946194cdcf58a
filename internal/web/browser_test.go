package web

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/test/testbed"
)

var screenshots = flag.String("screenshots", "", "save pictures of the dashboard in this directory")

// A chromium has one tab, which the tests use in turn, since a new tab costs a new process.
type chromium struct{ ctx context.Context }

// launch starts Chromium until the test ends. Its headless shell needs far less time than the whole browser.
func launch(t *testing.T) chromium {
	t.Helper()
	// The sandbox does not run as root, and only our own pages are loaded, with the tests' own certificates.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testbed.Program(t, "chromium-headless-shell")),
		chromedp.NoSandbox, chromedp.IgnoreCertErrors, chromedp.DisableGPU, chromedp.WindowSize(1280, 900))
	ctx, free := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(free)
	ctx, _ = chromedp.NewContext(ctx)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) }) // waits for its processes
	return chromium{ctx}
}

// apart gives a test its own tab, whose settings it may change.
func (browser chromium) apart(t *testing.T) chromium {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser.ctx)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return chromium{ctx}
}

// timings stand in for the page's own. They are in milliseconds.
type timings struct{ interval, late, settling int }

// brisk refreshes often, and never takes a busy machine for a hung server.
var brisk = timings{interval: 200, late: 60_000}

func (ms timings) script() string {
	return fmt.Sprintf("export const INTERVAL = %d, LATE = %d, SETTLING = %d, PATIENCE = 60000;", ms.interval, ms.late, ms.settling)
}

// A tab is a user of the dashboard. An exception, or anything that the content
// policy blocks, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func (browser chromium) open(t *testing.T, address string) *tab {
	t.Helper()
	listening, stop := context.WithCancel(browser.ctx)
	messages, ended := chromedp.Console(listening), make(chan struct{})
	go func() {
		defer close(ended)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Type == "error" && m.Source != "network" {
				t.Errorf("the console says: %s", m)
			}
		}
	}()
	t.Cleanup(func() { stop(); <-ended })
	b := &tab{t, browser.ctx}
	b.pointAt(point{})
	// A proxy may have the port of the last test's, and then only the fragment would change.
	b.run(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	return b
}

// front serves a site with other timings, and returns the dashboard's address.
func front(t *testing.T, site http.Handler, ms timings) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/", site)
	mux.HandleFunc("/static/timing.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, ms.script())
	})
	return serve(t, mux) + "/#/"
}

func (f *fixture) open(browser chromium, page string) *tab {
	f.t.Helper()
	return browser.open(f.t, front(f.t, f.site, brisk)+page)
}

func (b *tab) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) run(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	b.check(chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	b.check(err)
	return value
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// await waits until an expression is true.
func (b *tab) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(testbed.Patience); !evaluate[bool](b, "Boolean("+condition+")"); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s on a page that says:\n%s", condition, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// visible is an expression for the elements that match and can be seen.
func visible(selector string) string {
	return "[...document.querySelectorAll(" + quote(selector) + ")].filter(e => e.checkVisibility())"
}

// see waits for an element that holds the text.
func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.await(visible(selector) + ".some(e => e.textContent.includes(" + quote(text) + "))")
}

// seeOnly waits until the elements that match have exactly these texts.
func (b *tab) seeOnly(selector string, texts ...string) {
	b.t.Helper()
	b.await(visible(selector) + ".map(e => e.textContent).join('|') === " + quote(strings.Join(texts, "|")))
}

// seeJobs waits until the list has exactly the jobs from one id to another.
func (b *tab) seeJobs(first, last int) {
	b.t.Helper()
	var ids []string
	for id := first; id <= last; id++ {
		ids = append(ids, fmt.Sprint("#", id))
	}
	b.seeOnly("td .id", ids...)
}

// row is a selector for the row of a job.
func row(id int) string { return fmt.Sprintf(`tr:has(.id[href$="id=%d"])`, id) }

// A point is a place in the window.
type point [2]float64

// locate brings into view the first control with the text or label, inside some element.
func (b *tab) locate(inside, text string) point {
	b.t.Helper()
	target := fmt.Sprintf("%s.find(e => [e.textContent, e.ariaLabel].includes(%s))", visible(inside+" :is(a, button, input, summary)"), quote(text))
	b.await(target)
	return evaluate[point](b, `(e => {
		e.scrollIntoView({block: 'nearest'});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+target+")")
}

func (b *tab) pointAt(at point) {
	b.t.Helper()
	b.run(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]))
}

// clickAt makes the first or the second click of a double click.
func (b *tab) clickAt(at point, count int) {
	b.t.Helper()
	b.run(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(count)))
}

// click uses the mouse, and then takes it away, since rows stay in place under it.
func (b *tab) click(inside, text string) {
	b.t.Helper()
	b.clickAt(b.locate(inside, text), 1)
	b.pointAt(point{})
}

// confirm waits for a dialog's question, and answers it with a button.
func (b *tab) confirm(question, verb string) {
	b.t.Helper()
	b.see("dialog h2", question)
	b.click("dialog", verb)
}

// press sends each character with its key's way down, as a keyboard does.
// chromedp.KeyEvent would type it even if the page took the key as a shortcut.
func (b *tab) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event)
			b.check(err)
		}
	}
}

// visit follows a link to a page.
func (b *tab) visit(page string) {
	b.t.Helper()
	b.do("location.hash = " + quote("#/"+page))
}

func (b *tab) do(script string) {
	b.t.Helper()
	b.run(chromedp.Evaluate[chromedp.Void](script))
}

// photograph marks a view that is worth a look, and checks that its text can be read.
func (b *tab) photograph(name string) {
	b.t.Helper()
	b.checkContrast(name)
	if *screenshots != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		b.check(err)
		b.check(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
	}
}
