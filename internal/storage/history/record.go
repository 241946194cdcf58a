package history

import (
	"encoding/binary"
	"hash/crc32"
	"iter"

	"beanpole/internal/payload"
	"beanpole/internal/storage/codec"
	"beanpole/tube"
)

// A record is an event in memory. Its head has fixed places, so that most records can be passed
// over without decoding. In the buffer it lacks the sequence number and the findings.
type record []byte

// The places in a record's head. It starts with its length.
const (
	sequenceAt, idAt, timeAt    = 4, 12, 20
	kindAt, flagsAt, revisionAt = 28, 29, 30
	findingsAt                  = 31 // 2 bytes, which say where the findings start
	routeAt                     = 33
)

const (
	heldFlag = 1 << iota
	endsFlag
	failureFlag
	bodyFlag // the body is whole, and the event ends the job
)

// These kinds of record are notes on an event. No segment has them.
const (
	reportKind tube.EventKind = 128 + iota
	linkKind
)

var (
	little     = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func (r record) sequence() uint64     { return little.Uint64(r[sequenceAt:]) }
func (r record) id() uint64           { return little.Uint64(r[idAt:]) }
func (r record) at() tube.Time        { return tube.Time(little.Uint64(r[timeAt:])) }
func (r record) kind() tube.EventKind { return tube.EventKind(r[kindAt]) }
func (r record) has(flag byte) bool   { return r[flagsAt]&flag != 0 }
func (r record) findingsStart() int   { return int(little.Uint16(r[findingsAt:])) }

// route returns the names of the tube and of any that the job goes to, each after its length.
func (r record) route() []byte {
	to := routeAt + 1 + int(r[routeAt])
	return r[routeAt : to+1+int(r[to])]
}

func splitRoute(route string) (from, to string) {
	end := 1 + int(route[0])
	return route[1:end], route[end+1:]
}

// details returns the position, and a reader of the fields from the client's name on.
func (r record) details() (position uint64, in codec.Reader) {
	in = codec.NewReader(r[routeAt+len(r.route()) : r.findingsStart()])
	position = in.Number()
	return position, in
}

func (r record) client() (name, node []byte) {
	_, in := r.details()
	return in.Bytes(), in.Bytes()
}

// records yields the records that data starts with.
func records(data []byte) iter.Seq[record] {
	return func(yield func(record) bool) {
		for len(data) > 0 {
			n := little.Uint32(data)
			if !yield(record(data[:n:n])) {
				return
			}
			data = data[n:]
		}
	}
}

func bitIf(set bool, value byte) byte {
	if set {
		return value
	}
	return 0
}

// appendEvent appends a record up to its findings. endRecord completes it.
func appendEvent(dst []byte, e *tube.Event, flags byte, now, skew tube.Time, position uint64, by Client) []byte {
	start, j := len(dst), e.Job
	dst = append(dst, make([]byte, routeAt)...)
	head := (*[routeAt]byte)(dst[start:])
	little.PutUint64(head[idAt:], j.ID)
	little.PutUint64(head[timeAt:], uint64(now+skew))
	head[kindAt], head[flagsAt] = byte(e.Kind), flags
	dst = append(append(dst, byte(len(j.Tube))), j.Tube...) // the protocol limits a name to 200 bytes
	dst = append(append(dst, byte(len(e.To))), e.To...)
	dst = binary.AppendUvarint(dst, position)
	dst = codec.AppendBytes(dst, by.Name[:min(len(by.Name), maxName)])
	dst = codec.AppendBytes(dst, by.Node[:min(len(by.Node), maxName)])
	if flags&heldFlag != 0 {
		dst = codec.AppendNumbers(dst, uint64(max(0, e.Waited)), uint64(max(0, e.Held)))
	}
	if flags&endsFlag != 0 {
		dst = codec.AppendNumbers(dst, uint64(now-j.Created), uint64(j.Size), uint64(j.Priority), uint64(j.Delay), uint64(j.TTR),
			uint64(j.Reserves), uint64(j.Timeouts), uint64(j.Releases), uint64(j.Buries), uint64(j.Kicks), uint64(j.Attempts))
		dst = codec.AppendBytes(codec.AppendBytes(dst, j.Origin), j.Group)
	}
	little.PutUint16(dst[start+findingsAt:], uint16(len(dst)-start))
	return dst
}

// endRecord appends the rest of the record that starts at a place, and sets its length.
func endRecord(dst []byte, start int, rest []byte) []byte {
	dst = append(dst, rest...)
	little.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

// findings are what is learnt of an event after the loop has added it.
type findings struct {
	outcome              payload.Outcome
	from                 uint64
	story, class, reason []byte
}

// findings returns a stored record's findings, and the body that follows them. A record
// that has neither ends before them.
func (r record) findings() (f findings, body []byte) {
	if r.findingsStart() == len(r) {
		return f, nil
	}
	in := codec.NewReader(r[r.findingsStart():])
	f.outcome, f.from = payload.Outcome(in.Byte()), in.Number()
	f.story, f.class, f.reason = in.Bytes(), in.Bytes(), in.Bytes()
	return f, in.Rest()
}

// appendStored appends a record with other findings. The body counts if hasBody.
func appendStored(dst []byte, r record, f *findings, body []byte, hasBody bool) []byte {
	start := len(dst)
	dst = append(dst, r[:r.findingsStart()]...)
	if !hasBody {
		dst[start+flagsAt] &^= bodyFlag
		body = nil
	}
	if int(f.outcome)+len(f.story)+len(f.class)+len(f.reason)+len(body) > 0 || f.from != 0 {
		dst = binary.AppendUvarint(append(dst, byte(f.outcome)), f.from)
		dst = codec.AppendBytes(codec.AppendBytes(codec.AppendBytes(dst, f.story), f.class), f.reason)
	}
	return endRecord(dst, start, body)
}

// decode sets all of an event but its tubes and its body.
func (r record) decode(e *Event, text func([]byte) string) {
	f, _ := r.findings()
	*e = Event{
		Sequence: r.sequence(), Kind: r.kind(), At: r.at(), Held: r.has(heldFlag), Failure: r.has(failureFlag),
		From: f.from, Outcome: f.outcome, Reason: f.reason, Class: f.class, Story: f.story,
	}
	j := &e.Job
	_, in := r.details()
	j.ID, e.Client = r.id(), Client{text(in.Bytes()), text(in.Bytes())}
	if e.Held {
		e.Waited, e.Ran = tube.Time(in.Number()), tube.Time(in.Number())
	}
	if r.has(endsFlag) {
		j.Created, j.Size, j.Priority, j.Delay, j.TTR = e.At-tube.Time(in.Number()), in.Uint32(), in.Uint32(), in.Uint32(), in.Uint32()
		j.Reserves, j.Timeouts, j.Releases, j.Buries, j.Kicks = in.Uint32(), in.Uint32(), in.Uint32(), in.Uint32(), in.Uint32()
		j.Attempts, j.Origin, j.Group = uint16(in.Number()), text(in.Bytes()), text(in.Bytes())
	}
}
