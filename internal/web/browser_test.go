package web

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/testbed"
)

var screenshots = flag.String("screenshots", "", "save pictures of the dashboard in this directory")

type chromium struct{ ctx context.Context }

// launch starts Chromium until the test ends.
func launch(t *testing.T) chromium {
	t.Helper()
	// The sandbox does not run as root, and only our own pages are loaded.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testbed.Program(t, "chromium")), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 900))
	ctx, free := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(free)
	ctx, _ = chromedp.NewContext(ctx)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = chromedp.Cancel(ctx) }) // waits for its processes
	return chromium{ctx}
}

// A tab is a user of the dashboard. An exception, or anything that the content
// policy blocks, fails the test.
type tab struct {
	*fixture
	ctx context.Context
}

func (f *fixture) open(browser chromium, page string) *tab {
	f.t.Helper()
	ctx, closeTab := chromedp.NewContext(browser.ctx)
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Type == "error" && m.Source != "network" {
				f.t.Errorf("the console says: %s", m)
			}
		}
	}()
	f.t.Cleanup(func() { closeTab(); <-ended })
	b := &tab{f, ctx}
	b.run(chromedp.Navigate(f.http.URL + "/#/" + page))
	return b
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

// click uses the mouse on the first link or button with the text, inside some element.
func (b *tab) click(inside, text string) {
	b.t.Helper()
	target := fmt.Sprintf("%s.find(e => e.textContent === %s)", visible(inside+" :is(a, button)"), quote(text))
	b.await(target)
	at := evaluate[[2]float64](b, `(e => {
		e.scrollIntoView({block: 'center'});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+target+")")
	b.run(chromedp.MouseClickXY(at[0], at[1]))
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
	b.run(chromedp.Evaluate[chromedp.Void]("location.hash = " + quote("#/"+page)))
}

func (b *tab) photograph(name string) {
	b.t.Helper()
	if *screenshots != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		b.check(err)
		b.check(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
	}
}
