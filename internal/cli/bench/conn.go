package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"beanpole/protocol"
)

const (
	// exchangeTimeout is how long a server may take over one exchange.
	exchangeTimeout = 30 * time.Second
	// minSocketBuffer is how much any socket takes without its peer reading.
	minSocketBuffer = 32 << 10
)

// A Conn is a client that pipelines, and allocates nothing for a reply. It is
// of no more use after an error.
type Conn struct {
	net.Conn
	reader *bufio.Reader
	answer Answer
}

// An Answer is a reply. It is valid until its connection reads the next.
type Answer struct {
	Line   []byte // without its ending
	Number uint64 // the first after the word, if there is one
	Body   []byte
}

// Is reports whether the reply starts with a word.
func (a *Answer) Is(word protocol.Reply) bool {
	n := len(word)
	return len(a.Line) >= n && string(a.Line[:n]) == string(word) && (len(a.Line) == n || a.Line[n] == ' ')
}

// NewConn speaks over a connection, expecting about so many bytes of replies at once.
func NewConn(conn net.Conn, expected int) *Conn {
	return &Conn{Conn: conn, reader: bufio.NewReaderSize(conn, min(512+expected, 128<<10))}
}

// Exchange sends commands in one write, and requires the given replies so many
// times over. It shows each reply to check, unless that is nil.
func (c *Conn) Exchange(request []byte, times int, check func(*Answer) error, want ...protocol.Reply) error {
	if err := c.SetDeadline(time.Now().Add(exchangeTimeout)); err != nil {
		return err
	}
	if times == 1 || len(request) <= minSocketBuffer {
		if _, err := c.Write(request); err != nil {
			return err
		}
		return c.Expect(times, check, want...)
	}
	// A server stops reading from a client that leaves its replies unread.
	go func() { _, _ = c.Write(request) }() // if this fails, replies go missing
	return c.Expect(times, check, want...)
}

// Expect is Exchange for commands that were sent already.
func (c *Conn) Expect(times int, check func(*Answer) error, want ...protocol.Reply) error {
	for range times {
		for _, word := range want {
			if err := c.read(); err != nil {
				return fmt.Errorf("waiting for %s: %w", word, err)
			}
			if !c.answer.Is(word) {
				return fmt.Errorf("the server answered %.80q where %s was due", c.answer.Line, word)
			}
			if check == nil {
				continue
			}
			if err := check(&c.answer); err != nil {
				return err
			}
		}
	}
	return nil
}

// Do sends one command, given without its ending, and requires a reply.
func (c *Conn) Do(command string, want protocol.Reply) (*Answer, error) {
	return &c.answer, c.Exchange([]byte(command+protocol.CRLF), 1, nil, want)
}

// Stats runs stats or stats-tube, and returns the values that are numbers.
func (c *Conn) Stats(command string) (map[string]float64, error) {
	answer, err := c.Do(command, protocol.OK)
	if err != nil {
		return nil, err
	}
	stats := map[string]float64{}
	for line := range strings.Lines(string(answer.Body)) {
		key, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			stats[key] = value
		}
	}
	return stats, nil
}

func (c *Conn) read() error {
	line, err := c.reader.ReadSlice('\n')
	if err != nil {
		return err
	}
	a := &c.answer
	a.Line = append(a.Line[:0], bytes.TrimSuffix(line, []byte(protocol.CRLF))...)
	_, numbers, _ := bytes.Cut(a.Line, []byte(" "))
	a.Number, a.Body = leadingNumber(numbers), a.Body[:0]
	if !a.Is(protocol.Reserved) && !a.Is(protocol.Found) && !a.Is(protocol.OK) {
		return nil
	}

	size := leadingNumber(a.Line[bytes.LastIndexByte(a.Line, ' ')+1:])
	if size > maxBatch {
		return fmt.Errorf("the reply %.80q announces too large a body", a.Line)
	}
	framed := slices.Grow(a.Body, int(size)+2)[:size+2]
	if _, err := io.ReadFull(c.reader, framed); err != nil {
		return err
	}
	if a.Body = framed[:size]; string(framed[size:]) != protocol.CRLF {
		return fmt.Errorf("the body after %.80q is not of that size", a.Line)
	}
	return nil
}

func leadingNumber(text []byte) (n uint64) {
	for _, b := range text {
		if b < '0' || b > '9' {
			break
		}
		n = n*10 + uint64(b-'0')
	}
	return n
}

// AppendPut adds a put, whose job may be held for an hour.
func AppendPut(dst []byte, delay int, body []byte) []byte {
	dst = strconv.AppendInt(append(dst, "put 1024 "...), int64(delay), 10)
	dst = strconv.AppendInt(append(dst, " 3600 "...), int64(len(body)), 10)
	return append(append(append(dst, protocol.CRLF...), body...), protocol.CRLF...)
}

// AppendDelete adds a delete.
func AppendDelete(dst []byte, id uint64) []byte {
	return append(strconv.AppendUint(append(dst, "delete "...), id, 10), protocol.CRLF...)
}
