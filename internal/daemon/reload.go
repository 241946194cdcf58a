package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config"
	"beanpole/internal/config/options"
	"beanpole/internal/config/rules"
	"beanpole/internal/server"
	"beanpole/internal/sys/audit"
	"beanpole/internal/sys/certs"
	"beanpole/internal/web/metrics"
	"beanpole/protocol"
)

// A reloadable is something that a reload has the server read again.
type reloadable struct {
	what string
	load func() error // changes nothing if it fails
}

// A reloader reads the process's files again, and tells the log and the metrics how that went.
type reloader struct {
	mu       sync.Mutex // one reload at a time
	all      []reloadable
	certs    map[string]*certs.Store // by the port that they are for
	site     *front                  // nil without HTTP
	lastGood time.Time
	log      zerolog.Logger
}

// newReloader counts the start as a reload.
func (p *process) newReloader() *reloader {
	r := &reloader{certs: map[string]*certs.Store{}, site: p.sockets.site, log: p.log}
	if p.options.Config != "" {
		r.all = append(r.all, reloadableRules(p.options, p.server))
	}
	if store := p.sockets.certs; store != nil {
		r.all, r.certs["clients"] = append(r.all, reloadable{"certificate", store.Reload}), store
	}
	if peers := p.sockets.peers; peers != nil && peers.Certs != nil {
		r.all, r.certs["nodes"] = append(r.all, reloadable{"certificate for nodes", peers.Certs.Reload}), peers.Certs
	}
	if r.site != nil && r.site.tokens != nil {
		r.all = append(r.all, reloadable{"token file", r.site.tokens.Reload})
	}
	r.publish(!p.inherited.staleFiles)
	return r
}

func (r *reloader) run(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
			r.reload(audit.Line{Signal: "SIGHUP"})
		}
	}
}

// reload reads all files. One that fails does not hold up the rest. The line says who has asked.
func (r *reloader) reload(line audit.Line) (outcome server.Reloaded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.all) == 0 {
		r.log.Info().Msg("nothing to reload")
	}
	for _, one := range r.all {
		if err := one.load(); err != nil {
			message := fmt.Sprintf("cannot reload the %s, so the old stays in force", one.what)
			r.log.Error().Err(err).Msg(message)
			line.Failed, outcome.Errors = append(line.Failed, one.what), append(outcome.Errors, message+": "+err.Error())
		} else {
			r.log.Info().Msgf("reloaded the %s", one.what)
			outcome.Files = append(outcome.Files, one.what)
		}
	}
	r.publish(len(line.Failed) == 0)
	line.Command = protocol.Reload.String()
	line.Write(r.log)
	return outcome
}

func (r *reloader) publish(succeeded bool) {
	if succeeded {
		r.lastGood = time.Now()
	}
	if r.site == nil {
		return
	}
	files := metrics.Files{Reloaded: succeeded, LastGood: r.lastGood, Certificates: map[string][]certs.Expiry{}}
	for port, store := range r.certs {
		files.Certificates[port] = store.Expiries()
	}
	r.site.SetFiles(files)
}

func loadRules(o *options.Options) (rules.Set, error) {
	if o.Config == "" {
		return rules.Set{}, nil
	}
	set, err := config.Load(o.Config, o.MaxJobSize)
	if err == nil && len(set.Access) > 0 && o.HTTP.Address != "" && !o.HTTP.Guarded() {
		err = errors.New("with [[access]] rules, --http needs a password or tokens: it is a way round them")
	}
	return set, err
}

func reloadableRules(o *options.Options, srv *server.Server) reloadable {
	return reloadable{"config file", func() error {
		set, err := loadRules(o)
		if err != nil {
			return err
		}
		return srv.SetRules(set)
	}}
}
