package web

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/test/testbed"
)

const poolRules = `
[[pool]]
name = "all"
tubes = ["high", "tenant-*"]
weights = [3, 1]

[[tube]]
match = "tenant-*"
group_by = "customer"
group_concurrency = 1
keep_finished = "1h"
`

// worker returns a named client that has polled a tube.
func (f *fixture) worker(name, tube string) *testbed.Client {
	f.t.Helper()
	c := f.use(tube)
	c.Expect("name-connection "+name, "NAMED")
	c.Do("reserve-with-timeout 0")
	return c
}

func testLostJob(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.worker("<b>slow</b>", "mail")
	c.Put(0, 0, 1, "job")
	c.Expect("reserve", "RESERVED 1 3")
	b := f.open(browser, "")
	b.see(cell("mail", "Tube"), "1 silent")
	b.see(".tile", "Workers10 idle")
	b.see(".findings li", "timeout") // which would move the link while it is clicked
	b.click(".notice", "Show the workers")
	b.see("tbody tr", "OverranLost #1, silent for")
	b.photograph("lost-job")
	f.want("GET connections?filter=%231", 200, `"lost_job":1,"lost_by":"timeout"`)
	c.Expect("delete 1", "DELETED")
	b.seeOnly("td .badge, .notice.bad", "Idle")

	c.Put(0, 0, 600, "job")
	c.Expect("reserve", "RESERVED 2 3")
	b.click("td", "Release")
	b.confirm("Release job #2 from its worker?", "Release")
	b.see("tbody tr", "Job releasedLost #2")
	f.want("GET jobs/2", 200, `"state":"ready"`)
	b.click("td", "Disconnect")
	b.confirm("Disconnect <b>slow</b>?", "Disconnect")
	b.see("#toast", "Closed connection")
	b.do("document.activeElement.blur()")
	b.see(".empty", "Nobody is connected")
}

func testKindsOfWorkers(t *testing.T, browser chromium) {
	f := start(t, poolRules)
	round := f.worker("round", "mail")
	for _, next := range [][2]string{{"mail-eu", "mail"}, {"mail", "mail-eu"}} {
		round.Do("watch " + next[0])
		round.Do("ignore " + next[1])
		round.Do("reserve-with-timeout 0")
	}
	f.worker("europe", "mail-eu")
	f.worker("pooled", "all")
	f.use("default").Expect("name-connection supervise a1 tubes=0b workers=3 min=1 max=20 beat=7", "NAMED")

	b := f.open(browser, "workers")
	b.seeOnly(".lead strong", "round", "europe", "pooled", "Supervisor")
	b.seeOnly(`[data-label="Watches"]`, "mailmail-euin turn", "mail-eu", "all", "–")
	b.see("td", "Supervising3 workers, of 1 to 20")
	b.photograph("kinds-of-workers")
	for _, want := range [][]string{{"beat"}, {"mail", "round", "europe"}, {"tube:mail", "round"}, {"tube:high", "pooled"}, {"superv", "Supervisor"}} {
		b.press("/" + want[0])
		b.seeOnly(".lead strong", want[1:]...)
		b.press(kb.Escape)
		b.seeOnly(".lead strong", "round", "europe", "pooled", "Supervisor")
	}
}

func testPool(t *testing.T, browser chromium) {
	f := start(t, poolRules)
	c := f.use("tenant-1")
	for range 3 {
		c.Put(0, 0, 60, `{"customer":"acme"}`)
	}
	b := f.open(browser, "")
	b.see(cell("all", "Tube"), "Pool, 3 ready")
	b.click("td", "all")
	b.see(".notice", "No workers")
	b.see(".notice", "Of 3 ready jobs, 1 can be served now.")
	b.see(".about", "high (weight 3), tenant-* (weight 1)")
	b.seeOnly(`[aria-label="Pool"] .name`, "tenant-1", "high")
	b.photograph("pool")
	b.click("td", "tenant-1")
	b.see(".heading", "in the pool all")
}

func testPauses(t *testing.T, browser chromium) {
	f := start(t, poolRules)
	f.use("tenant-1").Put(0, 0, 60, `{"customer":"acme"}`)
	f.want("POST tube/pause?tube=gone", 200, "pause_left")
	b := f.open(browser, "")
	b.see(cell("gone", "Tube"), "Paused")
	f.want("POST tube/pause?tube=gone&seconds=1", 200, "pause_left")
	b.see(".ended", "gone is no longer paused")
	b.click(".ended", "Dismiss")
	b.seeOnly(".ended")

	b.visit("tube?name=tenant-1&state=groups")
	b.click("td", "Pause")
	b.confirm("Pause a group of tenant-1", "Pause")
	b.see("td.lead", "acmePaused for")
	f.want("GET group?tube=tenant-1&name=acme", 200, `"pause":300`)
	b.click("td", "Resume")
	b.see("#toast", "Resumed the group acme")
	b.seeOnly("td.lead", "acme")

	b.click(".heading", "Pause a group")
	b.do("document.querySelector('dialog input').focus()")
	b.press("<i>new" + kb.Enter)
	b.see("#toast", "Paused the group <i>new")
	f.want("POST group/pause?tube=tenant-1&name=%3Ci%3Enew&seconds=0", 200, "pause_left")
	b.see(".ended", "The group <i>new of tenant-1 is no longer paused")
	b.photograph("pause-ended")
}

func testHeldNote(t *testing.T, browser chromium) {
	f := start(t, "")
	for i := range 40 {
		f.want(fmt.Sprint("POST jobs?tube=t", i), 200, "id")
	}
	b := f.open(browser, "")
	b.pointAt(b.locate("td", "t0"))
	f.want("POST jobs?tube=a", 200, "id")
	b.see(".held", "has 1 new row")
	b.await("(box => box.top >= 0 && box.bottom <= innerHeight + 1)(document.querySelector('.held').getBoundingClientRect())")
	b.pointAt(point{})
	b.seeOnly(cell("a", "Ready"), "1")
}

func testPastTube(t *testing.T, browser chromium) {
	site := "127.0.0.1:" + testbed.FreePort(t)
	s := testbed.Start(t, "-b", t.TempDir(), "--http", site)
	c := s.Dial()
	c.Expect("use mail", "USING mail")
	for range 3 {
		c.Expect("delete "+c.Put(0, 0, 60, "job"), "DELETED")
	}
	s.Stop()
	s.Restart()
	s.Dial().Expect("stats-tube mail", "NOT_FOUND")

	b := browser.open(t, "http://"+site+"/#/")
	b.seeOnly(cell("mail", "Finished"), "3")
	b.click("td", "mail")
	b.see(".notice", "It was last worked on at")
	b.see(".card", "In the historyShow failuresFinished3Given up, buried or expired0")
	b.see(".tabs", "Finished 3")
	b.seeOnly(`[aria-label="Since it appeared"], #toast p`)
	b.photograph("past-tube")
	b.run(chromedp.Navigate("about:blank"))
}

// testTablet requires that no table has to be scrolled sideways.
func testTablet(t *testing.T, browser chromium) {
	f := start(t, poolRules)
	const tube = "tenant-with-a-name-of-some-length"
	c := f.worker("queue:work on web-12.eu-west.internal", tube)
	for range 3 {
		c.Put(0, 0, 600, written(t, "laravel"))
	}
	c.Do("reserve")
	c.Expect("delete 1", "DELETED")
	c.Do("reserve")
	b := browser.apart(t).open(t, front(t, f.site, brisk))
	b.run(chromedp.EmulateViewport(768, 900))
	for i, shown := range [][2]string{
		{"", "Failures"}, {"workers", "Watches"}, {"tube?name=all", "Failures"}, {"tube?state=classes&name=" + tube, "Mean run"},
		{"tube?state=groups&name=" + tube, "Longest wait"}, {"tube?state=ready&name=" + tube, "Priority"},
	} {
		b.visit(shown[0])
		b.see("th", shown[1])
		b.photograph(fmt.Sprint("tablet", i))
		b.checkFit(shown[0])
	}
}
