package web

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"beanpole/internal/server"
)

// A clock stands in for the server's, as far as the charts go.
type clock struct {
	*server.Server
	f      *fixture
	uptime atomic.Int64
}

// clock starts at midnight, where the steps of all periods start.
func (f *fixture) clock() *clock {
	c := &clock{Server: f.queue, f: f}
	f.site.history.Now = func() time.Time { return time.Unix(12_000*86400, c.uptime.Load()) }
	return c
}

func (c *clock) Overview(ctx context.Context) (*server.Overview, error) {
	o, err := c.Server.Overview(ctx)
	if err == nil {
		o.Uptime = time.Duration(c.uptime.Load())
	}
	return o, err
}

func (c *clock) pass(d time.Duration) { c.uptime.Add(int64(d)) }

func (c *clock) sampleAfter(d time.Duration) {
	c.f.t.Helper()
	c.pass(d)
	c.f.check(c.f.site.history.Sample(c.f.t.Context(), c))
}

func TestFailedAttemptsAreCharted(t *testing.T) {
	f := start(t, "")
	c, clock := f.use("a"), f.clock()
	clock.sampleAfter(0)
	for _, outcome := range []string{"failed", "retried", "succeeded"} {
		id := c.Put(0, 0, 60, "job")
		c.Do("reserve")
		c.Expect("report-job "+id+" "+outcome, "REPORTED")
		c.Expect("delete "+id, "DELETED")
	}
	clock.sampleAfter(10 * time.Second)
	for _, path := range []string{"history", "history?tube=a&period=month"} {
		f.want("GET "+path, 200, `"finished":0.3,"flushed":0,"failures":0.2`)
	}
}

func TestChartsOfEachPeriod(t *testing.T) {
	f := start(t, "")
	c, clock := f.use("a"), f.clock()
	f.want("GET history", 200, `"points":[]`)
	clock.sampleAfter(0)
	for range 40 {
		c.Put(0, 0, 60, "job")
	}
	clock.sampleAfter(10 * time.Second)
	c.Expect("delete 1", "DELETED")
	c.Expect("delete 2", "DELETED")
	c.Expect("flush-tube a", "FLUSHED 38")
	clock.sampleAfter(10 * time.Second)

	hour := get[chart](f, "history?tube=a")
	want := chartPoint{Time: hour.To, Seconds: 10, Deletes: 4, Finished: 0.2, Flushed: 3.8, PeakFinished: 0.2}
	if hour.Period != "hour" || hour.Step != 10 || hour.To-hour.From != 3600 || len(hour.Points) != 3 || hour.Points[2] != want {
		t.Errorf("the hour is %+v", hour)
	}
	want = chartPoint{Time: hour.To - 20, Ready: 40, Seconds: 20, Puts: 2, Deletes: 2, Finished: 0.1, Flushed: 1.9, PeakPuts: 4, PeakFinished: 0.2}
	for period, span := range map[string]int64{"day": 86400, "month": 30 * 86400} {
		if got := get[chart](f, "history?period="+period); got.To-got.From != span || len(got.Points) != 1 || got.Points[0] != want {
			t.Errorf("the %s is %+v", period, got)
		}
	}
	f.want("GET history?period=year", 400, "period: want one of hour, day, month")

	f.want("GET tube?tube=a", 200, `"trend":[0,40,0]`)
	clock.sampleAfter(time.Minute)
	f.want("GET tube?tube=a", 200, `"trend":[0]`)
}
