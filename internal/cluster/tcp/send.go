package tcp

import (
	"bufio"
	"context"
	"io"
	"sync"
	"sync/atomic"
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

	mu     sync.Mutex // also guards the contents of the queues
	queues map[route]*sendQueue
	queued atomic.Int64 // the bytes in them, and those that are being written
}

// A route names a link. Urgent messages have a link of their own, so that no
// heartbeat waits behind a long job.
type route struct {
	address string
	urgent  bool
}

// A sendQueue holds the messages that wait for one link.
type sendQueue struct {
	route
	messages [][]byte
	bytes    int
	ready    chan struct{}
}

// New returns a transport. Start must come before any other use.
func New(config Config) *Transport {
	t := &Transport{
		dialer: dialer{config.Security, config.Timing.withDefaults()}, log: config.Log, queues: map[route]*sendQueue{},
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
	q := t.queues[route{address, urgent}]
	if q == nil {
		q = &sendQueue{route: route{address, urgent}, ready: make(chan struct{}, 1)}
		t.queues[q.route] = q
		t.workers.Go(func() { t.sendLoop(q) })
	}
	if q.bytes+len(message) <= maxQueued {
		q.messages, q.bytes = append(q.messages, message), q.bytes+len(message)
		t.queued.Add(int64(len(message)))
	}
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// QueuedBytes returns the size of the messages that Send has taken and not yet written.
func (t *Transport) QueuedBytes() int64 { return t.queued.Load() }

// forget lets go of messages that have been written, or have failed.
func (t *Transport) forget(messages [][]byte) {
	for _, message := range messages {
		t.queued.Add(-int64(len(message)))
	}
	clear(messages)
}

// take waits for messages. It returns none once the queue has been idle for long
// enough to be removed, or the transport is closed.
func (t *Transport) take(q *sendQueue, idle *time.Timer) (messages [][]byte) {
	idle.Reset(t.timing.Idle)
	for expired := false; len(messages) == 0 && !expired; {
		select {
		case <-t.ctx.Done():
			return nil
		case <-idle.C:
			expired = true
		case <-q.ready:
		}
		t.mu.Lock()
		if messages, q.messages, q.bytes = q.messages, nil, 0; expired && len(messages) == 0 {
			delete(t.queues, q.route)
		}
		t.mu.Unlock()
	}
	return messages
}

// sendLoop sends the messages of a queue, as many as are waiting in each write.
func (t *Transport) sendLoop(q *sendQueue) {
	idle := time.NewTimer(t.timing.Idle)
	var out *messageLink
	var failing bool
	defer func() { out.close() }()
	for messages := t.take(q, idle); len(messages) > 0; messages = t.take(q, idle) {
		// If the link broke while it was idle, the messages are sent again on a new one.
		if out != nil && out.write(messages) == nil {
			t.forget(messages)
			continue
		}
		out.close()
		var err error
		if out, err = t.open(q.address); err == nil {
			err = out.write(messages)
		}
		t.forget(messages)
		if q.urgent && failing != (err != nil) && t.ctx.Err() == nil {
			if failing = err != nil; failing {
				t.log.Warn().Err(err).Str("address", q.address).Msg("cannot reach a node")
			} else {
				t.log.Info().Str("address", q.address).Msg("reached a node again")
			}
		}
		if err != nil {
			time.Sleep(t.timing.Redial)
		}
	}
}

// A messageLink is a link that was opened for messages, not for a call.
type messageLink struct {
	link     *link
	buffered *bufio.Writer
}

func (t *Transport) open(address string) (*messageLink, error) {
	l, err := t.dial(t.ctx, address, greeting{version, forMessages, t.node.ClusterID()})
	if err != nil {
		return nil, err
	}
	t.workers.Go(func() {
		_, _ = io.Copy(io.Discard, timeoutConn{l, t.timing.Silence})
		_ = l.Close()
	})
	return &messageLink{l, bufio.NewWriterSize(timeoutConn{l, t.timing.Stall}, bufferSize)}, nil
}

func (m *messageLink) write(messages [][]byte) error {
	for _, message := range messages {
		if err := writeFrame(m.buffered, message); err != nil {
			return err
		}
	}
	return m.buffered.Flush()
}

func (m *messageLink) close() {
	if m != nil {
		_ = m.link.Close()
	}
}
