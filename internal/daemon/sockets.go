package daemon

import (
	"context"
	"crypto/tls"
	"net"
	"strings"

	"beanpole/internal/certs"
	"beanpole/internal/listen"
	"beanpole/internal/options"
)

// sockets is what the process opens before it gives up its privileges.
type sockets struct {
	queue     []net.Listener
	addresses []string
	site      *front       // nil without HTTP
	certs     *certs.Store // nil without TLS
	peers     *peerPort    // nil outside a cluster
}

// open leaves what it has opened to close, also if it fails.
func (s *sockets) open(ctx context.Context, o *options.Options) (err error) {
	if o.TLS.Cert != "" {
		if s.certs, err = certs.Open(o.TLS.Files); err != nil {
			return err
		}
	}
	if s.queue, err = listen.Inherited(); err != nil {
		return err
	}
	if len(s.queue) == 0 && o.Plain {
		l, err := listen.Open(ctx, o.Listen, o.Port)
		if err != nil {
			return err
		}
		s.queue = append(s.queue, l)
	}
	for _, l := range s.queue {
		s.addresses = append(s.addresses, listen.Address(l))
	}
	if o.TLS.Listen != "" {
		l, err := listen.TCP(ctx, o.TLS.Listen)
		if err != nil {
			return err
		}
		s.queue = append(s.queue, tls.NewListener(l, s.certs.Server()))
		s.addresses = append(s.addresses, "tls:"+listen.Address(l))
	}
	if s.peers, err = openPeerPort(ctx, &o.Cluster); err != nil {
		return err
	}
	if s.site, err = openFront(ctx, &o.HTTP); err == nil && o.TLS.HTTP {
		s.site.listener = tls.NewListener(s.site.listener, s.certs.PublicServer())
	}
	return err
}

func (s *sockets) String() string { return strings.Join(s.addresses, " ") }

// close sees to it that a failed start leaves no socket file.
func (s *sockets) close() {
	for _, l := range s.queue {
		_ = l.Close()
	}
}
