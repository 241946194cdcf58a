package web

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"beanpole/internal/cli/client"
)

// Every body that a call holds passes through this file, which charges it to the
// request's lease before it is read.

const (
	// memoryWait is how long a call waits for other calls to give memory back.
	memoryWait = 5 * time.Second
	// A transfer ends unless each piece of it takes less than stallTime.
	piece     = 64 << 10
	stallTime = 10 * time.Second
	// decodedCopies is how many times its size a body takes while it is decoded.
	decodedCopies = 4
)

func (r *request) hold(bytes int) error { return r.lease.Resize(r.ctx, int64(bytes), memoryWait) }

// receive returns the request's own body.
func (r *request) receive(limit int) ([]byte, error) {
	tooBig := fail(http.StatusRequestEntityTooLarge, "the body is over the server's limit of %d bytes", limit)
	switch {
	case r.http.ContentLength > int64(limit):
		return nil, tooBig
	case r.http.ContentLength == 0:
		return nil, nil // and sets no deadline, which would end the request's context
	}
	// The extra byte leaves room for the read that finds the end.
	first := min(piece, limit) + 1
	if r.http.ContentLength > 0 {
		first = int(r.http.ContentLength) + 1
	}
	var body []byte
	for len(body) <= limit {
		if len(body) == cap(body) {
			size := max(first, min(2*len(body), limit+1))
			if err := r.hold(len(body) + size); err != nil {
				return nil, err
			}
			body = append(make([]byte, 0, size), body...)
		}
		_ = http.NewResponseController(r.w).SetReadDeadline(r.nextDeadline(0)) // if this fails, so does the read
		n, err := fill(r.http.Body, body[len(body):min(len(body)+piece, cap(body))])
		switch body = body[:len(body)+n]; {
		case len(body) > limit:
		case errors.Is(err, io.EOF):
			return body, r.hold(cap(body))
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, fail(http.StatusRequestTimeout, "the body was too slow to arrive")
		case err != nil:
			return nil, fail(http.StatusBadRequest, "cannot read the body: %v", err)
		}
	}
	return nil, tooBig
}

// fill is like io.ReadFull, but keeps a body that has ended apart from one that was cut short.
func fill(from io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = from.Read(buf[n:])
		n += more
	}
	return n, err
}

// send writes the answer, unless the client has gone or stalls.
func (r *request) send(answer []byte) {
	for part := range slices.Chunk(answer, piece) {
		_ = http.NewResponseController(r.w).SetWriteDeadline(r.nextDeadline(requestTime)) // if this fails, so does the write
		if _, err := r.w.Write(part); err != nil {
			return
		}
	}
}

// nextDeadline is for one piece, which may end up to the grace after the request's own time.
func (r *request) nextDeadline(grace time.Duration) time.Time {
	end, _ := r.ctx.Deadline()
	return time.Now().Add(min(stallTime, time.Until(end)+grace))
}

// peek returns the body of the call's job, and holds memory for so many copies of it.
func (r *request) peek(copies int) (body []byte, err error) {
	err = r.withSession(func(c *client.Session) error {
		describe := c.Job
		if r.state == client.Finished {
			describe = c.FinishedJob
		}
		job, err := describe(r.id)
		if err != nil {
			return err
		}
		if r.state == client.Finished && !job.BodyKept {
			return client.ErrNoBody
		}
		if err := r.hold(copies * job.Size); err != nil {
			return err
		}
		body, err = r.bodyOf(c, r.id)
		return err
	})
	return body, err
}

// bodyOf reads the body of a live job, or of a finished one if that is the call's state.
func (r *request) bodyOf(c *client.Session, id uint64) ([]byte, error) {
	if r.state == client.Finished {
		return c.FinishedBody(id)
	}
	return c.Peek(id)
}
