package web

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// The time that passes is counted in overviews, of which a slow machine asks for fewer.
func testSlowAnswer(t *testing.T, browser chromium) {
	f := start(t, "")
	var overviews, findings atomic.Int32
	between := make(chan int32, 1)
	browser.open(t, front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/api/v1/") {
		case "overview":
			overviews.Add(1)
		case "findings":
			switch findings.Add(1) {
			case 1:
				overviews.Store(0)
				time.Sleep(3 * time.Duration(brisk.interval) * time.Millisecond)
			case 2: // later answers may be kept for longer, if two in a row are slow
				between <- overviews.Load()
			}
		}
		f.site.ServeHTTP(w, r)
	}), brisk))
	testbed.Eventually(t, "the findings to be asked for again", func() bool { return findings.Load() > 1 })
	if n := <-between; n > 2 {
		t.Errorf("after one slow answer, the page kept it for %d refreshes", n)
	}
}

// No timer of the page runs out in this test, so only the clock can tell that an hour has passed.
func testSleep(t *testing.T, browser chromium) {
	f := start(t, "")
	var frozen sync.RWMutex
	b := browser.open(t, front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		frozen.RLock()
		frozen.RUnlock() //nolint:staticcheck // it only waits
		f.site.ServeHTTP(w, r)
	}), brisk))
	const (
		hide = "Object.defineProperty(document, 'hidden', {configurable: true, value: true});"
		show = "delete document.hidden; document.dispatchEvent(new Event('visibilitychange'));"
		hour = "Date.now = (now => () => now() + 3600_000)(Date.now);"
	)
	c := f.use("a")
	for i, absence := range []string{hour, strings.Replace(hour, "+", "-", 1), hide + hour + show} {
		b.seeOnly("#live, #stale", "Live")
		b.see("td .name", "a")
		func() {
			frozen.Lock()
			defer frozen.Unlock()
			c.Put(0, 0, 60, "job")
			b.do(absence)
			b.seeOnly("#live", "Waiting")
		}()
		b.see(".tile", "Ready"+string(rune('1'+i)))
	}
}
