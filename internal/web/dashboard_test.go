package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/cluster"
)

// TestDashboard runs the tests of the files dashboard_*_test.go in one browser.
func TestDashboard(t *testing.T) {
	browser := launch(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"tubes": testTubes, "jobs": testJobs, "bulk": testBulk, "names": testNames, "charts": testCharts, "periods": testPeriods,
		"trouble": testTrouble, "node": testNode, "read-only": testReadOnly,

		"double-click": testDoubleClick, "aim": testAim, "moved-page": testMovedPage, "flush": testFlush, "back": testBack,
		"stranded": testStranded, "counted": testCounted, "ticks": testTicks, "filter": testFilter, "fronts": testFronts,
		"refusals": testRefusals, "outages": testOutages, "slow-page": testSlowPage, "lost-reply": testLostReply,
		"search": testSearch, "place": testPlace, "history": testHistory, "groups": testGroups, "dead-letters": testDeadLetters,
		"payloads": testPayloads, "markup": testMarkup, "damage": testDamage,
		"figures": testFigures, "workers": testWorkers, "schedules": testSchedules,
		"cluster": testCluster, "findings": testFindings, "slow-answer": testSlowAnswer, "sleep": testSleep,
		"lost-job": testLostJob, "kinds-of-workers": testKindsOfWorkers, "pool": testPool, "pauses": testPauses, "held-note": testHeldNote,
		"balancer": testBalancer, "forgotten-count": testForgottenCount, "past-tube": testPastTube, "tablet": testTablet,
		"looks": testLooks, "no-storage": testNoStorage,
	} {
		t.Run(name, func(t *testing.T) { test(t, browser) })
	}
}

func testTubes(t *testing.T, browser chromium) {
	f := start(t, "")
	f.use("mail").Put(0, 0, 60, "job")
	b := f.open(browser, "")
	b.seeOnly("td .name", "default", "mail")
	b.click("th", "Ready")
	b.seeOnly("td .name", "mail", "default")

	b.press("/MA")
	b.seeOnly("td .name", "mail")
	// The table is live, and a refresh leaves the focus where it is.
	c := f.use("maps")
	c.Put(0, 0, 60, "job")
	c.Put(0, 0, 60, "job")
	b.seeOnly("td .name", "maps", "mail")
	b.press("x")
	b.see(".empty", "No tubes match")
	b.press(kb.Backspace + " ") // a phone's keyboard adds the space
	b.seeOnly("td .name", "maps", "mail")
	b.press(kb.Escape)
	b.seeOnly("td .name", "maps", "mail", "default")
	b.press("jjk" + kb.Enter)
	b.seeOnly("h1", "maps")

	c.Do("reserve")
	b.press("w")
	b.see("tbody tr", "Workingmaps#2")
	b.press("s")
	b.see(".empty", "No schedules")
	b.press("#2" + kb.Enter)
	b.click("td", "#2")
	b.see(".heading", "Job #2Reserved in maps")
	b.press("?")
	b.see("dialog", "Next row")
	b.photograph("keyboard")
}

func testJobs(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	b := f.open(browser, "tube?name=a&state=delayed")
	b.see(".empty", "No delayed jobs")
	b.press("aone" + kb.Enter + "two" + kb.Tab + "5" + kb.Tab + "600")
	b.photograph("add")
	b.press(kb.Enter)
	b.click("td", "Kick")
	b.see("#toast", "Kicked job #1")
	if body := c.Expect("peek-ready", "FOUND 1 7"); body != "one\ntwo" {
		t.Errorf("the body is %q", body)
	}

	b.click("#toast", "#1")
	b.click(".heading", "Move")
	b.press("-b" + kb.Enter)
	b.see("dialog .error", "does not start with -")
	b.press(kb.Home + kb.Delete + kb.Enter)
	b.see(".heading", "Ready in b")

	b.click(".heading", "Delete")
	b.see("dialog", "Delete job #1?")
	b.photograph("confirm")
	b.press(kb.Enter) // on Cancel
	b.seeOnly("dialog")
	f.want("GET jobs/1", 200, `"priority":5`)
	b.click(".heading", "Delete")
	b.click("dialog", "Delete")
	b.see(".notice", "This job is gone")
	b.seeOnly("pre", "one\ntwo")
	c.Expect("peek 1", "NOT_FOUND")
}

func testBulk(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	for range 21 {
		c.Put(0, 600, 60, "job")
	}
	b := f.open(browser, "tube?name=a&state=delayed")
	b.click("main", "Kick all")
	b.confirm("Kick 21 delayed jobs?", "Kick")
	b.click(".tabs", "Ready 21")

	b.click("main", "Pause")
	b.press(kb.Tab + kb.Tab + kb.Enter)
	b.see(".notice", "Paused")
	c.Expect("reserve-with-timeout 0", "TIMED_OUT")
	b.click("main", "Resume")
	b.see(".notice", "Open")
	c.Expect("reserve-with-timeout 0", "RESERVED 1 3")

	b.click("main", "Move all")
	b.see("dialog", "Move 20 ready jobs?")
	b.press("b" + kb.Enter)
	b.see("#toast", "Moved 20 jobs to b")
	b.click("#toast", "b")
	b.see(".notice", "No workers")
	b.click("main", "Flush")
	b.confirm("Delete 20 jobs?", "Delete")
	b.see(".notice", "Empty and unused")
	f.want("GET overview", 200, `"ready":0,"reserved":1,"delayed":0`)

	b.press("t")
	b.click("main", "Drain")
	b.click("dialog", "Drain")
	b.see(".notice", "The server is draining")
	f.want("GET /readyz", 503, "draining")
	b.click(".notice", "Take jobs again")
	b.seeOnly(".notice")
}

func testNames(t *testing.T, browser chromium) {
	f := start(t, "")
	for i, name := range oddNames {
		f.use(name).Put(0, 0, 60, fmt.Sprint("job ", i))
	}
	b := f.open(browser, "")
	for i, name := range oddNames {
		b.click("td", name)
		b.seeOnly("h1, td.excerpt", name, fmt.Sprint("job ", i))
		b.press("t")
	}
}

func testTrouble(t *testing.T, browser chromium) {
	f := startSite(t, Config{})
	b := f.open(browser, "workers")
	b.see(".empty", "The server is replaying its log")
	b.photograph("replaying")
	f.attach("", nil)
	b.click("main", "Try again")
	b.see(".empty", "Nobody is connected")
	b.visit("job?id=9")
	b.see(".empty", "There is no such job")
	b.visit("constructor")
	b.see(".empty", "There is no such page")

	b.click("main", "Show all tubes")
	b.see(".notice", "Connect any beanstalkd client to "+f.addr)
	b.photograph("empty")
}

func testNode(t *testing.T, browser chromium) {
	f := startSite(t, Config{})
	f.attach("", silence{})
	f.queue.Machine().Observe(cluster.Status{ID: 1, Name: "b", Role: "follower", Term: 7, Leader: 2, LeaderName: "c", Lag: 1200})
	b := f.open(browser, "")
	b.see(".card", "This nodebRoleFollowerLeadercTerm7Entries behind1,200")
	b.see(".notice", "This node takes no clients")
	b.photograph("node")

	b.click("main", "Drain all nodes")
	b.see("dialog", "Drain the whole cluster?Puts on every node")
	b.press(kb.Escape)
	f.queue.Drain(true)
	b.see(".notice", "Node b is draining")
}

func testReadOnly(t *testing.T, browser chromium) {
	f := startWithTokens(t, "")
	f.queue.Drain(true)
	b := browser.open(t, strings.Replace(front(t, f.site, brisk), "//", "//reader:"+readerSecret+"@", 1)+"tube?name=failed")
	b.seeOnly(".bar .badge, td .id", "reader", "Read-only", "#1")
	b.press("jxa")
	b.seeOnly("main :is(button, [type=checkbox]), dialog", "Hour", "Day", "30 days", "Search", "Clear")
	b.press(kb.Enter)
	b.see("h1", "Job #1")
	b.see("pre", "private")
	b.seeOnly("main button")
	b.press("t")
	b.see("main", "Since the start")
	b.seeOnly("main button:not(th *)", "Hour", "Day", "30 days")
}
