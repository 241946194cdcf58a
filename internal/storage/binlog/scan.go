package binlog

import (
	"bytes"
	"fmt"

	"beanpole/wal"
)

// A scan goes through one file, and steps over what is not a record.
type scan struct {
	*Log
	name    string
	data    []byte
	written int // where the zeroes at the file's end begin
}

func (l *Log) readFile(name string, data []byte) {
	s := scan{l, name, data, len(bytes.TrimRight(data, "\x00"))}
	switch {
	case s.written == 0:
		return // allocated, and never used
	case len(data) < wordLen:
		s.addTorn(0, len(data))
	case native.Uint32(data) != version:
		s.damage(0, wordLen, fmt.Sprintf("its version is %d, and only %d is known", native.Uint32(data), version))
	}
	for at := wordLen; at < s.written; {
		at = s.step(at)
	}
}

// step handles the record or the gap at an offset, and returns its end.
func (s *scan) step(at int) (end int) {
	r, c := parse(s.data[at:])
	if c == whole && s.apply(&r) {
		return at + r.length
	}

	// The length in a broken record may be wrong, and using it could skip intact records.
	end = s.nextRecord(at + 1)
	if next := at + r.length; c == bodyCutShort && end == s.written && next < end && s.endsInHead(next) {
		end = next // the record after this one is torn too, in its head
	}
	switch last := end == s.written; {
	case c == bodyCutShort && (end == at+r.length || last && end < at+r.length):
		// This may be an acknowledged job's only copy: compaction removes the old file first.
		if body, ok := r.unterminatedBody(s.data[at:]); ok {
			r.body = body
			s.apply(&r)
			break
		}
		// A torn record need not be the last one: beanstalkd loads a job with a zeroed
		// body, and its compaction copies that job to later files.
		s.addTorn(at, end)
		s.mention(&r)
	case c != bodyCutShort && last && s.endsInHead(at):
		s.addTorn(at, end)
	case c == whole:
		s.damage(at, end, "a record does not match its job")
	default:
		s.damage(at, end, "no intact record starts here")
	}
	return end
}

func (s *scan) nextRecord(at int) int {
	for ; at < s.written; at++ {
		if _, c := parse(s.data[at:]); c != invalid {
			return at
		}
	}
	return s.written
}

// endsInHead reports whether writing stopped short of a record's body.
func (s *scan) endsInHead(at int) bool {
	jobAt, ok := jobOffset(s.data[at:])
	return len(s.data)-at < wordLen || ok && (s.written <= at+jobAt+stateAt || len(s.data) < at+jobAt+jobLen)
}

func (s *scan) addTorn(from, to int) {
	s.Torn = append(s.Torn, wal.Gap{File: s.name, Offset: int64(from), Length: int64(to - from), Cause: "a record is unfinished"})
}

func (s *scan) damage(from, to int, cause string) {
	s.addDamage(wal.Gap{File: s.name, Offset: int64(from), Length: int64(to - from), Cause: cause})
}
