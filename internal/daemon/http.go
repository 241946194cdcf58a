package daemon

import (
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/net/netutil"

	"beanpole/internal/config/options"
	"beanpole/internal/sys/logging"
	"beanpole/internal/web"
	"beanpole/internal/web/tokens"
)

// httpConnections is how many descriptors HTTP may take, so that it cannot
// leave the log without any.
const httpConnections = 128

// A front is the HTTP side of the process.
type front struct {
	*web.Site
	tokens   *tokens.Store // nil without any
	listener net.Listener
	server   *http.Server // nil before start
	open     atomic.Int64 // connections
}

// openFront does what may need privileges. It returns nil if HTTP is off.
func openFront(o *options.HTTP, password string, listen func(address string) (net.Listener, error)) (*front, error) {
	if o.Address == "" {
		return nil, nil
	}
	address, err := net.ResolveTCPAddr("tcp", o.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve HTTP: %w", err)
	}
	if !o.Guarded() && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("--http %s is open to other machines, so it needs a password: give --http-password-file or --http-token-file, or set %s",
			o.Address, options.HTTPPasswordVariable)
	}
	listener, err := listen(address.String())
	if err != nil {
		return nil, fmt.Errorf("cannot serve HTTP: %w", err)
	}
	f := &front{listener: netutil.LimitListener(listener, httpConnections)}
	if o.TokenFile != "" {
		f.tokens = tokens.NewStore(o.TokenFile, password)
	}
	f.Site = web.New(web.Config{Password: password, Tokens: f.tokens, Hosts: o.Hosts, ReadOnly: o.ReadOnly})
	return f, nil
}

// start answers requests until stop is called.
func (f *front) start(log zerolog.Logger) {
	server := f.Server()
	f.server, server.ConnState = server, f.count
	// Any stranger can cause a line, by failing a handshake.
	troubles := logging.Limited(log, 1)
	server.ErrorLog = stdlog.New(troubles.With().Str(zerolog.LevelFieldName, zerolog.LevelWarnValue).Logger(), "", 0)
	log.Info().Stringer("address", f.listener.Addr()).Msg("answering HTTP")
	go func() {
		if err := server.Serve(f.listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error().Err(err).Msg("HTTP has stopped")
		}
	}()
}

func (f *front) stop() {
	if f.server != nil {
		_ = f.server.Close()
	}
}

func (f *front) count(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		f.open.Add(1)
	case http.StateClosed, http.StateHijacked:
		f.open.Add(-1)
	default:
	}
}

// finishRequests closes each connection after its request, and waits a limited time
// for that. Unlike after a Shutdown, the server can go on.
func (f *front) finishRequests(patience time.Duration) {
	f.server.SetKeepAlivesEnabled(false)
	for end := time.Now().Add(patience); f.open.Load() > 0 && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}
