package history

import (
	"encoding/binary"

	"beanpole/internal/payload"
	"beanpole/internal/storage/codec"
	"beanpole/tube"
)

// With these limits, a record is sure to fit in a page.
const (
	// MaxClass is the length of the longest class that is told from others, in bytes.
	MaxClass = 200
	maxName  = 256
)

// A Client is who caused an event. It is empty for a timer or a policy.
type Client struct {
	Name string
	Node string // that it was connected to, in a cluster
}

// An Event is a step in a job's life, as it was recorded.
type Event struct {
	Kind   tube.EventKind
	At     tube.Time
	To     string
	Client Client

	// Held tells that a client had reserved the job. Only then are its times set.
	Held        bool
	Waited, Ran tube.Time

	// Job has its ID and Tube. If the event Ends it, it also has its origin, group, times,
	// priority, counters and size.
	Job     tube.Job
	HasBody bool // History.Body can read it

	links
	at, body address
	arrival  bool
	class    string
}

// Ends reports whether the job is gone after the event.
func (e *Event) Ends() bool { return ends(e.Kind, e.To) }

func ends(kind tube.EventKind, to string) bool {
	return kind == tube.EventDelete || kind == tube.EventFlush || kind == tube.EventExpire && to == ""
}

// isOutcome reports whether an event ends an attempt, or a job's time in its tube.
func isOutcome(kind tube.EventKind) bool {
	return kind > tube.EventReserve && kind != tube.EventKick && kind != tube.EventMove && kind != tube.EventTakeBack
}

// links start a record, and are followed by its job's id. They have a fixed size, so
// that a chain can be followed without decoding more.
type links struct {
	sequence        uint64
	inBucket        address
	previousOutcome address
}

const fixedSize = 40 // the links, the id and the time

// A recordForm is what the writer has decided about a record.
type recordForm struct {
	arrival bool // it is the copy for the tube that the job went to
	hasBody bool
}

// These are added to a record's kind.
const (
	heldBit = 16 << iota
	arrivalBit
	bodyBit
)

func bit(set bool, value uint64) uint64 {
	if set {
		return value
	}
	return 0
}

func appendRecord(dst []byte, l links, form recordForm, e *tube.Event, body []byte, at tube.Time, by Client) []byte {
	j := e.Job
	for _, n := range [fixedSize / 8]uint64{l.sequence, uint64(l.inBucket), uint64(l.previousOutcome), j.ID, uint64(at)} {
		dst = binary.LittleEndian.AppendUint64(dst, n)
	}
	dst = append(dst, byte(uint64(e.Kind)|bit(e.Holder != 0, heldBit)|bit(form.arrival, arrivalBit)|bit(form.hasBody, bodyBit)))
	for _, name := range [...]string{j.Tube, e.To, by.Name, by.Node} {
		dst = codec.AppendBytes(dst, name[:min(len(name), maxName)])
	}
	if e.Holder != 0 {
		dst = codec.AppendNumbers(dst, uint64(max(0, e.Waited)), uint64(e.Held))
	}
	if ends(e.Kind, e.To) {
		dst = codec.AppendNumbers(dst, uint64(at-j.Created), uint64(j.Size), uint64(j.Priority), uint64(j.Delay), uint64(j.TTR),
			uint64(j.Reserves), uint64(j.Timeouts), uint64(j.Releases), uint64(j.Buries), uint64(j.Kicks), uint64(j.Attempts))
		dst = codec.AppendBytes(codec.AppendBytes(dst, j.Origin), j.Group)
	}
	// The class of a body that is kept is read only on request, which spares most jobs that cost.
	if isOutcome(e.Kind) && !form.hasBody {
		class, _ := payload.AppendClass(make([]byte, 0, maxName), body)
		dst = codec.AppendBytes(dst, class[:min(len(class), MaxClass+1)])
	}
	return dst
}

func readLinks(record []byte) (l links, id uint64) {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(record[8*i:]) }
	return links{word(0), address(word(1)), address(word(2))}, word(3)
}

// read decodes the record that starts some bytes, which are at an address.
func (e *Event) read(data []byte, at address) {
	flags := data[fixedSize]
	*e = Event{
		Kind: tube.EventKind(flags % heldBit), At: tube.Time(binary.LittleEndian.Uint64(data[fixedSize-8:])),
		Held: flags&heldBit != 0, HasBody: flags&bodyBit != 0, arrival: flags&arrivalBit != 0, at: at,
	}
	j, in := &e.Job, codec.NewReader(data[fixedSize+1:])
	e.links, j.ID = readLinks(data)
	j.Tube, e.To, e.Client = string(in.Bytes()), string(in.Bytes()), Client{string(in.Bytes()), string(in.Bytes())}
	if e.Held {
		e.Waited, e.Ran = tube.Time(in.Number()), tube.Time(in.Number())
	}
	if e.Ends() {
		j.Created, j.Size, j.Priority, j.Delay, j.TTR = e.At-tube.Time(in.Number()), in.Uint32(), in.Uint32(), in.Uint32(), in.Uint32()
		j.Reserves, j.Timeouts, j.Releases, j.Buries, j.Kicks = in.Uint32(), in.Uint32(), in.Uint32(), in.Uint32(), in.Uint32()
		j.Attempts, j.Origin, j.Group = uint16(in.Number()), string(in.Bytes()), string(in.Bytes())
	}
	if isOutcome(e.Kind) && !e.HasBody {
		e.class = string(in.Bytes())
	}
	e.body = at + address(len(data)-in.Len())
}
