// Package tcp carries a cluster's messages and calls between nodes.
//
// Whoever dials starts with a greeting, in which numbers are little-endian:
//
//	"beanpeer\r\n" | version u32 | purpose u8 | cluster u64
//
// The other side answers with a frame, which is a length u32 and that many bytes.
// It is empty, or gives the reason for a refusal. That much stays the same in
// every version. Then, for a call, one frame has the request, and the answer runs
// to the link's end. For messages, each frame has one, and the receiver sends
// single bytes back to show that the link still works.
package tcp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// version is that of the links and their frames. Nodes of different versions cannot
// talk at all, so a change to what entries do raises the feature level instead.
const version = 1

const (
	// The magic ends a line, so that a clients' port that is dialled by mistake
	// answers at once.
	magic       = "beanpeer\r\n"
	greetingLen = len(magic) + 4 + 1 + 8
	maxRefusal  = 1 << 10
	bufferSize  = 64 << 10

	forMessages = 1
	forCall     = 2
)

var errNotANode = errors.New("the other side does not speak as a node does; check the port, and that both or neither use TLS")

type greeting struct {
	version uint32
	purpose byte
	cluster uint64 // zero if the caller is in no cluster
}

func (g greeting) encode() []byte {
	p := binary.LittleEndian.AppendUint32([]byte(magic), g.version)
	return binary.LittleEndian.AppendUint64(append(p, g.purpose), g.cluster)
}

func readGreeting(r io.Reader) (greeting, error) {
	var whole [greetingLen]byte
	if _, err := io.ReadFull(r, whole[:]); err != nil {
		return greeting{}, err
	}
	p, ok := bytes.CutPrefix(whole[:], []byte(magic))
	if !ok {
		return greeting{}, errNotANode
	}
	return greeting{binary.LittleEndian.Uint32(p), p[4], binary.LittleEndian.Uint64(p[5:])}, nil
}

// check returns why a node of the given cluster refuses the greeting.
func (g greeting) check(cluster uint64) error {
	switch {
	case g.version != version:
		return fmt.Errorf("the versions are incompatible: the caller speaks %d, and the node %d", g.version, version)
	case g.cluster != 0 && cluster != 0 && g.cluster != cluster:
		return errors.New("the two nodes belong to different clusters")
	case g.purpose != forMessages && g.purpose != forCall:
		return errors.New("the link has no known purpose")
	}
	return nil
}

func writeFrame(w io.Writer, p []byte) error {
	if _, err := w.Write(binary.LittleEndian.AppendUint32(nil, uint32(len(p)))); err != nil {
		return err
	}
	_, err := w.Write(p)
	return err
}

var errTooLong = errors.New("a frame is too long")

// readFrame allocates as the bytes arrive, so a false length costs no memory.
func readFrame(r io.Reader, into *bytes.Buffer, limit uint32) error {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return err
	}
	length := binary.LittleEndian.Uint32(head[:])
	if length > limit {
		return fmt.Errorf("%w: it has %d bytes, and the limit is %d", errTooLong, length, limit)
	}
	into.Reset()
	_, err := io.CopyN(into, r, int64(length))
	return err
}

// A timeoutConn fails a read or a write that makes no progress for a time.
type timeoutConn struct {
	net.Conn
	timeout time.Duration
}

func (c timeoutConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c timeoutConn) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		if err = c.SetWriteDeadline(time.Now().Add(c.timeout)); err == nil {
			var written int
			written, err = c.Conn.Write(p[n:min(len(p), n+4*bufferSize)])
			n += written
		}
	}
	return n, err
}
