package store

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"beanpole/wal"
)

const (
	snapshotMagic = "beansnap"
	maxChunk      = 256 << 10
	chunkHeadLen  = 8
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("the snapshot is damaged")
)

// A chunkWriter cuts a stream into checksummed chunks. Each checksum continues
// the one before, so that chunks cannot be lost or change places unnoticed.
type chunkWriter struct {
	to  io.Writer
	sum uint32
	buf []byte
}

func (w *chunkWriter) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		data := p[n:min(len(p), n+maxChunk)]
		if err = w.chunk(data); err == nil {
			n += len(data)
		}
	}
	return n, err
}

func (w *chunkWriter) chunk(data []byte) error {
	w.buf = binary.LittleEndian.AppendUint32(w.buf[:0], uint32(len(data)))
	w.sum = crc32.Update(crc32.Update(w.sum, castagnoli, w.buf), castagnoli, data)
	w.buf = append(binary.LittleEndian.AppendUint32(w.buf, w.sum), data...)
	_, err := w.to.Write(w.buf)
	return err
}

// encode writes a snapshot: a header, a chunk of meta, the state, and an empty chunk.
func encode(to io.Writer, meta Meta, state func(io.Writer) error) error {
	w := &chunkWriter{to: to}
	stored := toMetaV2(meta)
	text, textErr := json.Marshal(stored)
	_, headErr := to.Write(binary.LittleEndian.AppendUint32([]byte(snapshotMagic), uint32(stored.format())))
	buffered := bufio.NewWriterSize(w, maxChunk)
	// state is called even after a failure, since it may have resources to release.
	if err := errors.Join(textErr, headErr, w.chunk(text), state(buffered)); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return w.chunk(nil)
}

// A chunkReader passes on no byte that it has not checked, and returns io.EOF
// only after the last chunk.
type chunkReader struct {
	from        io.Reader
	sum         uint32
	buf, unread []byte
	err         error
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		r.unread, r.err = r.chunk()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, r.err
}

func (r *chunkReader) chunk() ([]byte, error) {
	var head [chunkHeadLen]byte
	if err := readFull(r.from, head[:]); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(head[:])
	if length > maxChunk {
		return nil, fmt.Errorf("%w: a chunk is too long", errDamaged)
	}
	r.buf = append(r.buf[:0], make([]byte, length)...)
	if err := readFull(r.from, r.buf); err != nil {
		return nil, err
	}
	r.sum = crc32.Update(crc32.Update(r.sum, castagnoli, head[:4]), castagnoli, r.buf)
	switch {
	case r.sum != binary.LittleEndian.Uint32(head[4:]):
		return nil, fmt.Errorf("%w: a checksum is wrong", errDamaged)
	case length == 0:
		return nil, io.EOF
	}
	return r.buf, nil
}

func readFull(r io.Reader, p []byte) error {
	_, err := io.ReadFull(r, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it is cut short", errDamaged)
	}
	return err
}

// Decode reads the start of a snapshot, and returns the stream of its state.
func Decode(from io.Reader) (meta Meta, state io.Reader, err error) {
	var head [len(snapshotMagic) + 4]byte
	if err := readFull(from, head[:]); err != nil {
		return meta, nil, err
	}
	format := binary.LittleEndian.Uint32(head[len(snapshotMagic):])
	switch {
	case string(head[:len(snapshotMagic)]) != snapshotMagic:
		return meta, nil, fmt.Errorf("%w: it has no header", errDamaged)
	case format > latestFormat:
		return meta, nil, wal.ErrNewer
	}
	r := &chunkReader{from: from}
	text, err := r.chunk()
	if err != nil {
		return meta, nil, err
	}
	var stored metaV2
	if err := UnmarshalStrict(text, &stored); err != nil {
		return meta, nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	if uint32(stored.format()) != format {
		return meta, nil, fmt.Errorf("%w: its format does not match its level", errDamaged)
	}
	return stored.meta(), r, nil
}
