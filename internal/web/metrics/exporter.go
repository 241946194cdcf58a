// Package metrics turns a server's counters into Prometheus's metrics, and
// into an hour of history. Both stay bounded however many tubes there are.
package metrics

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"beanpole/internal/server"
	"beanpole/tube"
)

const exportedTubes = 500

// A Source is what can be read of a server without changing its counters.
type Source interface {
	Overview(context.Context) (*server.Overview, error)
	Tubes(context.Context, func(*server.Tube)) error
}

// An Exporter answers scrapes. It is safe for concurrent use.
type Exporter struct {
	process prometheus.Collector
	files   atomic.Pointer[Files] // nil until the server has started

	mu       sync.Mutex
	selector tubeSelector
}

// NewExporter returns an exporter for this process.
func NewExporter() *Exporter {
	return &Exporter{process: collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), selector: tubeSelector{size: exportedTubes}}
}

// Serve answers one scrape, or writes nothing and returns an error. The source
// is nil while the log is replayed.
func (e *Exporter) Serve(w http.ResponseWriter, r *http.Request, source Source) error {
	s := &scrape{descriptions: map[string]*prometheus.Desc{}}
	s.gauge("replaying", "Whether the log is still being replayed.", truth(source == nil))
	if source != nil {
		if err := e.read(r.Context(), source, s); err != nil {
			return err
		}
	}
	if files := e.files.Load(); files != nil {
		s.files(files)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(s, e.process)
	// Compression would take the processor from the queue.
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	return nil
}

func (e *Exporter) read(ctx context.Context, source Source, s *scrape) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	o, err := source.Overview(ctx)
	if err != nil {
		return err
	}
	count, longest := 0, tube.Time(0)
	tubes, err := e.selector.pick(ctx, source, func(t *server.Tube) { count, longest = count+1, max(longest, t.Waited) })
	if err != nil {
		return err
	}
	s.server(o)
	s.gauge("tubes_omitted", "Tubes that have no series of their own.", float64(count-len(tubes)))
	s.gauge("next_job_wait_seconds", "The longest that any tube's next ready job has waited.", seconds(longest))
	// A tube that goes and comes back during the collection can be seen twice.
	seen := map[string]bool{}
	for _, t := range tubes {
		if !seen[t.Name] {
			seen[t.Name] = true
			s.tube(t)
		}
	}
	return nil
}

// A scrape is the metrics of one moment. Labels are given as a name, then its value.
type scrape struct {
	descriptions map[string]*prometheus.Desc
	metrics      []prometheus.Metric
}

func (s *scrape) Describe(chan<- *prometheus.Desc) {}

func (s *scrape) Collect(out chan<- prometheus.Metric) {
	for _, m := range s.metrics {
		out <- m
	}
}

func (s *scrape) describe(name, help string, labels []string) (desc *prometheus.Desc, values []string) {
	var names []string
	for i := 0; i < len(labels); i += 2 {
		names, values = append(names, labels[i]), append(values, labels[i+1])
	}
	if s.descriptions[name] == nil {
		s.descriptions[name] = prometheus.NewDesc("beanpole_"+name, help, names, nil)
	}
	return s.descriptions[name], values
}

func (s *scrape) add(kind prometheus.ValueType, name, help string, value float64, labels ...string) {
	desc, values := s.describe(name, help, labels)
	s.metrics = append(s.metrics, prometheus.MustNewConstMetric(desc, kind, value, values...))
}

func (s *scrape) gauge(name, help string, value float64, labels ...string) {
	s.add(prometheus.GaugeValue, name, help, value, labels...)
}

func (s *scrape) counter(name, help string, value uint64, labels ...string) {
	s.add(prometheus.CounterValue, name, help, float64(value), labels...)
}

func (s *scrape) histogram(name, help string, h *tube.Histogram) {
	desc, _ := s.describe(name, help, nil)
	count, sum, buckets := h.Totals()
	s.metrics = append(s.metrics, prometheus.MustNewConstHistogram(desc, count, sum, buckets))
}

func (s *scrape) summary(name, help string, count uint64, sum float64) {
	desc, _ := s.describe(name, help, nil)
	s.metrics = append(s.metrics, prometheus.MustNewConstSummary(desc, count, sum, nil))
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func seconds(t tube.Time) float64 { return float64(t) / float64(tube.Second) }
