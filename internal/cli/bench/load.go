package bench

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"beanpole/protocol"
)

// A load is what the workers of a run share. Nothing in it changes.
type load struct {
	Config
	tube string
	body []byte

	puts, reserves []byte // a round's worth
}

func newLoad(config Config, tube string) *load {
	body := make([]byte, config.BodySize)
	_, _ = rand.Read(body) // never fails
	return &load{
		Config: config, tube: tube, body: body,
		puts: bytes.Repeat(AppendPut(nil, 0, body), config.Pipeline),
		// A worker has put as many as it asks for, so only a lost job times out.
		reserves: bytes.Repeat([]byte("reserve-with-timeout 5\r\n"), config.Pipeline),
	}
}

// open returns a connection that uses the tube.
func (l *load) open(ctx context.Context, expected int) (*Conn, error) {
	conn, err := l.Dial(ctx)
	if err != nil {
		return nil, err
	}
	c := NewConn(conn, expected)
	if _, err := c.Do("use "+l.tube, protocol.Using); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// connect returns workers that watch the tube and no other.
func (l *load) connect(ctx context.Context) (workers []*worker, err error) {
	watch := []byte("watch " + l.tube + "\r\nignore default\r\n")
	for range l.Connections {
		var c *Conn
		if c, err = l.open(ctx, l.Pipeline*(l.BodySize+32)); err == nil {
			workers = append(workers, &worker{load: l, conn: c})
			err = c.Exchange(watch, 2, nil, protocol.Watching)
		}
		if err != nil {
			closeAll(workers)
			return nil, err
		}
	}
	return workers, nil
}

func closeAll(workers []*worker) {
	for _, w := range workers {
		_ = w.conn.Close()
	}
}

// empty deletes what a failed run has left in the tube, and counts it.
func (l *load) empty(ctx context.Context) (deleted int, err error) {
	c, err := l.open(ctx, 0)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	for deadline := time.Now().Add(exchangeTimeout); time.Now().Before(deadline); {
		stats, err := c.Stats("stats-tube " + l.tube)
		if err != nil {
			return deleted, err
		}
		peek := "peek-ready"
		switch {
		case stats["current-using"] > 1:
			// A closed connection's last commands may be yet to run.
			time.Sleep(5 * time.Millisecond)
			continue
		case stats["current-jobs-buried"] > 0: // by a server that was short of memory
			peek = "peek-buried"
		case stats["current-jobs-ready"] == 0:
			return deleted, nil
		}
		job, err := c.Do(peek, protocol.Found)
		if err != nil {
			return deleted, err
		}
		if err := c.Exchange(AppendDelete(nil, job.Number), 1, nil, protocol.Deleted); err != nil {
			return deleted, err
		}
		deleted++
	}
	return deleted, errors.New("it did not empty in time")
}
