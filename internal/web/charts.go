package web

import (
	"math"
	"net/http"
	"strings"

	"beanpole/internal/storage/charts"
	"beanpole/tube"
)

// trendSeconds is the length of the trend in a row of the table.
const trendSeconds = 300

type chart struct {
	Period string       `json:"period"`
	Step   int64        `json:"step"` // seconds
	From   int64        `json:"from"` // Unix seconds
	To     int64        `json:"to"`   // the present, by the server's clock
	Points []chartPoint `json:"points"`
}

type chartPoint struct {
	Time     int64 `json:"time"`
	AfterGap bool  `json:"after_gap"`

	// The most that any sample has found.
	Ready    uint64 `json:"ready"`
	Reserved uint64 `json:"reserved"`
	Delayed  uint64 `json:"delayed"`
	Buried   uint64 `json:"buried"`

	// The rest are rates a second, which were measured for so long. At zero, none is known.
	Seconds  float64 `json:"seconds"`
	Puts     float64 `json:"puts"`
	Deletes  float64 `json:"deletes"` // finished or flushed
	Finished float64 `json:"finished"`
	Flushed  float64 `json:"flushed"`
	Failures float64 `json:"failures"`

	PeakPuts     float64 `json:"peak_puts"`
	PeakFinished float64 `json:"peak_finished"`
	PeakFailures float64 `json:"peak_failures"`
}

func getHistory(r *request) error {
	period, err := periodNamed(r.http.URL.Query().Get("period"))
	if err != nil {
		return err
	}
	now := r.site.history.Now().Unix()
	answer := chart{period.String(), period.Step(), now - period.Span(), now, []chartPoint{}}
	for _, p := range r.site.history.Points(r.tube, period, answer.From, now) {
		answer.Points = append(answer.Points, chartPoint{
			Time: p.Time, AfterGap: p.AfterGap, Seconds: float64(p.Millis) / 1000,
			Ready: p.Depth[tube.Ready], Reserved: p.Depth[tube.Reserved], Delayed: p.Depth[tube.Delayed], Buried: p.Depth[tube.Buried],
			Puts: p.Rate(charts.Puts), Finished: p.Rate(charts.Finished), Flushed: p.Rate(charts.Flushed), Failures: p.Rate(charts.Failures),
			Deletes:  math.Round(100*(p.Rate(charts.Finished)+p.Rate(charts.Flushed))) / 100,
			PeakPuts: p.Peak(charts.Puts), PeakFinished: p.Peak(charts.Finished), PeakFailures: p.Peak(charts.Failures),
		})
	}
	return reply(r, answer)
}

// trend returns a tube's ready jobs at the latest samples. It has no times, so it starts after any gap.
func (s *Site) trend(name string) (ready []int) {
	now := s.history.Now().Unix()
	for _, p := range s.history.Points(name, charts.Hour, now-trendSeconds, now) {
		if p.AfterGap {
			ready = nil
		}
		ready = append(ready, int(p.Depth[tube.Ready]))
	}
	return ready
}

// periodNamed takes no name for the hour.
func periodNamed(name string) (charts.Period, error) {
	var names []string
	for _, p := range charts.Periods() {
		if name == "" || name == p.String() {
			return p, nil
		}
		names = append(names, p.String())
	}
	return 0, fail(http.StatusBadRequest, "period: want one of %s", strings.Join(names, ", "))
}
