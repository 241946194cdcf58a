package cluster

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/storage/codec"
)

// A request for bodies lists ids, each as its distance from the one before. The answer has a
// record for each, in which numbers are little-endian:
//
//	state u8 | length u32 | checksum u32 | body
//
// The checksum covers the id and the state too, since a false "gone" would cost a copy.

const (
	bodyHeadLen = 1 + 4 + 4
	// maxListedIDs is the bytes of ids that fit in a request, as base64 and beside its other keys.
	maxListedIDs = (MaxRequest - 256) / 4 * 3
	// maxBodyBatch is how many bytes one request asks for, unless a single body has more.
	// It bounds the memory of a transfer on both sides.
	maxBodyBatch = 2 << 20
)

var (
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
	errBodyAnswer = errors.New("its answer does not have the bodies that were asked for")
)

// bodyBatch returns the first of some refs, as many as one request can ask for. Any of them
// may be left out, since that never makes the list longer.
func bodyBatch(refs []bodyfiles.Ref) []bodyfiles.Ref {
	var list []byte
	var last uint64
	var bytes int64
	for i, r := range refs {
		list, last, bytes = binary.AppendVarint(list, int64(r.ID-last)), r.ID, bytes+int64(r.Size)
		if i > 0 && (len(list) > maxListedIDs || bytes > maxBodyBatch) {
			return refs[:i]
		}
	}
	return refs
}

func encodeIDs(refs []bodyfiles.Ref) string {
	var list []byte
	var last uint64
	for _, r := range refs {
		list, last = binary.AppendVarint(list, int64(r.ID-last)), r.ID
	}
	return base64.StdEncoding.EncodeToString(list)
}

func decodeIDs(text string) (ids []uint64, _ error) {
	list, err := base64.StdEncoding.DecodeString(text)
	for last := uint64(0); err == nil && len(list) > 0; {
		distance, n := binary.Varint(list)
		if n <= 0 {
			return nil, errors.New("an id is cut short")
		}
		last += uint64(distance)
		ids, list = append(ids, last), list[n:]
	}
	return ids, err
}

func bodyChecksum(id uint64, b Body) uint32 {
	return crc32.Update(crc32.Checksum(codec.AppendNumbers(nil, id, uint64(b.State)), castagnoli), castagnoli, b.Bytes)
}

func writeBodies(to io.Writer, ids []uint64, bodies []Body) error {
	w := bufio.NewWriterSize(to, 64<<10) // it keeps its first error
	for i, b := range bodies {
		head := binary.LittleEndian.AppendUint32([]byte{byte(b.State)}, uint32(len(b.Bytes)))
		_, _ = w.Write(binary.LittleEndian.AppendUint32(head, bodyChecksum(ids[i], b)))
		_, _ = w.Write(b.Bytes)
	}
	return w.Flush()
}

// readBodies returns a Body for each ref. With an error, it returns those that came before it.
func readBodies(from io.Reader, refs []bodyfiles.Ref) (bodies []Body, _ error) {
	r := bufio.NewReaderSize(from, 64<<10)
	for _, ref := range refs {
		var head [bodyHeadLen]byte
		if _, err := io.ReadFull(r, head[:]); err != nil {
			return bodies, fmt.Errorf("its answer is cut short: %w", err)
		}
		b := Body{State: BodyState(head[0])}
		if b.State == BodyFound {
			b.Bytes = make([]byte, ref.Size)
		}
		if b.State > BodyDamaged || binary.LittleEndian.Uint32(head[1:]) != uint32(len(b.Bytes)) {
			return bodies, errBodyAnswer
		}
		if _, err := io.ReadFull(r, b.Bytes); err != nil {
			return bodies, fmt.Errorf("its answer is cut short: %w", err)
		}
		if binary.LittleEndian.Uint32(head[5:]) != bodyChecksum(ref.ID, b) {
			return bodies, errBodyAnswer
		}
		bodies = append(bodies, b)
	}
	return bodies, nil
}
