package server

import (
	"encoding/binary"
	"encoding/json"
	"errors"

	"beanpole/protocol"
)

// An entry of a cluster's log starts with its kind. Numbers are varints, and
// bytes follow their length. docs/log-format.md has the layouts.
const (
	entryInputs = 1 // a batch from one node's clients
	entryTick   = 2 // only its time counts
	entryEvict  = 3
	entryRules  = 4
	entryRun    = 5 // of a schedule
)

// An input of a batch starts with its kind, and its connection's number on the node.
const (
	inputConnect    = 1
	inputPermit     = 2
	inputCommand    = 3
	inputStep       = 4 // of a sweep
	inputHangUp     = 5
	inputDisconnect = 6
)

var errEntry = errors.New("an entry of the cluster's log makes no sense to this version")

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func appendBytes[T ~string | []byte](dst []byte, text T) []byte {
	return append(appendNumbers(dst, uint64(len(text))), text...)
}

// appendJSON is for what is rare, and for types that cannot fail to encode.
func appendJSON[T any](dst []byte, value T) []byte {
	text, _ := json.Marshal(value)
	return appendBytes(dst, text)
}

func appendCommand(dst []byte, cmd *protocol.Command) []byte {
	var on uint64
	if cmd.On {
		on = 1
	}
	dst = appendNumbers(dst, uint64(cmd.Verb), cmd.ID, uint64(cmd.Priority), uint64(cmd.Seconds), uint64(cmd.TTR),
		uint64(cmd.Count), cmd.Cursor[0], cmd.Cursor[1], on)
	dst = appendBytes(appendBytes(dst, cmd.Fault), cmd.State)
	return appendBytes(appendBytes(appendBytes(dst, cmd.Tube), cmd.To), cmd.Body)
}

// An entryReader returns zeroes after a failure.
type entryReader struct {
	rest []byte
	err  error
}

func (r *entryReader) fail() { r.rest, r.err = nil, errEntry }

func (r *entryReader) number() uint64 {
	n, length := binary.Uvarint(r.rest)
	if length <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[length:]
	return n
}

// bytes returns nil for none.
func (r *entryReader) bytes() (field []byte) {
	switch n := r.number(); {
	case n > uint64(len(r.rest)):
		r.fail()
	case n > 0:
		field, r.rest = r.rest[:n], r.rest[n:]
	}
	return field
}

func readJSON[T any](r *entryReader) (value T) {
	if json.Unmarshal(r.bytes(), &value) != nil {
		r.fail()
	}
	return value
}

func (r *entryReader) command(cmd *protocol.Command) {
	verb := r.number()
	*cmd = protocol.Command{
		Verb: protocol.Verb(verb), ID: r.number(),
		Priority: uint32(r.number()), Seconds: uint32(r.number()), TTR: uint32(r.number()), Count: uint32(r.number()),
		Cursor: [2]uint64{r.number(), r.number()}, On: r.number() == 1,
		Fault: protocol.Reply(r.bytes()), State: string(r.bytes()), Tube: r.bytes(), To: r.bytes(), Body: r.bytes(),
	}
	if verb >= uint64(len(handlers)) || cmd.Verb == protocol.None && cmd.Fault == "" {
		r.fail()
	}
}
