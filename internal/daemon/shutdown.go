package daemon

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/options"
	"beanpole/internal/server"
)

const (
	// graceReportEvery is how often the log says what a stopping server waits for.
	graceReportEvery = 5 * time.Second
	// balancerTime is enough for two checks of /readyz, at one a second.
	balancerTime = 3 * time.Second
)

// leewayOf allows nothing to the clients of a server that no load balancer can check,
// or that is alone: they have nowhere else to go.
func leewayOf(o *options.Options) server.Leeway {
	if o.Cluster.Node == "" || o.HTTP.Address == "" {
		return server.Leeway{}
	}
	each := min(balancerTime, o.ShutdownGrace/3)
	return server.Leeway{Notice: each, Sequence: each}
}

// A shutdown turns SIGTERM or SIGINT into the end of a context, after the grace.
type shutdown struct {
	grace   time.Duration
	leeway  server.Leeway
	log     zerolog.Logger
	signals chan os.Signal
	cancel  context.CancelFunc
	server  chan *server.Server // gets it once the process has started
}

// watchForShutdown returns a context that ends when the process should stop. A signal
// cuts a start short, unless that is a takeover, whose workers still hold their jobs.
func watchForShutdown(o *options.Options, takingOver bool, log zerolog.Logger) (context.Context, *shutdown) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &shutdown{
		grace: o.ShutdownGrace, leeway: leewayOf(o), log: log,
		signals: make(chan os.Signal, 2), cancel: cancel, server: make(chan *server.Server, 1),
	}
	signal.Notify(s.signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer cancel()
		select {
		case <-ctx.Done():
		case <-s.signals:
			if s.grace > 0 && (takingOver || len(s.server) > 0) {
				s.awaitWorkers(ctx, <-s.server)
			}
		}
	}()
	return ctx, s
}

// attach gives a server's workers the grace.
func (s *shutdown) attach(srv *server.Server) { s.server <- srv }

func (s *shutdown) close() {
	signal.Stop(s.signals)
	s.cancel()
}

// awaitWorkers returns when no job is reserved, when the time is up, or at another signal.
func (s *shutdown) awaitWorkers(ctx context.Context, srv *server.Server) {
	end := time.Now().Add(s.grace)
	timeUp, reports := time.After(s.grace), time.Tick(graceReportEvery)
	done, err := srv.WindDown(ctx, s.leeway)
	if err != nil {
		s.log.Warn().Err(err).Msg("stopping without a grace")
		return
	}
	for {
		s.logHeld(ctx, srv, s.log.Info().Stringer("time_left", time.Until(end).Round(time.Second)),
			"stopping: waiting for workers to finish their jobs")
		select {
		case <-reports:
			continue
		case <-ctx.Done():
		case <-done:
			s.log.Info().Msg("stopping: no job is reserved")
		case <-timeUp:
			s.logHeld(ctx, srv, s.log.Warn(), "stopping: the grace is over, so the reserved jobs go back to their tubes")
		case <-s.signals:
			s.logHeld(ctx, srv, s.log.Warn(), "stopping at a second signal, so the reserved jobs go back to their tubes")
		}
		return
	}
}

// logHeld writes a line if any job is reserved.
func (s *shutdown) logHeld(ctx context.Context, srv *server.Server, line *zerolog.Event, message string) {
	if jobs, workers, err := srv.Held(ctx); err == nil && jobs > 0 {
		line.Int("jobs", jobs).Int("workers", workers).Msg(message)
	}
}
