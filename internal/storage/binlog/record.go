// Package binlog reads the log that beanstalkd 1.5 and later write: version 7.
//
// The files are "binlog.N". Each starts with the version, and is filled with
// zeroes ahead of its records. Numbers are in the host's byte order.
//
//	length of the tube's name i32 | name | job, 80 bytes | body and CRLF
//
// A record without a name has no body, and updates an earlier one. There are no
// checksums, so a record counts as intact if beanstalkd could have written it.
package binlog

import (
	"bytes"
	"encoding/binary"
	"math"

	"beanpole/tube"
)

const (
	version = 7

	wordLen    = 4
	jobLen     = 80
	stateAt    = 76 // the last byte of a job that is not padding
	maxNameLen = 200
	maxBodyLen = 1<<30 + 2
	maxID      = 1 << 53 // higher than any real server's ids

	nameBytes = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-+/;.$_()"
)

// The states of a record.
const (
	deleted = iota
	ready
	reserved
	buried
	delayed
)

var native = binary.NativeEndian

type record struct {
	name, body []byte // parts of the file; the body lacks its CRLF
	length     int    // of the whole record, according to its own fields

	id                            uint64
	priority, size                uint32
	delay, ttr, created, deadline tube.Time
	state                         byte

	reserves, timeouts, releases, buries, kicks uint32
}

// A condition says how much of a record is there.
type condition uint8

const (
	invalid      condition = iota
	bodyCutShort           // all is sound up to the body, which lacks its end
	whole
)

// parse reads the record that data starts with.
func parse(data []byte) (r record, c condition) {
	jobAt, ok := jobOffset(data)
	if !ok || len(data) < jobAt+jobLen {
		return r, invalid
	}
	job := data[jobAt:]
	timeAt := func(offset int) tube.Time { return tube.Time(native.Uint64(job[offset:])) }
	r = record{
		name: data[wordLen:jobAt], length: jobAt + jobLen,
		id: native.Uint64(job), priority: native.Uint32(job[8:]), delay: timeAt(16), ttr: timeAt(24),
		size: native.Uint32(job[32:]), created: timeAt(40), deadline: timeAt(48),
		reserves: native.Uint32(job[56:]), timeouts: native.Uint32(job[60:]), releases: native.Uint32(job[64:]),
		buries: native.Uint32(job[68:]), kicks: native.Uint32(job[72:]), state: job[stateAt],
	}
	if !r.plausible() {
		return r, invalid
	}
	if len(r.name) == 0 {
		return r, whole
	}
	if r.length += int(r.size); r.length <= len(data) {
		if r.body, ok = bytes.CutSuffix(data[jobAt+jobLen:r.length], []byte("\r\n")); ok {
			return r, whole
		}
		if data[r.length-1] != 0 {
			return r, invalid
		}
	}
	return r, bodyCutShort
}

// unterminatedBody returns the body of a record that is cut short, if only its CRLF is
// missing. Bytes are written in order, so any that is not zero vouches for those before it.
func (r *record) unterminatedBody(data []byte) (body []byte, ok bool) {
	if r.length > len(data) || r.state == deleted { // a state that was never written is zero too
		return nil, false
	}
	body, next := data[r.length-int(r.size):r.length-2], data[r.length-2]
	return body, next == '\r' || next == 0 && !bytes.HasSuffix(body, []byte{0})
}

// jobOffset returns where the name ends, if its length is a possible one.
func jobOffset(data []byte) (offset int, ok bool) {
	if len(data) < wordLen || native.Uint32(data) > maxNameLen {
		return 0, false
	}
	return wordLen + int(native.Uint32(data)), true
}

// plausible is strict enough to find records in the midst of other bytes.
func (r *record) plausible() bool {
	return r.id > 0 && r.id < maxID && r.state <= delayed &&
		wholeSeconds(r.delay) && wholeSeconds(r.ttr) && r.ttr > 0 &&
		r.size >= 2 && r.size <= maxBodyLen &&
		r.created > 0 && r.created < tube.Never && r.deadline >= 0 && r.deadline < tube.Never &&
		len(bytes.Trim(r.name, nameBytes)) == 0
}

func wholeSeconds(t tube.Time) bool {
	return t >= 0 && t%tube.Second == 0 && t/tube.Second <= math.MaxUint32
}
