package web

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/test/testbed"
)

// These tests show that a click does what the page showed.

// bury puts a job and buries it.
func bury(c *testbed.Client, body string) {
	id := c.Put(0, 0, 60, body)
	c.Do("reserve-job " + id)
	c.Expect("bury "+id+" 0", "BURIED")
}

// seeUnder waits until a point is within an element.
func (b *tab) seeUnder(at point, selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.elementFromPoint(%f, %f).closest(%s)", at[0], at[1], quote(selector)))
}

func testDoubleClick(t *testing.T, browser chromium) {
	f := start(t, deadLetterRules)
	for _, body := range []string{"one", "two"} {
		f.deadLetter(body)
	}
	c := f.use("a")
	bury(c, "three")
	bury(c, "four")
	b := f.open(browser, "")
	for _, list := range []struct {
		page, verb string
		first      int
	}{{"tube?name=failed", "Send back", 1}, {"tube?name=a", "Kick", 3}} {
		b.visit(list.page)
		at := b.locate(row(list.first), list.verb)
		b.clickAt(at, 1)
		b.see("tr.left", fmt.Sprint("#", list.first)) // the list has been refreshed between the clicks
		b.clickAt(at, 2)
		// A click that is too slow to count as a double one is still on the same job.
		b.clickAt(at, 1)
		b.see("#toast", fmt.Sprintf("Job %d is now ready", list.first))
		b.pointAt(point{})
		b.seeJobs(list.first+1, list.first+1)
	}

	// The first half closes a dialog, so the second lands on whatever was behind that.
	behind := b.locate(row(4), "Tick job 4")
	b.click(row(4), "Delete")
	b.click("dialog", "Cancel")
	b.clickAt(behind, 2)
	if evaluate[bool](b, "Boolean(document.querySelector('td :checked'))") {
		t.Fatal("the second half of a double click has ticked a row")
	}
	b.clickAt(behind, 1)
	b.see(".toolbar", "1 job ticked")
}

func testAim(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	for range 3 {
		bury(c, "job")
	}
	b := f.open(browser, "tube?name=a")
	at := b.locate(row(2), "Kick")
	b.pointAt(at)
	c.Expect("delete 1", "DELETED")
	bury(c, "job")
	b.see("tr.left", "#1")
	b.see(".held", "The list has changed")
	b.photograph("held")
	b.clickAt(at, 1)
	b.see("#toast", "Kicked job #2")
	b.pointAt(point{})
	b.seeJobs(3, 4)
}

// A notice that appears moves all that is below it.
func testMovedPage(t *testing.T, browser chromium) {
	f := start(t, "")
	bury(f.use("a"), "job")
	f.queue.Drain(true)
	b := browser.open(t, front(t, f.site, timings{brisk.interval, brisk.late, 60_000})+"tube?name=a")
	at := b.locate(row(1), "Kick")
	f.queue.Drain(false)
	b.seeOnly(".notice button")
	b.pointAt(at)
	f.queue.Drain(true)
	b.seeUnder(at, "td button")
	b.clickAt(at, 1)
	b.see("#toast", "that click did nothing")
	f.want("GET jobs/1", 200, `"state":"buried"`)
}

func testFlush(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	c.Put(0, 0, 60, "held")
	c.Do("reserve")
	c.Put(0, 0, 60, "counted")
	b := f.open(browser, "tube?name=a")
	b.click("main", "Flush")
	b.see("dialog", "Delete 1 job?")
	for range 300 {
		c.Put(0, 0, 60, "later")
	}
	c.Expect("bury 1 0", "BURIED")
	b.click("dialog", "Delete")
	b.see("#toast", "Deleted 1 job")
	f.want("GET tube?tube=a", 200, `"ready":300,`)
	c.Expect("delete 1", "DELETED")

	// Without clients, only its pause keeps the tube.
	c.Expect("pause-tube a 600", "PAUSED")
	f.check(c.Close())
	b.see(".heading", "0 using")
	b.click("main", "Flush")
	b.confirm("Delete 300 jobs?", "Delete")
	b.see(".tabs", "Ready 0")
	b.see(".notice", "Paused")
	c = f.use("a")
	c.Put(0, 0, 60, "job")
	c.Expect("reserve-with-timeout 0", "TIMED_OUT")
	c.Expect("pause-tube a 4294967295", "PAUSED")
	b.see(".notice", "until it is resumed")
}

func testBack(t *testing.T, browser chromium) {
	f := start(t, "")
	b := f.open(browser, "workers")
	b.click(".bar", "Tubes")
	b.see("h1", "Overview")
	b.do("history.pushState(null, '')") // as a cleared filter may leave two entries with one address
	for _, earlier := range []string{"Overview", "Workers"} {
		b.click("main", "Add job")
		b.see("dialog", "Add a job")
		b.do("history.back()")
		b.seeOnly("h1, dialog", earlier)
	}
}

func testRefusals(t *testing.T, browser chromium) {
	f := start(t, deadLetterRules+"[[tube]]\nmatch = 'small'\nmax_bytes = 3")
	c := f.use("emails")
	for _, body := range []string{"one", "two", "three"} {
		c.Put(0, 0, 60, body)
	}
	b := f.open(browser, "tube?name=emails")
	add := func(body string) {
		b.click(".heading", "Add job")
		b.press(body)
		b.click("dialog", "Add job")
	}
	add("two")
	b.see("#toast", "Nothing was added: emails takes unique jobs, and already has this one as #2.")
	add("four")
	b.see("dialog .error", "the tube emails has its max_jobs of 3")
	b.press(kb.Escape)
	b.visit("tube?name=small")
	b.see("dl div", "max_bytes")
	add("four")
	b.see("dialog .error", "the tube small would pass its max_bytes of 3")
	b.visit("tube?name=emails")

	moveToItsOwn := func(inside, button, question string) {
		b.click(inside, button)
		b.see("dialog", question)
		b.press("emails" + kb.Enter)
		b.see("dialog .error", "already in emails")
		b.press(kb.Escape)
	}
	moveToItsOwn(row(1), "Move", "Move job #1")
	moveToItsOwn("main", "Move all", "Move 3 ready jobs?")
	b.click("td", "Tick job 2")
	moveToItsOwn("main", "Move ticked", "Move 1 ticked job?")
}
