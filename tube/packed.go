package tube

import (
	"math"

	"beanpole/internal/codec"
)

// From the second level on, a snapshot packs its jobs into bytes, which takes a
// third of the time that gob does. docs/log-format.md has the layout.

func (m *jobImage) appendPacked(dst []byte) []byte {
	st := &m.Status
	dst = codec.AppendNumbers(dst, m.ID, uint64(m.Created), uint64(m.TTR), m.Holder, uint64(m.HeldSince),
		uint64(st.At), st.Order, uint64(st.Priority), uint64(st.Delay), uint64(st.Reserves), uint64(st.Timeouts),
		uint64(st.Releases), uint64(st.Buries), uint64(st.Kicks), uint64(st.Attempts), uint64(st.State))
	return codec.AppendBytes(codec.AppendBytes(codec.AppendBytes(dst, m.Tube), m.Origin), m.Body)
}

// unpack reads the next job. Its body points into the reader's bytes.
func (m *jobImage) unpack(in *codec.Reader) {
	m.ID, m.Created, m.TTR, m.Holder, m.HeldSince = in.Number(), Time(in.Number()), in.Uint32(), in.Number(), Time(in.Number())
	m.Status = Status{
		At: Time(in.Number()), Order: in.Number(), Priority: in.Uint32(), Delay: in.Uint32(),
		Reserves: in.Uint32(), Timeouts: in.Uint32(), Releases: in.Uint32(), Buries: in.Uint32(), Kicks: in.Uint32(),
		Attempts: uint16(in.NumberUpTo(math.MaxUint16)), State: State(in.NumberUpTo(states - 1)),
	}
	if name := in.Bytes(); string(name) != m.Tube { // it is mostly the same, which saves an allocation
		m.Tube = string(name)
	}
	m.Origin, m.Body = string(in.Bytes()), in.Bytes()
}
