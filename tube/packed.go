package tube

import (
	"math"

	"beanpole/internal/storage/codec"
)

// A snapshot packs its jobs into bytes, which takes a third of the time that gob does.

// These are added to a packed job's state.
const (
	packedExpiring = states
	packedExtras   = 2 * states  // its time waited, and its group's turn, overdraft and name follow
	packedAbsent   = 4 * states  // the size of its body follows
	packedUnique   = 8 * states  // its rule, ByDelay and hash follow
	packedTimeout  = 16 * states // its timeout follows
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
	if m.UniqueRule != 0 {
		state += packedUnique
	}
	if m.Timeout != 0 {
		state += packedTimeout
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
	if m.UniqueRule != 0 {
		dst = m.Fingerprint.append(codec.AppendNumbers(dst, uint64(m.UniqueRule)))
	}
	if m.Timeout != 0 {
		dst = codec.AppendNumbers(dst, uint64(m.Timeout))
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
	state := in.NumberUpTo(2*packedTimeout - 1)
	m.Status.State, m.Expiring, m.Turn, m.Overdraft, m.Group = State(state%states), state&packedExpiring != 0, 0, 0, ""
	if state&packedExtras != 0 {
		m.Status.Waited, m.Turn, m.Overdraft, m.Group = Time(in.Number()), in.Number(), int(in.Uint32()), string(in.Bytes())
	}
	if m.Absent = state&packedAbsent != 0; m.Absent {
		m.Size = in.Uint32()
	}
	if m.UniqueRule, m.Fingerprint = 0, (Fingerprint{}); state&packedUnique != 0 {
		m.UniqueRule, m.Fingerprint = ruleID(in.Uint32()), readFingerprint(in)
	}
	if m.Timeout = 0; state&packedTimeout != 0 {
		m.Timeout = in.Uint32()
	}
	if name := in.Bytes(); string(name) != m.Tube { // it is mostly the same, which saves an allocation
		m.Tube = string(name)
	}
	m.Origin, m.Body = string(in.Bytes()), in.Bytes()
}

// AppendKeys adds keys to a record or an entry.
func AppendKeys(dst []byte, k *Keys) []byte {
	if dst = codec.AppendNumbers(dst, uint64(k.GroupRule), uint64(k.UniqueRule)); k.GroupRule != 0 {
		dst = codec.AppendBytes(dst, k.Group)
	}
	if k.UniqueRule != 0 {
		dst = k.Fingerprint.append(dst)
	}
	return dst
}

// ReadKeys reads what AppendKeys wrote.
func ReadKeys(in *codec.Reader) Keys {
	k := Keys{GroupRule: ruleID(in.Uint32()), UniqueRule: ruleID(in.Uint32())}
	if k.GroupRule != 0 {
		if k.Group = string(in.Bytes()); k.Group == "" {
			in.Fail()
		}
	}
	if k.UniqueRule != 0 {
		k.Fingerprint = readFingerprint(in)
	}
	return k
}

func (f *Fingerprint) append(dst []byte) []byte {
	return codec.AppendBytes(codec.AppendNumbers(dst, codec.Bit(f.ByDelay)), f.Hash[:])
}

func readFingerprint(in *codec.Reader) Fingerprint {
	f := Fingerprint{ByDelay: in.Bool()}
	if hash := in.Bytes(); len(hash) == len(f.Hash) {
		copy(f.Hash[:], hash)
	} else {
		in.Fail()
	}
	return f
}
