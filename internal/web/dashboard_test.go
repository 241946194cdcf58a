package web

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"beanpole/internal/cluster"
)

func TestDashboard(t *testing.T) {
	browser := launch(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"tubes": testTubes, "jobs": testJobs, "bulk": testBulk, "policies": testPolicies, "bodies": testBodies,
		"names": testNames, "charts": testCharts, "trouble": testTrouble, "node": testNode, "read-only": testReadOnly, "looks": testLooks,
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
	b.press(kb.Backspace)
	b.seeOnly("td .name", "maps", "mail")
	b.press(kb.Escape + "jjk" + kb.Enter)
	b.seeOnly("h1", "maps")

	c.Do("reserve")
	b.press("w")
	b.see("tbody tr", "Workingmaps#2")
	b.press("s")
	b.see(".empty", "No schedules")
	b.press("#2" + kb.Enter)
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
	b.click(".pager", "Next")
	b.seeOnly("td .id", "#21")
	b.click("main", "Kick all")
	b.click("dialog", "Kick all")
	b.click(".tabs", "Ready 21")

	b.click("main", "Pause")
	b.press(kb.Tab + kb.Tab + kb.Enter)
	b.see(".notice", "Paused")
	c.Expect("reserve-with-timeout 0", "TIMED_OUT")
	b.click("main", "Resume")
	b.see(".notice", "Open")
	c.Expect("reserve-with-timeout 0", "RESERVED 1 3")

	b.click("main", "Move all")
	b.press("b" + kb.Enter)
	b.see("#toast", "Moved 20 jobs to b")
	b.click("#toast", "b")
	b.see(".notice", "No workers")
	b.click("main", "Flush")
	b.see("dialog", "Delete 20 jobs?")
	b.click("dialog", "Delete all")
	b.see(".empty", "This tube is empty and unused")
	f.want("GET overview", 200, `"ready":0,"reserved":1,"delayed":0`)

	b.press("t")
	b.click("main", "Drain")
	b.click("dialog", "Drain")
	b.see(".notice", "The server is draining")
	f.want("GET /readyz", 503, "draining")
	b.click(".notice", "Take jobs again")
	b.seeOnly(".notice")
}

func testPolicies(t *testing.T, browser chromium) {
	f := start(t, deadLetterRules)
	for _, body := range []string{"one", "two", "three"} {
		f.deadLetter(body)
	}
	b := f.open(browser, "tube?name=failed")
	b.see("td", "#1 from emails")
	b.photograph("dead-letters")
	b.click("td", "Send back")
	b.seeOnly("td .id", "#2", "#3")
	b.click("main", "Send all back")
	b.click("dialog", "Send all back")
	b.see("#toast", "Sent 2 jobs back")

	c := f.use("emails")
	c.Put(0, 0, 60, "two")
	c.Do("reserve")
	b.visit("tube?name=emails")
	b.see(".notice", "At concurrency")
	for _, fact := range []string{"dead_letterfailed", "Deduplicated1", "Dead-lettered3"} {
		b.see("dl div", fact)
	}
	b.press("s")
	b.see("tbody tr", "<b>yearly</b>0 0 29 2 * Europe/Berlin")
}

func testBodies(t *testing.T, browser chromium) {
	const markup = `<img src="static/icon.svg" onload="document.title = 1"><script>document.title = 1</script>&amp;`
	f := start(t, "")
	c := f.use("a")
	b := f.open(browser, "")
	for body, shown := range map[string][]string{
		markup: {markup},
		`{"job":"a","displayName":` + quote(markup) + `}`: {"\n  \"displayName\": " + quote(markup) + "\n}"},
		"\x00<b>":                               {"00 3c 62 3e"},
		`{ "a" : [ ] , "a" : "\",{" }`:          {"{\n  \"a\": [ ],\n  \"a\": \"\\\",{\"\n}"},
		`"` + strings.Repeat("x", 70_000) + `"`: {"the first 64 KiB of 68.4 KiB"},
		`{"data":{"command":"O:1:\"A\":999999999999:{s:9:\""}}`: {"999999999999"},
		symfonyJob:       {`Symfony classApp\Message\Sms`, `"text": "hi"`},
		symfonyBinaryJob: {"\"text\": \"\uFFFD\""},
		laravel4Job:      {`Laravel classApp\SendEmail`},
		customJob:        {`Laravel classApp\Sync`, "\"(class)\": \"Money\",\n      \"(data)\": \"i:5;€}\"", `"after": 7`},
		laravelJob: {
			`Laravel classApp\Jobs\Mail`, `"id": 12345678901234567890,`,
			"\"to\": \"Zoë\",\n  \"ids\": [\n    7,\n    true\n  ]",
		},
	} {
		id := c.Put(0, 0, 60, body)
		b.visit("job?id=" + id)
		for _, text := range shown {
			b.see("main", text)
		}
		b.await("!document.querySelector('main :is(img, script, b)') && document.title.startsWith('Job #" + id + "')")
	}
	b.visit("tube?name=a")
	b.await(visible("td.excerpt") + ".filter(e => e.textContent === " + quote(markup) + ").length === 2")
	b.visit("tube?name=" + url.QueryEscape(markup))
	b.see(".empty", "onload")
	b.await("!document.querySelector('main :is(img, script)')")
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

func testCharts(t *testing.T, browser chromium) {
	f := start(t, "")
	c := f.use("a")
	for i := range 360 {
		c.Put(0, 0, 60, "job")
		f.check(f.site.history.Sample(t.Context(), f.queue, time.Unix(int64(1e9+10*i), 0)))
	}
	b := f.open(browser, "tube?name=a")
	b.seeOnly(".legend :is(.ready, .puts)", "Ready 360", "Puts 0.1")
	b.see(".chart", "60 min ago")
	b.await(visible(".ready polyline") + "[0].points.length === 360")
	b.run(chromedp.Focus(chromedp.CSS(".plot")))
	b.press(kb.ArrowLeft + kb.ArrowLeft)
	b.see(".legend", "Ready 358")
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
	b.seeOnly("td .name", "default")
	f.http.Close()
	b.see(".notice", "The server cannot be reached")
	b.seeOnly("#live, td .name", "Offline", "default")
	b.photograph("offline")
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
	f := startSite(t, Config{ReadOnly: true, Password: "secret"})
	f.attach("", nil)
	f.use("a").Put(0, 600, 60, "job")
	f.http.URL = strings.Replace(f.http.URL, "//", "//anyone:secret@", 1)
	b := f.open(browser, "tube?name=a&state=delayed")
	b.seeOnly(".bar .badge, td .id", "Read-only", "#1")
	b.press("a")
	b.seeOnly("main button, dialog")
}

// testLooks shows each page on a desk and on a phone, with the longest names.
func testLooks(t *testing.T, browser chromium) {
	f := start(t, deadLetterRules)
	long := oddNames[len(oddNames)-1]
	c := f.use(long)
	c.Put(0, 0, 60, laravelJob)
	c.Put(0, 0, 60, strings.Repeat("\xff", 100))
	c.Put(0, 0, 60, strings.Repeat("x", 1000))
	c.Do("reserve")
	const backlog = 12_345
	c.Send(strings.Repeat("put 0 600 60 0\r\n\r\n", backlog))
	for range backlog {
		c.Reply()
	}
	b := f.open(browser, "")
	b.see(".tile", "Delayed12.3K")
	for _, screen := range []struct {
		width  int64
		scheme string
		light  bool
	}{{1280, "light", true}, {360, "dark", false}} {
		b.run(chromedp.EmulateViewport(screen.width, 800))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		f.check(err)
		b.awaitLight(screen.light)
		for i, page := range [][2]string{
			{"", "Since the start"}, {"tube?name=" + long, "No policy"}, {"job?id=1", "Laravel"},
			{"job?id=2", "ff ff"}, {"workers", "Working"}, {"schedules", "yearly"},
		} {
			b.visit(page[0])
			b.see("main", page[1])
			b.photograph(fmt.Sprint(screen.scheme, i))
			if over := evaluate[int](b, "(e => e.scrollWidth - e.clientWidth)(document.documentElement)"); over > 0 {
				t.Errorf("%.20q is %d pixels wider than a screen of %d", page[0], over, screen.width)
			}
		}
	}
	b.click("footer", "Theme: auto")
	b.run(chromedp.Reload())
	b.awaitLight(true)
}

func (b *tab) awaitLight(light bool) {
	b.t.Helper()
	b.await(`getComputedStyle(document.body).backgroundColor.match(/\d+/) > 128 === ` + strconv.FormatBool(light))
}
