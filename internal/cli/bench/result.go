package bench

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// A Result is what a run measured. A job counts once it is put, reserved and deleted.
type Result struct {
	Connections int  `json:"connections"`
	BodySize    int  `json:"body_size"`
	Pipeline    int  `json:"pipeline"`
	Reconnect   bool `json:"reconnect"`

	Jobs          uint64  `json:"jobs"`
	Seconds       float64 `json:"seconds"`
	JobsPerSecond float64 `json:"jobs_per_second"`
	Latency       Latency `json:"latency_ms"`
	Interrupted   bool    `json:"interrupted"`
}

// Latency has percentiles of the milliseconds from a write to its last reply.
type Latency struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99_9"`
	Max  float64 `json:"max"`
}

func (l *load) summarise(workers []*worker, elapsed time.Duration) Result {
	var all histogram
	for _, w := range workers {
		all.merge(&w.latency)
	}
	ms := func(share float64) float64 { return float64(all.quantile(share)) / float64(time.Millisecond) }
	jobs := jobsDone(workers)
	return Result{
		Connections: l.Connections, BodySize: l.BodySize, Pipeline: l.Pipeline, Reconnect: l.Reconnect,
		Jobs: jobs, Seconds: elapsed.Seconds(), JobsPerSecond: float64(jobs) / elapsed.Seconds(),
		Latency: Latency{P50: ms(0.5), P90: ms(0.9), P99: ms(0.99), P999: ms(0.999), Max: ms(1)},
	}
}

// String returns the result as lines for a person to read.
func (r Result) String() string {
	var mode, ending string
	if r.Reconnect {
		mode = ", a new connection for each put"
	}
	if r.Interrupted {
		ending = ", then interrupted"
	}
	return fmt.Sprintf(`Load:        connections %d, pipeline %d, bodies of %d bytes%s
Done:        %s jobs put, reserved and deleted in %.2f s%s
Throughput:  %s jobs/s
Round trip:  p50 %.3f ms, p90 %.3f ms, p99 %.3f ms, p99.9 %.3f ms, max %.3f ms
`, r.Connections, r.Pipeline, r.BodySize, mode,
		humanize.Comma(int64(r.Jobs)), r.Seconds, ending, humanize.Comma(int64(r.JobsPerSecond)),
		r.Latency.P50, r.Latency.P90, r.Latency.P99, r.Latency.P999, r.Latency.Max)
}
