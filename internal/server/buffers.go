package server

import (
	"beanpole/internal/transport"
	"beanpole/protocol"
)

const (
	minBuffer = 512
	// Buffers up to maxPooledBuffer are kept for reuse, up to maxPooledBytes in all.
	maxPooledBuffer = 256 << 10
	maxPooledBytes  = 4 << 20
)

// buffers lends connections their buffers, for as long as those have bytes in them.
type buffers struct {
	pool        [][]byte
	pooledBytes int
	held        int64 // by connections
	shared      int64 // of those, in bodies that the scheduler may hold too
}

func (b *buffers) take() []byte {
	n := len(b.pool) - 1
	if n < 0 {
		return make([]byte, 0, minBuffer)
	}
	buf := b.pool[n]
	b.pool[n] = nil
	b.pool, b.pooledBytes = b.pool[:n], b.pooledBytes-cap(buf)
	return buf
}

func (b *buffers) give(buf []byte) {
	if cap(buf) > 0 && cap(buf) <= maxPooledBuffer && b.pooledBytes+cap(buf) <= maxPooledBytes {
		b.pool, b.pooledBytes = append(b.pool, buf[:0]), b.pooledBytes+cap(buf)
	}
}

// input is what a connection has sent and the parser has not used yet.
type input struct {
	buf  []byte
	used int
}

func (in *input) unused() []byte { return in.buf[in.used:] }

// add grows the buffer by what has arrived, never by what was announced.
func (in *input) add(b *buffers, data []byte, parser *protocol.Parser) {
	if len(data) == 0 {
		return
	}
	b.held -= int64(cap(in.buf))
	if in.buf == nil {
		in.buf = b.take()
	}
	if in.used > 0 {
		in.buf, in.used = in.buf[:copy(in.buf, in.unused())], 0
	}
	if need := len(in.buf) + len(data); need > cap(in.buf) {
		size := 2 * need
		if body, ok := parser.Awaited(); ok {
			size = max(need, min(size, body+transport.ReadSize))
		}
		in.buf = append(make([]byte, 0, size), in.buf...)
	}
	in.buf = append(in.buf, data...)
	b.held += int64(cap(in.buf))
}

func (in *input) release(b *buffers) {
	b.held -= int64(cap(in.buf))
	b.give(in.buf)
	*in = input{}
}

// output is a connection's unsent replies: buf up to split, then body, then
// the rest of buf. A large body is sent from where the scheduler keeps it.
// There is at most one, since it alone stalls the connection.
type output struct {
	buf   []byte
	sent  int
	body  []byte
	split int

	held, shared int // this output's part in the counts of buffers
}

func (out *output) len() int { return len(out.buf) - out.sent + len(out.body) }

// share adds a body that nothing will write to.
func (out *output) share(body []byte) {
	if len(out.body) > 0 {
		out.buf = append(out.buf, body...)
		return
	}
	out.body, out.split = body, len(out.buf)
}

func (out *output) send(b *buffers, link transport.Link) error {
	for out.len() > 0 {
		piece := out.buf[out.sent:]
		inBody := len(out.body) > 0 && out.sent == out.split
		if inBody {
			piece = out.body
		} else if len(out.body) > 0 {
			piece = out.buf[out.sent:out.split]
		}
		n, err := link.Write(piece)
		if err != nil {
			return err
		}
		if inBody {
			out.body = out.body[n:]
		} else {
			out.sent += n
		}
		if n < len(piece) {
			out.keep(b)
			return nil
		}
	}
	out.release(b)
	return nil
}

// keep drops what was sent, so that a reader who never quite catches up does
// not grow the buffer.
func (out *output) keep(b *buffers) {
	if out.sent >= len(out.buf)/2 {
		out.buf = out.buf[:copy(out.buf, out.buf[out.sent:])]
		out.split, out.sent = out.split-out.sent, 0
	}
	held := cap(out.buf) + len(out.body)
	b.held += int64(held - out.held)
	b.shared += int64(len(out.body) - out.shared)
	out.held, out.shared = held, len(out.body)
}

func (out *output) release(b *buffers) {
	b.held -= int64(out.held)
	b.shared -= int64(out.shared)
	b.give(out.buf)
	*out = output{}
}
