// Package web serves HTTP: health, metrics, a JSON API and the dashboard.
//
// Counters are read from the server directly. Jobs, connections and every change
// go through the wire protocol, so they are logged, and long work is split into
// steps, just as for any other client.
package web

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync/atomic"

	"beanpole/internal/cluster"
	"beanpole/internal/server"
	"beanpole/internal/storage/charts"
	"beanpole/internal/web/metrics"
	"beanpole/internal/web/tokens"
)

//go:embed static
var static embed.FS

// Config says who may do what.
type Config struct {
	Password string        // empty for none
	Tokens   *tokens.Store // nil for none
	// Hosts are the names that the site accepts in a Host header, besides localhost
	// and IP addresses.
	Hosts    []string
	ReadOnly bool
}

// A Site is an http.Handler. It is not ready until it is given a server.
type Site struct {
	config   Config
	mux      *http.ServeMux
	origins  *http.CrossOriginProtection
	exporter *metrics.Exporter
	history  *metrics.History
	puts     recentPuts
	server   atomic.Pointer[server.Server]

	chartFiles *charts.Files            // nil while the charts are only in memory
	contacts   func() []cluster.Contact // nil outside a cluster
}

// New returns a site without a server.
func New(config Config) *Site {
	s := &Site{
		config:   config,
		mux:      http.NewServeMux(),
		origins:  http.NewCrossOriginProtection(),
		exporter: metrics.NewExporter(),
		history:  metrics.NewHistory(),
	}
	s.mux.HandleFunc("GET /healthz", s.health)
	s.mux.HandleFunc("GET /readyz", s.readiness)
	s.mux.HandleFunc("GET /metrics", s.metrics)
	for _, r := range routes {
		s.mux.Handle(r.method+" /api/v1/"+r.path, s.endpoint(r))
	}
	files, _ := fs.Sub(static, "static") // the name is valid
	s.mux.Handle("GET /{$}", http.FileServerFS(files))
	s.mux.Handle("GET /static/{file}", http.FileServerFS(static))
	s.mux.Handle("GET /static/{folder}/{file}", http.FileServerFS(static))
	return s
}

// KeepCharts has the charts outlast the process. It must come before Attach.
func (s *Site) KeepCharts(files *charts.Files) { s.chartFiles = files }

// Attach makes the site ready, and samples the server until the context ends.
func (s *Site) Attach(ctx context.Context, srv *server.Server) {
	s.server.Store(srv)
	go s.history.Run(ctx, srv, s.chartFiles)
}

// SetFiles tells the metrics what has come of reading the process's files.
func (s *Site) SetFiles(files metrics.Files) { s.exporter.SetFiles(files) }

// health reports success while the log is replayed. A failure could make a
// supervisor restart the server, which would only start the replay again.
func (s *Site) health(w http.ResponseWriter, r *http.Request) {
	var err error
	if srv := s.server.Load(); srv != nil {
		_, err = srv.Overview(r.Context())
	}
	answerProbe(w, err)
}

func (s *Site) readiness(w http.ResponseWriter, r *http.Request) {
	srv := s.server.Load()
	if srv == nil {
		answerProbe(w, errReplaying)
		return
	}
	o, err := srv.Overview(r.Context())
	switch {
	case err != nil:
	case o.Node != nil && !o.Node.Ready:
		err = errApart
	case o.Stopping:
		answerWindingDown(w, r, errStopping)
		return
	case o.Draining:
		// A whole cluster's drain mode does not count, or no worker could reach any node.
		answerWindingDown(w, r, errDraining)
		return
	}
	answerProbe(w, err)
}

// answerWindingDown is for a server that wants no new clients, but serves those that it
// has. HAProxy tells that from a failure only by the status 404, so it may ask for that.
func answerWindingDown(w http.ResponseWriter, r *http.Request, reason *statusError) {
	status := reason.status
	if r.URL.Query().Get("draining") == "404" {
		status = http.StatusNotFound
	}
	http.Error(w, reason.Message, status)
}

func answerProbe(w http.ResponseWriter, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}

func (s *Site) metrics(w http.ResponseWriter, r *http.Request) {
	var source metrics.Source
	if srv := s.server.Load(); srv != nil {
		source = srv
	}
	if err := s.exporter.Serve(w, r, source); err != nil {
		writeError(w, err)
	}
}
