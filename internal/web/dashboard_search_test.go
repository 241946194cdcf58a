package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/test/testbed"
)

const keepAll = "[[tube]]\nmatch = '*'\nkeep_finished = '1h'\n"

// ownInvoice is a Laravel job with a uuid, and so a story, of its own.
func ownInvoice(t *testing.T, order int) string {
	t.Helper()
	return strings.Replace(invoice(t, order), "6c796459", fmt.Sprintf("%08d", order), 1)
}

// attempt has a worker take a job, report it, and let go of it with a command.
func attempt(c *testbed.Client, id int, outcome, text, command string) {
	c.Do(fmt.Sprint("reserve-job ", id))
	c.Expect(fmt.Sprintf("report-job %d %s %s", id, outcome, url.PathEscape(text)), "REPORTED")
	c.Do(fmt.Sprintf(command, id))
}

// photographAll checks a view at the width of a desk, a tablet and a phone.
func (b *tab) photographAll(name string) {
	b.t.Helper()
	for width, theme := range map[int64]string{375: "light", 768: "dark", 1280: "light"} {
		b.run(chromedp.EmulateViewport(width, 700))
		b.do("document.documentElement.dataset.theme = " + quote(theme))
		b.photograph(fmt.Sprint(name, "-", width))
		b.checkFit(fmt.Sprint(name, " at ", width))
	}
	b.run(chromedp.EmulateViewport(1280, 900))
}

func testSearchBox(t *testing.T, browser chromium) {
	f := start(t, keepAll)
	c := f.use("mail")
	c.Put(0, 0, 60, ownInvoice(t, 1042))
	c.Put(0, 0, 60, written(t, "symfony"))
	attempt(c, 1, "failed", "<b>Card declined", "delete %d")
	f.use("shop").Put(0, 600, 60, `{"order":2,"total":20,"to":"ada@example.com"}`)
	b := f.open(browser, "")

	b.press("#2" + kb.Enter)
	b.seeOnly("td .id", "#2", "#3")
	b.see(row(2), "Only its id matches")
	b.seeOnly("mark", "#2", "2", "2")
	b.await("location.hash === '#/search?q=2'")

	b.press("#to = ada@example.com" + kb.Enter)
	b.seeOnly("td .id", "#3", "#1")
	b.seeOnly(row(1)+" mark", "ada@example.com")
	b.see(row(1), "<b>Card declinedmailFailed")
	b.photographAll("search")
	b.press("jj" + kb.Enter)
	b.see("h1", "Job #1")
	b.do("history.back()")
	b.seeOnly(":focus", "#1")

	const uuid = "00001042-e9f7-4c56-94b9-ca0852412279"
	b.press("#" + uuid + kb.Enter)
	b.seeOnly("td .id, mark", "#1", uuid)

	b.press("#Brien" + kb.Enter)
	b.click(".empty", "Search for it as part of a text")
	b.seeOnly("td .id, mark", "#2", "Brien")

	b.press("#order=" + kb.Enter)
	b.see("[role=alert]", "PATH=VALUE, as in")
	b.press("##1" + kb.Enter)
	b.see(row(1), "Only its id matches")
}

// gate holds back the requests that match, until it is opened or their clients leave.
type gate struct {
	site    http.Handler
	matches func(*http.Request) bool
	open    chan struct{}
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if g.matches(r) {
		select {
		case <-g.open:
		case <-r.Context().Done():
			return
		}
	}
	g.site.ServeHTTP(w, r)
}

func testSlowSearch(t *testing.T, browser chromium) {
	f := start(t, keepAll)
	c := f.use("a")
	for range 101 {
		c.Put(0, 0, 60, `{"order":4711}`)
	}
	g := &gate{site: f.site, open: make(chan struct{}), matches: func(r *http.Request) bool { return r.URL.Query().Has("cursor") }}
	b := browser.open(t, front(t, g, brisk)+"search?q=order%3D4711")
	b.see("[role=status]", "Searching… 100 jobs so far")
	b.click(".toolbar", "Stop")
	b.see("[role=status]", "Stopped at 100 jobs")
	c.Expect("delete 50", "DELETED") // so it comes again, from the history
	close(g.open)
	b.click(".toolbar", "Go on")
	b.see("[role=status]", "101 jobs, as of")
	b.see(row(50), "Ready")
}

func testFailures(t *testing.T, browser chromium) {
	const declined = "Card <b>declined\n#0 app/Pay.php(12)"
	f := start(t, keepAll)
	c := f.use("mail")
	for id := 1; id <= 6; id++ {
		body, text, command := ownInvoice(t, 1000+id), declined, "delete %d"
		switch id {
		case 4:
			body = strings.Replace(body, `"batchId":null`, `"batchId":"b"`, 1)
		case 5:
			command = "bury %d 0"
		case 6:
			text = "Card <b>declined twice"
		}
		c.Put(0, 0, 60, body)
		attempt(c, id, "failed", text, command)
	}
	f.want("POST finished/1/put-again", 200, `"id":7`)
	attempt(c, 7, "succeeded", "ok", "delete %d")

	b := f.open(browser, "tube?name=mail&state=classes")
	b.click(`td[data-label="Failed"]`, "6")
	b.seeOnly(`td[data-label="Failed"]`, "5", "1")
	b.photographAll("failures")
	b.press("j" + kb.Enter)
	b.see(".trace", "#0 app/Pay.php(12)")
	b.see(row(1), "Succeeded as #7")
	b.photographAll("failure")
	b.click(".heading", "Put 4 jobs again")

	// While the question is open, one more fails, and queue:retry takes another.
	c.Put(0, 0, 60, ownInvoice(t, 1008))
	attempt(c, 8, "failed", declined, "delete %d")
	c.Put(0, 0, 60, ownInvoice(t, 1002))
	b.confirm("Put 4 jobs again?", "Put again")
	b.see("dialog h2", "Put 1 job of a batch again too?")
	b.seeOnly(":focus", "Cancel")
	b.see("#toast", "Put 2 jobs again. Left alone 1 job")
	f.want("GET tube?tube=mail", 200, `"ready":3,`)
	b.click("dialog", "Put again anyway")
	b.see(row(4), "Put again as #11")
	b.see(row(3), "Put again as #10")
	b.see(".heading", "Put 1 job again")
	f.want("GET tube?tube=mail", 200, `"ready":4,`)
}

func testOneOfABatch(t *testing.T, browser chromium) {
	f := start(t, keepAll)
	c := f.use("a")
	c.Put(0, 0, 60, strings.Replace(ownInvoice(t, 1001), `"batchId":null`, `"batchId":"b"`, 1))
	attempt(c, 1, "failed", "No", "delete %d")
	b := f.open(browser, "job?id=1")
	b.click(".heading", "Put again")
	b.confirm("Put job #1 again?", "Put again")
	b.confirm("Job #1 is of a batch", "Put again anyway")
	b.see("#toast", "Job #2 is in a")
}

// testFailedDeadLetter also goes through a prefix.
func testFailedDeadLetter(t *testing.T, browser chromium) {
	f := start(t, "[[tube]]\nmatch = 'a'\nkeep_finished = '1h'\nmax_attempts = 1\ndead_letter = 'dead'")
	c := f.use("a")
	c.Put(0, 0, 60, ownInvoice(t, 1001))
	attempt(c, 1, "failed", "No", "release %d 0 0")
	b := browser.open(t, strings.Replace(front(t, http.StripPrefix("/queue", f.site), brisk), "/#", "/queue/#", 1)+"tube?name=a&state=classes")
	b.click(`td[data-label="Dead-lettered"]`, "1")
	b.see(row(1), "Nodead")
	b.press("f")
	b.see("td", "SendInvoiceNo")
	b.press("j" + kb.Enter)
	b.click(".heading", "Put 1 job again")
	b.confirm("Put 1 job again?", "Put again")
	b.see("#toast", "Put 1 job again.")
	f.want("GET jobs/1", 200, `"tube":"a"`)
}

func testStoppedRepeat(t *testing.T, browser chromium) {
	reason := strings.Repeat("é", 120)
	f := start(t, keepAll)
	c := f.use("a")
	for id := 1; id <= 3; id++ {
		c.Put(0, 0, 60, "plain")
		attempt(c, id, "failed", fmt.Sprint(reason, id), "delete %d")
	}
	g := &gate{site: f.site, open: make(chan struct{}), matches: func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "2/put-again") }}
	b := browser.open(t, front(t, g, brisk)+"failures")
	b.see("td", "Without a class")
	b.press("j" + kb.Enter)
	b.click(".heading", "Put 3 jobs again")
	b.confirm("Put 3 jobs again?", "Put again")
	b.see("dialog", "1 of 3 done")
	b.click("dialog", "Cancel")
	b.seeOnly("dialog")
	close(g.open)
	b.see("#toast", "Stopped. Put 2 jobs again.")
	f.want("GET tube?tube=a", 200, `"ready":2,`)
}

func testStory(t *testing.T, browser chromium) {
	f := start(t, keepAll)
	c := f.use("mail")
	c.Put(0, 0, 60, ownInvoice(t, 1042))
	attempt(c, 1, "retried", "Timed out\n#0 first", "release %d 0 0")
	c.Do("reserve")
	b := f.open(browser, "job?id=1")
	b.click(".heading", "Release")
	b.confirm("Release job #1 from its worker?", "Release")
	b.see(".heading", "Ready in mail")
	attempt(c, 1, "failed", "Card declined\n#0 second", "delete %d")
	f.want("POST finished/1/put-again", 200, `"id":2`)
	b.seeOnly(".timeline strong", "Put", "Reserved", "Released", "Reserved", "Taken from its worker", "Reserved", "Failed", "Put again")
	b.seeOnly(".reason, .trace", "Card declined", "#0 second")
	b.see(".notice", "Put again as #2 in mail")
	b.click(".timeline", "Trace")
	b.see(".timeline .trace", "#0 first")
	b.photographAll("story")

	b = f.open(browser, "tube?name=mail&state=classes")
	b.see(`td[data-label="Retried"]`, "2 (1 unreported)")
}

// testCopies has a worker send a message to its failure transport, as Symfony does.
func testCopies(t *testing.T, browser chromium) {
	const stamp = `"X-Message-Stamp-Symfony\\Component\\Messenger\\Stamp\\`
	const message = `{"body":"{}","headers":{"type":"Task"%s}}`
	f := start(t, keepAll)
	c := f.use("a")
	c.Put(0, 0, 60, fmt.Sprintf(message, ""))
	c.Do("reserve")
	c.Expect("use failed", "USING failed")
	c.Put(0, 0, 60, fmt.Sprintf(message, ","+stamp+`RedeliveryStamp":"[{\"retryCount\":0}]",`+stamp+`SentToFailureTransportStamp":"[{}]"`))
	c.Expect("delete 1", "DELETED")

	b := f.open(browser, "tube?name=a&state=classes")
	b.click("td", "Task")
	b.seeOnly("td .id", "#2", "#1")
	b.click("td", "#2")
	b.seeOnly(".timeline strong", "Put", "Reserved", "Copied", "Failed")
	b.press("f")
	b.see("td", "No reason was given")
	b.press("j" + kb.Enter)
	b.see(row(1), "Copied to #2 in failed")
	b.see(".trace", "Sent to the failure transport")
	b.seeOnly(".heading .change")
}

func TestDashboardFindsJobs(t *testing.T) {
	browser := launch(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"box": testSearchBox, "slow": testSlowSearch, "failures": testFailures, "stopped": testStoppedRepeat,
		"story": testStory, "copies": testCopies, "batch": testOneOfABatch, "dead-letter": testFailedDeadLetter,
	} {
		t.Run(name, func(t *testing.T) { test(t, browser) })
	}
}
