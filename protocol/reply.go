package protocol

import "strconv"

// A Reply is the word that an answer starts with.
type Reply string

// The replies.
const (
	Accepting      Reply = "ACCEPTING"
	BadFormat      Reply = "BAD_FORMAT"
	Buried         Reply = "BURIED"
	DeadlineSoon   Reply = "DEADLINE_SOON"
	Deleted        Reply = "DELETED"
	Disconnected   Reply = "DISCONNECTED"
	Draining       Reply = "DRAINING"
	Flushed        Reply = "FLUSHED"
	Found          Reply = "FOUND"
	Inserted       Reply = "INSERTED"
	InternalError  Reply = "INTERNAL_ERROR"
	JobTooBig      Reply = "JOB_TOO_BIG"
	Kicked         Reply = "KICKED"
	Moved          Reply = "MOVED"
	Named          Reply = "NAMED"
	NotFound       Reply = "NOT_FOUND"
	NotIgnored     Reply = "NOT_IGNORED"
	OK             Reply = "OK"
	OutOfMemory    Reply = "OUT_OF_MEMORY"
	Paused         Reply = "PAUSED"
	Released       Reply = "RELEASED"
	Reported       Reply = "REPORTED"
	Reserved       Reply = "RESERVED"
	TimedOut       Reply = "TIMED_OUT"
	Touched        Reply = "TOUCHED"
	UnknownCommand Reply = "UNKNOWN_COMMAND"
	Using          Reply = "USING"
	Watching       Reply = "WATCHING"
)

// Only the parser gives this one.
const expectedCRLF Reply = "EXPECTED_CRLF"

// CRLF ends every line and every body.
const CRLF = "\r\n"

// Append adds the reply's line to dst, with any numbers after the word.
func (r Reply) Append(dst []byte, numbers ...uint64) []byte {
	dst = append(dst, r...)
	for _, n := range numbers {
		dst = strconv.AppendUint(append(dst, ' '), n, 10)
	}
	return append(dst, CRLF...)
}

// AppendName adds the reply's line to dst, with a tube's name after the word.
func (r Reply) AppendName(dst []byte, name string) []byte {
	dst = append(append(dst, r...), ' ')
	return append(append(dst, name...), CRLF...)
}
