package web

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/test/testbed"
)

// proxyConfig serves the dashboard under a prefix. A request for /fault?is=NAME begins a fault.
const proxyConfig = `
defaults
  mode http
  timeout connect 30s
  timeout client 60s
  timeout server 60s
  timeout tarpit 60s
listen dashboard
  bind %s
  http-request set-var(proc.fault) url_param(is) if { path /fault }
  http-request return status 204 if { path /fault }
  http-request return content-type text/javascript string "%s" if { path_end /timing.js }
  http-request tarpit if { var(proc.fault) -m str hang }
  http-request deny deny_status 502 if { var(proc.fault) -m str 502 }
  http-request return status 401 if { var(proc.fault) -m str 401 }
  http-request return content-type text/html string "<h1>Sign in</h1>" if { var(proc.fault) -m str sign-in }
  http-request replace-path ^/queue(/.*) \1
  http-response deny if METH_POST { var(proc.fault) -m str lose-replies }
  server site %s
`

// A proxy is HAProxy in front of a site.
type proxy struct {
	*testbed.Process
	f   *fixture
	url string
}

func (f *fixture) behindProxy(ms timings) proxy {
	f.t.Helper()
	process, url := startHAProxy(f.t, proxyConfig, ms.script(), f.http.Listener.Addr())
	return proxy{process, f, url}
}

func (p proxy) fail(fault string) {
	p.f.t.Helper()
	request, err := http.NewRequestWithContext(p.f.t.Context(), http.MethodGet, p.url+"/fault?is="+fault, nil)
	p.f.check(err)
	response, err := http.DefaultClient.Do(request)
	p.f.check(err)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
}

func testOutages(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	for range 20 {
		c.Put(0, 0, 60, "job")
	}
	p := f.behindProxy(timings{interval: brisk.interval, late: 1000})
	b := browser.open(t, p.url+"/queue/#/tube?name=a")
	b.seeJobs(1, 20)
	seeOld := func(label, reason string) {
		t.Helper()
		b.seeOnly("#live", label)
		b.see("#stale", reason)
		b.await(`/^These figures are from \d+.\d\d.\d\d\./.test(document.querySelector('#stale').textContent)`)
		for _, y := range []string{"1e6", "0"} {
			b.await("(scrollTo(0, " + y + "), document.elementFromPoint(20, innerHeight - 5).id === 'stale')")
		}
	}
	b.click(".bar", "Live")
	seeOld("Stopped", "Refreshing is stopped")
	b.click(".bar", "Stopped")
	b.seeOnly("#live, #stale", "Live")
	for fault, reason := range map[string]string{"502": "HTTP 502", "401": "The sign-in was refused", "sign-in": "other than the server"} {
		p.fail(fault)
		seeOld("Offline", reason)
		b.click(".bar", "Offline") // which must not end the tries
		p.fail("none")
		b.seeOnly("#live, #stale", "Live")
	}

	// No call ends while the test lasts, so only the figures' age can tell.
	p.fail("hang")
	seeOld("Waiting", "slow to answer")
	b.photograph("hung")
	p.Kill()
	seeOld("Offline", "cannot be reached")
	b.seeJobs(1, 20)
}

// A costly page is loaded less often, which must not delay the news of an outage.
func testSlowPage(t *testing.T, browser chromium) {
	f := start(t, "")
	b := browser.open(t, front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/tubes" {
			time.Sleep(time.Duration(brisk.interval) * time.Millisecond)
		}
		f.site.ServeHTTP(w, r)
	}), brisk))
	calls := func(path string) string {
		return "performance.getEntriesByType('resource').filter(e => e.name.includes('v1/" + path + "')).length"
	}
	b.await(calls("tubes") + " > 1 && " + calls("overview") + " > 1 + " + calls("tubes"))
}

func testLostReply(t *testing.T, browser chromium) {
	f := start(t, "")
	p := f.behindProxy(brisk)
	b := browser.open(t, p.url+"/queue/#/tube?name=a")
	b.click("main", "Add job")
	b.press("once")
	p.fail("lose-replies")
	b.click("dialog", "Add job")
	b.see("dialog .error", "may or may not have been made")
	p.fail("none")
	b.click("dialog", "Add job")
	b.see("#toast", "The earlier try had worked: job #1")
	f.want("GET tube?tube=a", 200, `"ready":1,`)

	// Another job is not passed off as the one that was added.
	b.click("main", "Add job")
	p.fail("lose-replies")
	b.click("dialog", "Add job")
	b.see("dialog .error", "may or may not have been made")
	p.fail("none")
	b.do("document.querySelector('textarea').focus()")
	b.press("changed" + kb.Tab + kb.Enter)
	b.see("dialog .error", "with other contents, has added job 2")
	b.click("dialog", "Add job")
	b.see("#toast", "Job #3 is in a")
}
