package logging

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	// maxQueued is how many bytes of lines may wait for their reader.
	maxQueued = 1 << 20
	// maxWrite is what a pipe takes whole or not at all, so that no line is cut by an exec.
	maxWrite = 4096
)

// A queue is a writer of lines that never waits. It drops the lines that it has no
// room for, and reports their number once it has room again.
type queue struct {
	out io.Writer

	mu      sync.Mutex
	lines   [][]byte // the first may be on their way
	size    int
	dropped int
	report  func(dropped int) // may write to the queue
	idle    chan struct{}     // closed when the goroutine that writes ends; nil if there is none
}

// Write takes one whole line.
func (q *queue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size+len(line) > maxQueued {
		q.dropped++
	} else {
		q.lines, q.size = append(q.lines, bytes.Clone(line)), q.size+len(line)
	}
	if q.idle == nil {
		q.idle = make(chan struct{})
		go q.drain()
	}
	return len(line), nil
}

func (q *queue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.lines) > 0 || q.dropped > 0 {
		if q.dropped == 0 || q.size > maxQueued/2 {
			q.writeSome()
			continue
		}
		dropped, report := q.dropped, q.report
		q.dropped = 0
		q.mu.Unlock()
		report(dropped)
		q.mu.Lock()
	}
	close(q.idle)
	q.lines, q.idle = nil, nil
}

// writeSome lets go of the lock while it writes.
func (q *queue) writeSome() {
	text, n := q.lines[0], 1
	for ; n < len(q.lines) && len(text)+len(q.lines[n]) <= maxWrite; n++ {
		text = append(text, q.lines[n]...)
	}
	q.mu.Unlock()
	_, _ = q.out.Write(text) // there is nowhere else to say that this has failed
	q.mu.Lock()
	clear(q.lines[:n])
	q.lines, q.size = q.lines[n:], q.size-len(text)
}

func (q *queue) flush(patience time.Duration) (unwritten int) {
	q.mu.Lock()
	idle := q.idle
	q.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-time.After(patience):
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.lines) + q.dropped
}

func (q *queue) setReport(report func(dropped int)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.report = report
}
