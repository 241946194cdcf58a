package web

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func testCharts(t *testing.T, browser chromium) {
	f := start(t, "")
	c, clock := f.use("a"), f.clock()
	b := f.open(browser, "tube?name=a")
	b.see(".empty", "No samples yet")
	const listTop = "document.querySelector('[aria-label=Jobs]').offsetTop"
	before := evaluate[int](b, listTop)
	for range 360 {
		c.Put(0, 0, 60, "job")
		clock.sampleAfter(10 * time.Second)
	}
	b.run(chromedp.Reload()) // or the page would keep its points for some seconds
	b.seeOnly(".legend :is(.ready, .puts)", "Ready 360", "Puts 0.1")
	if after := evaluate[int](b, listTop); after != before {
		t.Errorf("the charts have moved the jobs by %d pixels", after-before)
	}
	b.see(".chart", "60 min ago")
	b.await(visible(".ready polyline") + "[0].points.length === 360")
	b.run(chromedp.Focus(chromedp.CSS(".plot")))
	b.press(kb.ArrowLeft + kb.ArrowLeft)
	b.see(".legend", "Ready 358")
}

// seeLines waits until the lines that match start at these parts of the time axis, in percent.
func (b *tab) seeLines(selector, starts string) {
	b.t.Helper()
	b.await(visible(selector) + ".map(e => Math.floor(100 * e.points[0].x / e.ownerSVGElement.viewBox.baseVal.width)).join(' ') === " + quote(starts))
}

func testPeriods(t *testing.T, browser chromium) {
	f := start(t, "")
	c, clock := f.use("a"), f.clock()
	// The server is watched for a minute 10 days ago, 12 hours ago, and now. It has a burst each time.
	for _, pause := range []time.Duration{0, 9*24*time.Hour + 12*time.Hour, 12 * time.Hour} {
		clock.sampleAfter(pause)
		for range 60 {
			c.Put(0, 0, 60, "job")
		}
		clock.sampleAfter(10 * time.Second)
		c.Expect("flush-tube a", "FLUSHED 60")
		for range 5 {
			clock.sampleAfter(10 * time.Second)
		}
	}
	b := f.open(browser, "tube?name=a")
	b.seeOnly("[aria-pressed=true], [aria-label=Depth] .x span", "Hour", "5 min ago", "2.5 min", "now")
	b.seeOnly(".legend :is(.ready, .puts)", "Ready 0", "Puts 0")
	b.seeLines(".ready polyline", "80")
	b.seeLines(".puts polyline", "83") // the first sample has no rates

	b.click(".periods", "Day")
	b.seeOnly("[aria-pressed=true], [aria-label=Depth] .x span", "Day", "24 hours ago", "12 hours", "now")
	b.seeOnly(".legend :is(.ready, .puts)", "Ready 60", "Puts 1, peak 6")
	b.seeOnly("[aria-label=Throughput] .y span", "6", "3", "0")
	b.seeLines(".ready polyline", "49 99")

	b.click(".periods", "30 days")
	b.seeOnly("[aria-pressed=true], [aria-label=Depth] .x span", "30 days", "30 days ago", "15 days", "now")
	b.seeLines(".puts .peak", "66 98 99")
	b.photograph("month")
	b.click(".tabs", "Classes")
	b.seeOnly("[aria-pressed=true], .tabs [aria-current]", "30 days", "Classes")

	// The tile is of the present in any period, and old samples don't pass for that.
	b.visit("?period=month")
	b.see(".tile", "Finished0/s0/s put")
	clock.pass(30 * time.Minute)
	b.visit("?period=toString")
	b.run(chromedp.Reload())
	b.seeOnly("[aria-pressed=true], .legend :is(.ready, .puts)", "Hour", "Ready –", "Puts –")
	b.see(".tile", "Finished–")
	b.seeLines(".ready polyline", "22")
}
