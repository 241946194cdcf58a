package bench

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"beanpole/protocol"
)

// A worker is one connection's part in a load.
type worker struct {
	*load
	conn    *Conn
	deletes []byte

	jobs         atomic.Uint64
	idDifference uint64 // the sum of the ids put, less those reserved
	latency      histogram
}

func (w *worker) work(ctx context.Context) error {
	roundCtx := context.WithoutCancel(ctx)
	for {
		if err := w.round(roundCtx); err != nil {
			return err
		}
		w.jobs.Add(uint64(w.Pipeline))
		select {
		case <-ctx.Done():
			return nil
		default:
		}
	}
}

func (w *worker) round(ctx context.Context) error {
	start := time.Now()
	if err := w.put(ctx); err != nil {
		return err
	}
	put := time.Since(start)
	w.deletes = w.deletes[:0]
	if err := w.conn.Exchange(w.reserves, w.Pipeline, w.reserved, protocol.Reserved); err != nil {
		return err
	}
	reserved := time.Since(start)
	if err := w.conn.Exchange(w.deletes, w.Pipeline, nil, protocol.Deleted); err != nil {
		return err
	}
	w.latency.add(time.Since(start) - reserved)
	w.latency.add(reserved - put)
	w.latency.add(put)
	return nil
}

func (w *worker) put(ctx context.Context) error {
	c := w.conn
	if w.Reconnect {
		var err error
		if c, err = w.open(ctx, 0); err != nil {
			return err
		}
		defer c.Close()
		resetOnClose(c.Conn)
	}
	return c.Exchange(w.puts, w.Pipeline, w.inserted, protocol.Inserted)
}

// resetOnClose keeps TIME_WAIT from taking up every port within seconds.
func resetOnClose(conn net.Conn) {
	switch c := conn.(type) {
	case *net.TCPConn:
		_ = c.SetLinger(0)
	case interface{ NetConn() net.Conn }:
		resetOnClose(c.NetConn())
	}
}

func (w *worker) inserted(a *Answer) error {
	w.idDifference += a.Number
	return nil
}

func (w *worker) reserved(a *Answer) error {
	if !bytes.Equal(a.Body, w.body) {
		return fmt.Errorf("job %d came back with another body than was put", a.Number)
	}
	w.idDifference -= a.Number
	w.deletes = AppendDelete(w.deletes, a.Number)
	return nil
}
