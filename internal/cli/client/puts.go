package client

import (
	"strconv"

	"beanpole/protocol"
)

// MaxPipelined is how many commands or replies without a body fit in any socket's buffer,
// so that a batch can be sent whole before a reply is read.
const MaxPipelined = 256

// AppendPut adds a put to a batch for SendPuts. Its times are seconds.
func AppendPut[Body string | []byte](batch []byte, body Body, priority, delay, ttr uint32) []byte {
	batch = append(batch, protocol.Put.String()...)
	for _, n := range [...]uint64{uint64(priority), uint64(delay), uint64(ttr), uint64(len(body))} {
		batch = strconv.AppendUint(append(batch, ' '), n, 10)
	}
	return append(append(append(batch, protocol.CRLF...), body...), protocol.CRLF...)
}

// SendPuts sends up to MaxPipelined puts. A call of Inserted must follow for each.
func (c *Conn) SendPuts(batch []byte) error {
	_, err := c.w.Write(batch)
	return err
}

// Inserted reads the reply to a put. If the error is a Refusal, the connection can go on.
func (c *Conn) Inserted() (id uint64, err error) {
	digits, err := c.reply(protocol.Inserted, protocol.Put)
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(digits, 10, 64)
}
