package tcp

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster"
)

// maxQueued bounds the bytes that wait for one link.
const maxQueued = 2 * cluster.MaxMessage

// A Node is what a Transport serves: a *cluster.Node.
type Node interface {
	ClusterID() uint64
	Receive(message []byte) error
	Answer(ctx context.Context, request []byte, w io.Writer) error
}

// A Transport is one node's cluster.Transport.
type Transport struct {
	dialer
	log      zerolog.Logger
	refusals zerolog.Logger // rate-limited
	node     Node

	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu    sync.Mutex // also guards each lane's queue
	lanes map[route]*lane
}

// Urgent messages have a link of their own, so that no heartbeat waits behind a long job.
type route struct {
	address string
	urgent  bool
}

type lane struct {
	route
	queue  [][]byte
	queued int
	ready  chan struct{}
}

// New returns a transport. Start must come before any other use.
func New(config Config) *Transport {
	t := &Transport{
		dialer: dialer{config.Security, config.Timing.withDefaults()}, log: config.Log, lanes: map[route]*lane{},
		refusals: config.Log.Sample(&zerolog.BurstSampler{Burst: 3, Period: 30 * time.Second}),
	}
	t.ctx, t.stop = context.WithCancel(context.Background())
	return t
}

// Close ends all links, and leaves no call to the node running.
func (t *Transport) Close() {
	t.mu.Lock()
	t.stop()
	t.mu.Unlock()
	t.workers.Wait()
}

// Call implements cluster.Caller.
func (t *Transport) Call(ctx context.Context, address string, request []byte) (io.ReadCloser, error) {
	return t.call(ctx, address, t.node.ClusterID(), request)
}

// Send implements cluster.Transport.
func (t *Transport) Send(address string, message []byte, urgent bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return
	}
	l := t.lanes[route{address, urgent}]
	if l == nil {
		l = &lane{route: route{address, urgent}, ready: make(chan struct{}, 1)}
		t.lanes[l.route] = l
		t.workers.Go(func() { t.drive(l) })
	}
	if l.queued+len(message) <= maxQueued {
		l.queue, l.queued = append(l.queue, message), l.queued+len(message)
	}
	select {
	case l.ready <- struct{}{}:
	default:
	}
}

// take waits for messages. It returns none once the lane has been given up.
func (t *Transport) take(l *lane, idle *time.Timer) (messages [][]byte) {
	idle.Reset(t.timing.Idle)
	for expired := false; len(messages) == 0 && !expired; {
		select {
		case <-t.ctx.Done():
			return nil
		case <-idle.C:
			expired = true
		case <-l.ready:
		}
		t.mu.Lock()
		if messages, l.queue, l.queued = l.queue, nil, 0; expired && len(messages) == 0 {
			delete(t.lanes, l.route)
		}
		t.mu.Unlock()
	}
	return messages
}

// drive sends all that has gathered with one write, again and again.
func (t *Transport) drive(l *lane) {
	idle := time.NewTimer(t.timing.Idle)
	var out *outlet
	var failing bool
	defer func() { out.close() }()
	for messages := t.take(l, idle); len(messages) > 0; messages = t.take(l, idle) {
		// A link that broke in a quiet time should cost no message.
		if out != nil && out.write(messages) == nil {
			continue
		}
		out.close()
		var err error
		if out, err = t.open(l.address); err == nil {
			err = out.write(messages)
		}
		if l.urgent && failing != (err != nil) && t.ctx.Err() == nil {
			if failing = err != nil; failing {
				t.log.Warn().Err(err).Str("address", l.address).Msg("cannot reach a node")
			} else {
				t.log.Info().Str("address", l.address).Msg("reached a node again")
			}
		}
		if err != nil {
			time.Sleep(t.timing.Redial)
		}
	}
}

// An outlet is a link for messages.
type outlet struct {
	link     *link
	buffered *bufio.Writer
}

func (t *Transport) open(address string) (*outlet, error) {
	l, err := t.dial(t.ctx, address, greeting{version, forMessages, t.node.ClusterID()})
	if err != nil {
		return nil, err
	}
	t.workers.Go(func() {
		_, _ = io.Copy(io.Discard, watchedConn{l, t.timing.Silence})
		_ = l.Close()
	})
	return &outlet{l, bufio.NewWriterSize(watchedConn{l, t.timing.Stall}, bufferSize)}, nil
}

func (o *outlet) write(messages [][]byte) error {
	for _, m := range messages {
		if err := writeFrame(o.buffered, m); err != nil {
			return err
		}
	}
	return o.buffered.Flush()
}

func (o *outlet) close() {
	if o != nil {
		_ = o.link.Close()
	}
}
