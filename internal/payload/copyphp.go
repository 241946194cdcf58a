package payload

import (
	"bytes"
	"strconv"
)

// readPHPMessage reads the envelope of Symfony's default serializer, which it overwrites.
func (f *finder) readPHPMessage(envelope []byte) *message {
	d := &f.document
	serialized, ok := openEnvelope(envelope)
	if !ok || d.parse(serialized) != nil {
		return nil
	}
	stamps, hasStamps := d.member(0, "stamps")
	inner, hasMessage := d.member(0, "message")
	if !hasStamps || !hasMessage {
		return nil
	}
	m := new(message)
	if content, err := f.writer.write(d, inner); err == nil {
		m.content = bytes.Clone(content)
	} else {
		m.content = bytes.Clone(serialized) // which no other envelope equals
	}
	for ofClass := range d.children(stamps) {
		for stamp := range d.children(ofClass) {
			m.addPHPStamp(d, bytes.TrimPrefix(d.nodes[ofClass].name, []byte(stampNamespace)), d.resolve(stamp))
		}
	}
	return m
}

func (m *message) addPHPStamp(d *document, class []byte, stamp int) {
	text := func(names ...string) string { return string(d.nodeBelow(stamp, names...).text) }
	number := func(names ...string) int {
		n, _ := strconv.ParseUint(text(names...), 10, 31) // zero if there is none
		return int(n)
	}
	switch string(class) {
	case redeliveryStamp:
		m.redeliveries = append(m.redeliveries, redelivery{number("retryCount"), text("redeliveredAt", "date")})
	case failureStamp:
		m.gaveUp = true
	case idStamp:
		m.id = jobID(text("id"))
	case errorStamp:
		const details = "flattenException"
		m.exception = exception{
			class: text("exceptionClass"), message: text("exceptionMessage"),
			file: text(details, "file"), line: number(details, "line"), trace: text(details, "traceAsString"),
		}
	}
}

// jobID returns zero for the ids of other transports that are no numbers.
func jobID(text string) uint64 {
	id, _ := strconv.ParseUint(text, 10, 64)
	return id
}
