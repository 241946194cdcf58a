package daemon

import (
	"context"
	"crypto/tls"
	"net"
	"strings"
	"time"

	"beanpole/internal/config/options"
	"beanpole/internal/daemon/handover"
	"beanpole/internal/server/transport"
	"beanpole/internal/sys/certs"
	"beanpole/internal/sys/listen"
)

// sockets is what the process opens before it gives up its privileges.
type sockets struct {
	queue     []net.Listener
	addresses []string
	site      *front       // nil without HTTP
	certs     *certs.Store // nil without TLS
	peers     *peerPort    // nil outside a cluster
	inherited net.Addr     // of the first socket from systemd; nil if there is none

	// kept are the listeners for an upgrade in place. After one, they come from there.
	kept     []handover.Listener
	upgraded bool
	pausable []*listen.Pausable // those whose connections an upgrade cannot keep
}

// open leaves what it has opened to close, also if it fails.
func (s *sockets) open(ctx context.Context, o *options.Options, password string) (err error) {
	if err = s.openPlain(ctx, o); err != nil {
		return err
	}
	if len(s.kept) > 0 && s.kept[0].Role == handover.Plain && !s.kept[0].OwnsFile {
		s.inherited = s.queue[0].Addr()
	}
	if err = o.SettleDir(s.inherited); err != nil {
		return err
	}
	for _, l := range s.queue {
		s.addresses = append(s.addresses, listen.Address(l))
	}
	if o.TLS.Listen != "" {
		l, err := s.openTCP(ctx, handover.TLS, o.TLS.Listen)
		if err != nil {
			return err
		}
		s.queue = append(s.queue, transport.NewTLSListener(l, s.certs.Server()))
		s.addresses = append(s.addresses, "tls:"+listen.Address(l))
	}
	if s.peers, err = openPeerPort(ctx, &o.Cluster); err != nil {
		return err
	}
	s.site, err = openFront(&o.HTTP, password, func(address string) (net.Listener, error) { return s.openTCP(ctx, handover.HTTP, address) })
	if err == nil && o.TLS.HTTP {
		s.site.listener = tls.NewListener(s.site.listener, s.certs.PublicServer())
	}
	return err
}

func (s *sockets) openPlain(ctx context.Context, o *options.Options) (err error) {
	if s.upgraded {
		s.queue, err = s.reopen(handover.Plain)
		return err
	}
	if s.queue, err = listen.Inherited(); err != nil {
		return err
	}
	own := len(s.queue) == 0 && o.Plain
	if own {
		l, err := listen.Open(ctx, o.Listen, o.Port)
		if err != nil {
			return err
		}
		s.queue = append(s.queue, l)
	}
	for i := 0; i < len(s.queue) && err == nil; i++ {
		err = s.keep(s.queue[i], handover.Listener{Role: handover.Plain, OwnsFile: own})
	}
	return err
}

func (s *sockets) openTCP(ctx context.Context, role handover.Role, address string) (net.Listener, error) {
	listeners, err := s.reopen(role)
	if err != nil {
		return nil, err
	}
	if len(listeners) == 0 {
		l, err := listen.TCP(ctx, address)
		if err != nil {
			return nil, err
		}
		if err := s.keep(l, handover.Listener{Role: role}); err != nil {
			return nil, err
		}
		listeners = append(listeners, l)
	}
	pausable := &listen.Pausable{TCPListener: listeners[0].(*net.TCPListener)}
	s.pausable = append(s.pausable, pausable)
	return pausable, nil
}

func (s *sockets) keep(l net.Listener, as handover.Listener) (err error) {
	as.Descriptor, err = handover.Keep(l)
	s.kept = append(s.kept, as)
	return err
}

// reopen returns the listeners of a role that were handed over.
func (s *sockets) reopen(role handover.Role) (listeners []net.Listener, err error) {
	for _, kept := range s.kept {
		if kept.Role == role {
			l, err := kept.Open()
			if err != nil {
				return listeners, err
			}
			listeners = append(listeners, l)
		}
	}
	return listeners, nil
}

// pause leaves new TLS and HTTP connections in the kernel's queue, for the next
// program, and gives the HTTP requests under way some time to end.
func (s *sockets) pause(patience time.Duration) (resume func()) {
	for _, l := range s.pausable {
		l.Pause()
	}
	if s.site != nil {
		s.site.finishRequests(patience)
	}
	return func() {
		if s.site != nil {
			s.site.server.SetKeepAlivesEnabled(true)
		}
		for _, l := range s.pausable {
			l.Resume()
		}
	}
}

// privateOnly reports whether the plain port is open to the world without anyone's asking.
func (s *sockets) privateOnly(o *options.Options) bool { return !o.ListenGiven && s.inherited == nil }

func (s *sockets) String() string { return strings.Join(s.addresses, " ") }

// close sees to it that a failed start leaves no socket file.
func (s *sockets) close() {
	for _, l := range s.queue {
		_ = l.Close()
	}
}
