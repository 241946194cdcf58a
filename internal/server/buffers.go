package server

import (
	"slices"

	"beanpole/internal/server/transport"
	"beanpole/internal/storage/bodies"
	"beanpole/protocol"
)

const (
	minBuffer = 512
	// Buffers up to maxPooledBuffer are kept for reuse, up to maxPooledBytes in all.
	maxPooledBuffer = 256 << 10
	maxPooledBytes  = 4 << 20
	// A body of minAdopted or more stays in the buffer that it arrived in. That is
	// longer by one read, which would waste too much on a smaller body.
	minAdopted = 4 << 20
	// uploadGrowth is the most by which the buffer of such a body grows at once.
	uploadGrowth = 8
)

// adopts reports whether a job of this size keeps its connection's buffer. On a
// node, the body reaches the engine through the log instead.
func (s *Server) adopts(size int) bool { return size >= minAdopted && s.config.Cluster == nil }

// buffers lends connections their buffers, for as long as those have bytes in them.
type buffers struct {
	pool        [][]byte
	pooledBytes int
	held        int64 // by connections
	shared      int64 // of those, in bodies that the store may hold too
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
	// givenAway is set, until the turn ends, once buf is a job's body.
	givenAway bool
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
		in.buf = append(make([]byte, 0, capacityFor(need, parser)), in.buf...)
	}
	in.buf = append(in.buf, data...)
	b.held += int64(cap(in.buf))
}

// uploadSize is the most that a buffer holds before the body at its start is whole.
func uploadSize(body int) int { return body + len(protocol.CRLF) + transport.ReadSize }

// capacityFor returns the next size of a buffer that must hold need bytes. For a
// large body it counts down from the final size, so that the last copy is small.
func capacityFor(need int, parser *protocol.Parser) int {
	body, awaited := parser.Awaited()
	size := uploadSize(body)
	switch {
	case !awaited:
		return 2 * need
	case body < minAdopted:
		return max(need, min(2*need, size))
	}
	for size/uploadGrowth >= need {
		size /= uploadGrowth
	}
	return max(need, size)
}

// giveAway gives up the buffer if it was made for this body, and reports whether
// it did. The rest of it may be read until the turn ends, and shrink must follow.
func (in *input) giveAway(b *buffers, body []byte) bool {
	if cap(in.buf) != uploadSize(len(body)) || &in.buf[0] != &body[0] {
		return false
	}
	b.held -= int64(cap(in.buf))
	in.givenAway = true
	return true
}

// shrink moves the unused bytes to a buffer of their own size.
func (in *input) shrink(b *buffers) {
	if !in.givenAway {
		b.held -= int64(cap(in.buf))
	}
	// Even an empty slice of the old buffer would keep it alive.
	*in = input{buf: append([]byte(nil), in.unused()...)}
	b.held += int64(cap(in.buf))
}

func (in *input) release(b *buffers) {
	b.held -= int64(cap(in.buf))
	b.give(in.buf)
	*in = input{}
}

// output is a connection's unsent replies: buf up to split, then body, then
// the rest of buf. A large body is sent from where the store keeps it.
// There is at most one: see share.
type output struct {
	buf     []byte
	sent    int
	body    []byte
	whole   int // the body's size, all of which stays in memory until its end is sent
	split   int
	job     uint64         // whose body it is
	dropped int            // bytes at the body's end, which must be read again before they can be sent
	purpose bodies.Purpose // of that read
	lent    bool           // the body is valid only until the pass's replies have been sent

	held, shared int // this output's part in the counts of buffers
}

func (out *output) len() int { return len(out.buf) - out.sent + len(out.body) + out.dropped }

// share copies what is left of any earlier body into buf. That is little, or the
// connection would have stalled, while the new body may be of any size.
func (out *output) share(body []byte, lent bool) {
	if len(out.body) > 0 {
		out.buf = slices.Insert(out.buf, out.split, out.body...)
	}
	out.body, out.whole, out.split, out.lent = body, len(body), len(out.buf), lent
}

// send writes at most limit bytes.
func (out *output) send(b *buffers, link transport.Link, limit int) (n int, err error) {
	if min(out.len(), limit) > 0 && out.dropped == 0 {
		if n, err = link.Write(out.pieces().Prefix(limit)); err != nil {
			return 0, err
		}
		out.drop(n)
	}
	if out.len() > 0 {
		out.keep(b)
	} else {
		out.release(b)
	}
	return n, nil
}

func (out *output) pieces() transport.Pieces {
	if len(out.body) == 0 {
		return transport.Pieces{out.buf[out.sent:]}
	}
	return transport.Pieces{out.buf[out.sent:out.split], out.body, out.buf[out.split:]}
}

// drop takes away n bytes that have been sent.
func (out *output) drop(n int) {
	if len(out.body) > 0 {
		ofBody := min(max(0, n-(out.split-out.sent)), len(out.body))
		out.body, n = out.body[ofBody:], n-ofBody
	}
	out.sent += n
}

// unsent returns a copy of all that is still to be sent.
func (out *output) unsent() []byte {
	pieces := out.pieces()
	return slices.Concat(pieces[:]...)
}

// dropBody lets go of the body, until restoreBody.
func (out *output) dropBody(b *buffers) {
	out.dropped, out.body = len(out.body), nil
	out.keep(b)
}

func (out *output) restoreBody(whole []byte) {
	out.body, out.whole, out.dropped = whole[len(whole)-out.dropped:], len(whole), 0
}

// keep drops what was sent, so that a reader who never quite catches up does
// not grow the buffer.
func (out *output) keep(b *buffers) {
	if out.lent && len(out.body) > 0 {
		out.buf, out.sent, out.body = out.unsent(), 0, nil
	}
	if out.sent >= len(out.buf)/2 {
		out.buf = out.buf[:copy(out.buf, out.buf[out.sent:])]
		out.split, out.sent = out.split-out.sent, 0
	}
	if len(out.body) == 0 {
		out.body, out.whole = nil, 0
	}
	held := cap(out.buf) + out.whole
	b.held += int64(held - out.held)
	b.shared += int64(out.whole - out.shared)
	out.held, out.shared = held, out.whole
}

func (out *output) release(b *buffers) {
	b.held -= int64(out.held)
	b.shared -= int64(out.shared)
	b.give(out.buf)
	*out = output{}
}
