package tube

import (
	"math"

	"beanpole/internal/storage/codec"
)

// From the second level on, a snapshot packs its jobs into bytes, which takes a
// third of the time that gob does. docs/log-format.md has the layout.

// These are added to a packed job's state.
const (
	packedExpiring = states
	packedExtras   = 2 * states // its time waited, and its group's turn, overdraft and name follow
	packedAbsent   = 4 * states // the size of its body follows
)

func (m *jobImage) appendPacked(dst []byte) []byte {
	st := &m.Status
	state := uint64(st.State)
	if m.Expiring {
		state += packedExpiring
	}
	if st.Waited != 0 || m.Group != "" {
		state += packedExtras
	}
	if m.Absent {
		state += packedAbsent
	}
	dst = codec.AppendNumbers(dst, m.ID, uint64(m.Created), uint64(m.TTR), m.Holder, uint64(m.HeldSince),
		uint64(st.At), st.Order, uint64(st.Priority), uint64(st.Delay), uint64(st.Reserves), uint64(st.Timeouts),
		uint64(st.Releases), uint64(st.Buries), uint64(st.Kicks), uint64(st.Attempts), state)
	if state&packedExtras != 0 {
		dst = codec.AppendBytes(codec.AppendNumbers(dst, uint64(st.Waited), m.Turn, uint64(m.Overdraft)), m.Group)
	}
	if m.Absent {
		dst = codec.AppendNumbers(dst, uint64(m.Size))
	}
	return codec.AppendBytes(codec.AppendBytes(codec.AppendBytes(dst, m.Tube), m.Origin), m.Body)
}

// unpack reads the next job. Its body points into the reader's bytes.
func (m *jobImage) unpack(in *codec.Reader) {
	m.ID, m.Created, m.TTR, m.Holder, m.HeldSince = in.Number(), Time(in.Number()), in.Uint32(), in.Number(), Time(in.Number())
	m.Status = Status{
		At: Time(in.Number()), Order: in.Number(), Priority: in.Uint32(), Delay: in.Uint32(),
		Reserves: in.Uint32(), Timeouts: in.Uint32(), Releases: in.Uint32(), Buries: in.Uint32(), Kicks: in.Uint32(),
		Attempts: uint16(in.NumberUpTo(math.MaxUint16)),
	}
	state := in.NumberUpTo(2*packedAbsent - 1)
	m.Status.State, m.Expiring, m.Turn, m.Overdraft, m.Group = State(state%states), state&packedExpiring != 0, 0, 0, ""
	if state&packedExtras != 0 {
		m.Status.Waited, m.Turn, m.Overdraft, m.Group = Time(in.Number()), in.Number(), int(in.Uint32()), string(in.Bytes())
	}
	if m.Absent = state&packedAbsent != 0; m.Absent {
		m.Size = in.Uint32()
	}
	if name := in.Bytes(); string(name) != m.Tube { // it is mostly the same, which saves an allocation
		m.Tube = string(name)
	}
	m.Origin, m.Body = string(in.Bytes()), in.Bytes()
}
