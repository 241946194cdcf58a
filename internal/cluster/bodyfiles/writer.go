package bodyfiles

import (
	"encoding/binary"
	"errors"

	"beanpole/wal"
)

const flushSize = 256 << 10

// A Writer adds files to a set. Each is durable before the set lists it.
type Writer struct {
	set *Set
	err error

	file    wal.File // nil between files
	number  uint32
	refs    []Ref
	buf     []byte
	written int64
}

// NewWriter returns a writer, which must be closed.
func (s *Set) NewWriter() *Writer { return &Writer{set: s} }

// Add copies a body. After an error, those that were added since the last full file are not stored.
func (w *Writer) Add(id uint64, body []byte) error {
	if w.err == nil && w.file == nil {
		w.number = w.set.lastNumber.Add(1)
		w.file, w.err = w.set.dir.Create(Name(w.number))
	}
	if w.err != nil {
		return w.err
	}
	w.refs = append(w.refs, Ref{id, uint32(len(body))})
	w.buf = append(binary.LittleEndian.AppendUint32(w.buf, checksum(id, body)), body...)
	if w.written+int64(len(w.buf)) >= w.set.fileSize {
		return w.Close()
	}
	if len(w.buf) >= flushSize {
		w.flush()
	}
	return w.err
}

func (w *Writer) flush() {
	if w.err == nil {
		_, w.err = w.file.WriteAt(w.buf, w.written)
	}
	w.written, w.buf = w.written+int64(len(w.buf)), w.buf[:0]
}

// Close makes all that was added durable. Further bodies go to a new file.
func (w *Writer) Close() error {
	if w.file == nil {
		return w.err
	}
	// An intact index must mean intact bodies, since older copies of them are then removed.
	if w.flush(); w.err == nil {
		w.err = w.file.Sync()
	}
	w.buf = appendIndex(w.buf, w.refs)
	if w.flush(); w.err == nil {
		w.err = errors.Join(w.file.Sync(), w.set.dir.Sync())
	}
	if w.err = errors.Join(w.err, w.file.Close()); w.err == nil {
		w.set.add(File{w.number, w.written})
	} else {
		_ = w.set.dir.Remove(Name(w.number)) // if this fails, the next start finds it
	}
	w.file, w.refs, w.written = nil, w.refs[:0], 0
	return w.err
}
