package web

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/test/testbed"
)

// cell is a selector for a column in the row of a tube.
func cell(tube, label string) string {
	return fmt.Sprintf(`tr:has(.lead [href$="name=%s"]) [data-label="%s"]`, tube, label)
}

// seeSeconds waits until an element has a number of seconds that is at least some.
func (b *tab) seeSeconds(selector string, least int) {
	b.t.Helper()
	b.await(fmt.Sprintf("%s.some(e => parseInt(e.textContent) >= %d)", visible(selector), least))
}

func testFigures(t *testing.T, browser chromium) {
	f := start(t, "")
	clock := f.clock()
	clock.sampleAfter(0)
	producer, poller := f.use("default"), f.use("a")
	producer.Put(9, 0, 60, "the oldest")
	for range 30 {
		poller.Put(0, 0, 60, "job")
	}
	for id := 2; id < 12; id++ {
		poller.Expect(fmt.Sprint("delete ", id), "DELETED")
	}
	poller.Expect("flush-tube a", "FLUSHED 20")
	poller.Expect("reserve-with-timeout 0", "TIMED_OUT")
	clock.sampleAfter(10 * time.Second)

	b := f.open(browser, "")
	b.see(".tile", "Finished1/s")
	b.seeOnly(cell("a", "Finished"), "10")
	b.see(".card", "Finished10Flushed20")
	b.see(".tile", "Workers11 idle")
	b.see(cell("default", "Tube"), "No workers")
	b.see("dl div", "Limit on a job’s size97.7 KiB")

	b.seeSeconds(cell("default", "Longest wait"), 1)
	producer.Put(0, 0, 60, "the next")
	b.seeOnly(cell("default", "Ready"), "2")
	if wait := evaluate[string](b, visible(cell("default", "Longest wait"))+"[0].textContent"); wait == "0s" {
		t.Error("the wait is that of the next job")
	}
}

func testWorkers(t *testing.T, browser chromium) {
	f := start(t, "")
	f.use("idle").Expect("reserve-with-timeout 0", "TIMED_OUT")
	busy := f.use("busy")
	for range 9 {
		busy.Put(0, 0, 60, "job")
		busy.Do("reserve")
	}
	b := f.open(browser, "workers")
	b.seeOnly("td .badge", "Idle", "Working")
	b.seeOnly("th[aria-sort=descending]", "Age") // the oldest connection is first
	b.click("th", "Age")
	b.seeOnly("th[aria-sort=ascending], td .badge", "Age", "Working", "Idle")
	b.click("th", "Age")
	b.seeOnly("td .badge", "Idle", "Working")
	b.click("th", "Longest held")
	b.seeOnly("td .badge", "Working", "Idle")
	b.seeSeconds(`[data-label="Longest held"]`, 1)
	b.seeJobs(1, 6)
	b.click("td", "and 3 more")
	b.seeJobs(1, 9)
	b.photograph("workers")

	b.press("/IDLE ")
	b.seeOnly("td .badge", "Idle")
	b.press(kb.Escape + "/#9")
	b.seeOnly("td .badge", "Working")
	b.visit("job?id=9")
	b.click("dd", "connection 2")
	b.seeOnly("tr.marked .lead strong", busy.LocalAddr().String())
}

func testSchedules(t *testing.T, browser chromium) {
	f := start(t, "[[schedule]]\nname = '<b>often</b>'\ncron = '@every 1s'\ntube = 'robot'")
	b := f.open(browser, "schedules")
	b.seeOnly(`td[data-label="Last job"]`, "#1 ready")
	f.queue.Drain(true)
	testbed.Dial(t, f.addr).Expect("delete 1", "DELETED")
	b.see("td.lead", "<b>often</b>Overdue by")
	b.seeOnly(`td[data-label="Last job"], td .id`, "#1 finished or deleted")
	b.photograph("overdue")
}
