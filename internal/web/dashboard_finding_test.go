package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// invoice is a job that Laravel wrote, for an order of four digits.
func invoice(t *testing.T, order int) string {
	t.Helper()
	return strings.Replace(written(t, "laravel"), "order 1000", fmt.Sprint("order ", order), 1)
}

func testSearch(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	for id := 1; id <= 300; id++ {
		bury(c, invoice(t, 1000+id))
	}
	bury(c, written(t, "symfony"))
	b := f.open(browser, "tube?name=a")
	b.seeOnly(".tabs [aria-current]", "Buried 301") // the first tab that has jobs
	b.press("/order 1234 " + kb.Enter)
	b.seeOnly("td .id, td.excerpt", "#234", "SendInvoice note: order 1234, to: ada@example.com, customer: Customer #7")
	b.press(kb.Backspace + kb.Enter)
	b.seeJobs(230, 239)
	b.photograph("search")

	b.click("td", "Tick job 230")
	b.click("td", "Tick job 231")
	b.click("main", "Delete ticked")
	b.see("dialog", "#230, #231")
	b.confirm("Delete 2 ticked jobs?", "Delete")
	b.seeJobs(232, 239)
	b.click("main", "Kick all that match")
	b.see("dialog", "with “order 123” in its body")
	b.confirm("Kick 8 buried jobs?", "Kick")
	b.see(".tabs", "Ready 8Reserved 0Delayed 0Buried 291")
	b.press("/" + kb.Escape)
	b.seeJobs(1, 20)

	b.click("form", "Older than (2h)")
	b.press("soon" + kb.Enter)
	b.see(".empty", "This list cannot be shown")
	b.click("form", "Clear")
	b.seeJobs(1, 20)
	b.click(".tabs", "Classes")
	b.seeOnly("td .name", `App\SendInvoice`, "Task")
	b.click("td", "Task")
	b.seeJobs(301, 301)
}

func testPlace(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	for range 70 {
		bury(c, "job")
	}
	b := f.open(browser.apart(t), "tube?name=a")
	b.run(chromedp.EmulateViewport(1280, 600))
	b.seeJobs(1, 20)
	b.locate(".pager", "Next")
	if evaluate[int](b, "Math.round(scrollY)") == 0 {
		t.Fatal("the page fits the window")
	}
	seePlace := func(first, last int) {
		t.Helper()
		b.seeJobs(first, last)
		b.see(".pager", fmt.Sprintf("%d–%d of 70", first, last))
		b.await(visible("tbody tr") + "[0].getBoundingClientRect().top > 0")
	}
	b.click(".pager", "Next")
	seePlace(21, 40)
	b.click(".pager", "Next")
	seePlace(41, 60)
	b.click(".pager", "Previous")
	seePlace(21, 40)
	b.locate(".pager", "Next")
	atFoot := fmt.Sprint("Math.round(scrollY) === ", evaluate[int](b, "Math.round(scrollY)"))
	b.await("history.state.y === scrollY")
	b.run(chromedp.Reload())
	b.seeJobs(21, 40)
	b.await(atFoot)
	b.click("td", "#38")
	b.see("pre", "job")
	b.do("history.back()")
	b.seeJobs(21, 40)
	b.await(atFoot)

	// The link has the focus again, and after a change the row keeps it.
	b.press(kb.Tab + kb.Enter)
	b.see("#toast", "Kicked job #38")
	b.see("tr.left:focus-within", "#38")
	b.press("j")
	b.seeOnly(":focus", "#39")
	// After a click, the focus goes to the row that takes the place.
	b.click(row(30), "Kick")
	b.seeOnly(":focus", "#31")

	b.run(chromedp.Focus(chromedp.CSS(".pager select")))
	b.press(kb.ArrowDown)
	b.see(".pager", "1–50 of 68")
}

func testHistory(t *testing.T, browser chromium) {
	f := start(t, "[[tube]]\nmatch = 'a'\nkeep_finished = '1h'")
	c := f.use("a")
	c.Put(0, 0, 60, invoice(t, 1042))
	for _, command := range []string{"reserve", "release 1 0 0", "reserve", "delete 1"} {
		c.Do(command)
	}
	b := f.open(browser, "tube?name=a")
	b.seeOnly(".tabs [aria-current]", "Finished 1")
	b.see("tbody tr", "order 1042")
	b.click("td", "#1")
	b.seeOnly(".timeline strong", "Put", "Reserved", "Released", "Reserved", "Deleted by its worker")
	b.see(".timeline", c.LocalAddr().String())
	b.photograph("finished")
	b.click(".heading", "Put again")
	b.confirm("Put job #1 again?", "Put again")
	b.see("#toast", "Job #2 is in a")
	if _, body := c.Do("reserve"); body != invoice(t, 1042) {
		t.Errorf("the new job is %s", body)
	}
}

func testGroups(t *testing.T, browser chromium) {
	f := start(t, "[[tube]]\nmatch = 'a'\ngroup_by = 'customer'\ngroup_concurrency = 1")
	c := f.use("a")
	for _, customer := range []string{"ada", "ada", "ada", "bob & co"} {
		c.Put(0, 0, 60, `{"customer":"`+customer+`"}`)
	}
	c.Do("reserve")
	b := f.open(browser, "tube?name=a")
	b.click(".tabs", "Groups 2")
	b.see("tbody tr", "At concurrency2100")
	b.photograph("groups")
	b.click("td", "bob & co")
	b.seeJobs(4, 4)
}

func testDeadLetters(t *testing.T, browser chromium) {
	f := start(t, "[[tube]]\nmatch = 'email*'\nmax_attempts = 1\ndead_letter = 'failed'")
	others := f.use("failed")
	for range 20 {
		others.Put(0, 0, 60, "no dead letter")
	}
	c := f.use("emails")
	for range 2 {
		id := c.Put(0, 0, 60, "job")
		c.Do("reserve")
		c.Expect("release "+id+" 0 0", "RELEASED")
	}
	f.check(c.Close())
	b := f.open(browser, "tube?name=emails")
	b.see(".notice", "Empty and unused")
	b.see("dl div", "dead_letterfailed")
	b.click(".notice", "It has 2 dead letters in failed.")
	b.seeJobs(21, 22)
	b.see("td", "#21 from emails")
	b.photograph("dead-letters")

	b.click("form", "Clear")
	b.seeJobs(1, 20)
	b.click("main", "Send all back")
	b.confirm("Send back 2 dead letters?", "Send back")
	b.see("#toast", "Sent 2 jobs back")
	f.want("GET tube?tube=emails", 200, `"ready":2,`)
}

func testStranded(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	bury(c, "plain")
	bury(c, `{"job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"commandName":"Import","batchId":"b"}}`)
	f.want("GET tube/dependents?tube=a", 200, `{"inspected":2,"in_batches":1,"holding_locks":0}`)
	b := f.open(browser, "tube?name=a")
	b.click("main", "Delete all")
	b.see("dialog", "It would strand a Laravel batch, which then never finishes (1 of the 2 jobs inspected).")
}
