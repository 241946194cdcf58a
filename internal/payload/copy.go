package payload

import (
	"bytes"
	"fmt"
	"strings"
)

// Symfony Messenger never releases a job. When a handler throws, the worker puts a copy of the
// message with further stamps, to its own tube or to the failure transport, and deletes the job.

// A Copy is what such a copy says of the attempt that has failed.
type Copy struct {
	Outcome  Outcome // Retried, or Failed if it goes to the failure transport
	Original uint64  // the id of the attempt's job, or zero: older versions leave it out

	message *message
}

// A message is what matters of an envelope, whichever serializer wrote it.
type message struct {
	content      []byte // equal for equal messages
	id           uint64
	redeliveries []redelivery // the first stays when Symfony drops others
	gaveUp       bool         // it has been sent to the failure transport, now or before
	exception    exception    // the last
}

type redelivery struct {
	count int
	at    string
}

type exception struct {
	class, message, file, trace string
	line                        int
}

const (
	stampNamespace  = `Symfony\Component\Messenger\Stamp\`
	redeliveryStamp = "RedeliveryStamp"
	failureStamp    = "SentToFailureTransportStamp"
	errorStamp      = "ErrorDetailsStamp"
	idStamp         = "TransportMessageIdStamp"
)

// maxText is the length of the longest report that a worker could send itself.
const maxText = 8 << 10

// ReadCopy reports false for any other body, and parses only those that may be copies.
func ReadCopy(body []byte) (c Copy, ok bool) {
	rest, isSymfony := bytes.CutPrefix(body, []byte(`{"body":"`))
	if !isSymfony || !bytes.HasPrefix(rest, []byte(base64EnvelopeStart)) && !bytes.Contains(rest, []byte(redeliveryStamp)) {
		return c, false
	}
	m := readMessage(body)
	switch {
	case m == nil || len(m.redeliveries) == 0:
		return c, false
	case m.redeliveries[len(m.redeliveries)-1].count > 0:
		return Copy{Retried, m.id, m}, true
	}
	return Copy{Failed, m.id, m}, m.gaveUp
}

func readMessage(body []byte) *message {
	f := finders.Get().(*finder)
	defer f.release()
	fields := readClassFields(body)
	if len(fields.headerType) > 0 {
		return readJSONMessage(body)
	}
	return f.readPHPMessage(f.unescape(fields.body))
}

// IsOf reports whether a body may be that of the attempt's job.
func (c *Copy) IsOf(body []byte) bool {
	original, earlier := readMessage(body), c.message.redeliveries[:len(c.message.redeliveries)-1]
	switch {
	case original == nil || (len(earlier) == 0) != (len(original.redeliveries) == 0):
		return false
	case len(earlier) > 0 && earlier[0] != original.redeliveries[0]:
		return false
	case len(earlier) > 0 && strings.Contains(earlier[0].at, "."):
		return true // a time to the microsecond is proof enough, and a handler may change its message
	}
	return bytes.Equal(c.message.content, original.content)
}

// Text returns what a report of the attempt would say.
func (c *Copy) Text() []byte {
	e, all := &c.message.exception, c.message.redeliveries
	var text []byte
	if e.class != "" {
		text = fmt.Appendf(text, "%s: %s", e.class, shorten([]byte(e.message), maxText/2))
	}
	retries := 0
	if len(all) > 1 {
		retries = all[len(all)-2].count
	}
	if c.Outcome == Retried {
		text = fmt.Appendf(text, "\nSent for retry %d.", all[len(all)-1].count)
	} else {
		text = fmt.Appendf(text, "\nSent to the failure transport. Retries: %d.", retries)
	}
	if e.file != "" {
		text = fmt.Appendf(text, "\nat %s:%d\n%s", e.file, e.line, e.trace)
	}
	return shorten(text, maxText)
}
