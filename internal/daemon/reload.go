package daemon

import (
	"context"
	"errors"
	"os"

	"github.com/rs/zerolog"

	"beanpole/internal/config"
	"beanpole/internal/options"
	"beanpole/internal/rules"
	"beanpole/internal/server"
)

// A reloadable is something that SIGHUP has the server read again.
type reloadable struct {
	what string
	load func() error // changes nothing if it fails
}

// reloadOn reloads all at every signal. One that fails does not hold up the rest.
func reloadOn(ctx context.Context, signals <-chan os.Signal, all []reloadable, log zerolog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if len(all) == 0 {
			log.Info().Msg("nothing to reload")
		}
		for _, r := range all {
			if err := r.load(); err != nil {
				log.Error().Err(err).Msgf("cannot reload the %s, so the old stays in force", r.what)
			} else {
				log.Info().Msgf("reloaded the %s", r.what)
			}
		}
	}
}

func loadRules(o *options.Options) (rules.Set, error) {
	if o.Config == "" {
		return rules.Set{}, nil
	}
	set, err := config.Load(o.Config, o.MaxJobSize)
	if err == nil && len(set.Access) > 0 && o.HTTP.Address != "" && !o.HTTP.Guarded() {
		err = errors.New("with [[access]] rules, --http needs a password: it is a way round them")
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
