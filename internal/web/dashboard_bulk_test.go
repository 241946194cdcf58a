package web

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func testCounted(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	c.Put(0, 0, 60, "older")
	c.Do("reserve")
	for range 3 {
		bury(c, "counted")
	}
	b := f.open(browser, "tube?name=a&state=buried")
	b.click("main", "Kick all")
	b.see("dialog", "Kick 3 buried jobs?")
	c.Expect("bury 1 0", "BURIED")
	c.Expect("delete 3", "DELETED")
	bury(c, "newer")
	b.click("dialog", "Kick")
	b.see("#toast", "Kicked 2 jobs. 1 job had moved on.")
	b.seeOnly("td .id", "#1", "#5")
	f.want("POST tube/flush?tube=a&counted=forgotten", 421, "count them again")
}

func testTicks(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	for range 45 {
		bury(c, "job")
	}
	cancelled := make(chan struct{})
	b := browser.open(t, front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete && r.URL.Path == "/api/v1/jobs/3" {
			select {
			case <-cancelled:
			case <-t.Context().Done():
			}
		}
		f.site.ServeHTTP(w, r)
	}), brisk)+"tube?name=a")
	b.click("th", "Tick every row")
	b.click(".pager", "Next")
	b.seeJobs(21, 40)
	b.click("td", "Tick job 21")
	b.see(".toolbar", "21 jobs ticked, 20 not on this page")
	b.click("main", "Delete ticked")
	b.confirm("Delete 21 ticked jobs?", "Delete")
	b.see("dialog", "2 of 21 done")
	b.photograph("progress")
	b.click("dialog", "Cancel")
	close(cancelled)
	b.see("#toast", "Deleted 3 jobs. Cancelled with 18 jobs to go.")
	b.see(".toolbar", "18 jobs ticked")
	b.see(".pager", "18–37 of 42")
	b.click("main", "Untick all")
	b.see(".toolbar", "42 buried jobs")
}

func testFilter(t *testing.T, browser chromium) {
	f := start(t, "[[tube]]\nmatch = 'a'\nkeep_finished = '1h'")
	c := f.use("a")
	for _, order := range []string{"7", "8", "9"} {
		c.Put(0, 0, 60, `{"orderId":`+order+`}`)
	}
	for _, id := range []string{"1", "2"} {
		c.Do("reserve")
		c.Expect("report-job "+id+" failed declined", "REPORTED")
	}
	c.Expect("bury 1 0", "BURIED")
	c.Do("delete 2")
	c.Do("delete 3")
	b := f.open(browser, "tube?name=a&state=buried")
	b.see(row(1), "declined")
	b.click(".tabs", "Finished 2")
	b.see(row(2), "declined")
	b.click("main form", "name=value")
	b.press("orderId=9")
	b.see("main form", "Not applied yet")
	b.photograph("pending")
	b.press(kb.Enter)
	b.seeOnly("td .id, .pending", "#3")
	b.click("main form", "Clear")
	b.seeOnly("td .id", "#3", "#2")
	b.do("document.querySelector('#outcome').focus()")
	b.press("f")
	b.seeOnly("td .id", "#2")
	b.click(".tabs", "Buried 1") // whose jobs have no outcome
	b.seeOnly("td .id", "#1")

	b.click("main form", "Older than (2h)")
	b.press("soon" + kb.Enter)
	b.see(".empty", "“Older than” needs whole seconds")
}
