package web

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// misplaced lists the controls and figures that overlap another, or whose text does not fit them.
const misplaced = `(() => {
	const all = [...document.querySelectorAll('button, input, select, .button, nav a, .brand, .bar .badge, td.number, td:has(> .badge)')].filter(e => e.checkVisibility());
	const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
	const overflows = (e) => e.scrollWidth > e.clientWidth + 1 && !(e.id === 'find' && e.value); // a long search scrolls
	const boxes = all.map(e => e.getBoundingClientRect());
	return all.filter((e, i) => overflows(e) || boxes.some((box, j) => j !== i && overlap(box, boxes[i]))).map(e => e.outerHTML);
})()`

// checkFit requires that nothing is cut off, overlaps, or has to be scrolled sideways.
func (b *tab) checkFit(view string) {
	b.t.Helper()
	if over := evaluate[int](b, "Math.max(...[...document.querySelectorAll('html, .table')].map(e => e.scrollWidth - e.clientWidth))"); over > 0 {
		b.t.Errorf("%s is %d pixels too wide", view, over)
	}
	if controls := evaluate[[]string](b, misplaced); len(controls) > 0 {
		b.t.Errorf("%s has no room for %q", view, controls)
	}
}

// testLooks shows each page on a desk and on a phone, with the longest names.
func testLooks(t *testing.T, browser chromium) {
	f := startWithTokens(t, "")
	long := oddNames[len(oddNames)-1]
	c := f.use(long)
	c.Put(0, 0, 60, written(t, "laravel-chained"))
	c.Put(0, 0, 60, strings.Repeat("\xff", 100))
	c.Put(0, 0, 60, strings.Repeat("x", 1000))
	c.Do("reserve")
	const backlog = 12_345
	c.Send(strings.Repeat("put 0 600 60 0\r\n\r\n", backlog))
	for range backlog {
		c.Reply()
	}
	b := browser.apart(t).open(t, strings.Replace(front(t, f.site, brisk), "//", "//writer:"+writerSecret+"@", 1))
	b.see(".tile", "Delayed12.3K")
	for _, screen := range []struct {
		width  int64
		scheme string
	}{{1280, "light"}, {360, "dark"}} {
		b.run(chromedp.EmulateViewport(screen.width, 800))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		f.check(err)
		b.awaitLight(screen.scheme == "light")
		for i, shown := range [][2]string{
			{"", "Since the start"}, {"tube?state=delayed&name=" + long, "1–20 of 12,345"}, {"job?id=5", "Laravel"},
			{"tube?name=failed", "Send all back"}, {"job?id=6", "ff ff"}, {"workers", "Working"}, {"schedules", "yearly"},
		} {
			b.visit(shown[0])
			b.see("main", shown[1])
			b.photograph(fmt.Sprint(screen.scheme, i))
			b.checkFit(fmt.Sprintf("%.20q at %d", shown[0], screen.width))
		}
	}
	b.checkContrastOfSections()
	b.click("footer", "Theme: auto")
	b.run(chromedp.Reload())
	b.awaitLight(true)
}

func testNoStorage(t *testing.T, browser chromium) {
	f := start(t, "")
	browser = browser.apart(t)
	_, err := chromedp.Call(browser.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('denied', 'SecurityError'); } })",
	})
	f.check(err)
	b := f.open(browser, "")
	b.await("(() => { try { localStorage; } catch { return true; } })()")
	b.seeOnly("td .name", "default")
	b.click("footer", "Theme: auto")
	b.click("footer", "Theme: light")
	b.awaitLight(false)
}

func (b *tab) awaitLight(light bool) {
	b.t.Helper()
	b.await(`getComputedStyle(document.body).backgroundColor.match(/\d+/) > 128 === ` + strconv.FormatBool(light))
}
