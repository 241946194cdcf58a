package wal

import "bytes"

const windowLen = 256 << 10

// A window reads a file in large pieces. Its error is sticky, and makes the
// file look as if it had ended.
type window struct {
	file  File
	size  int64
	start int64 // the offset of buf
	buf   []byte
	err   error
}

// at returns n bytes from an offset, or fewer at the end of the file. So no
// length, however wrong, allocates more than the file holds.
func (w *window) at(offset, n int64) []byte {
	if n = min(n, w.size-offset); n <= 0 || w.err != nil {
		return nil
	}
	if offset < w.start || offset+n > w.start+int64(len(w.buf)) {
		length := min(max(n, windowLen), w.size-offset)
		if int64(cap(w.buf)) < length {
			w.buf = make([]byte, length)
		}
		w.start, w.buf = offset, w.buf[:length]
		if _, w.err = w.file.ReadAt(w.buf, offset); w.err != nil {
			return nil
		}
	}
	return w.buf[offset-w.start:][:n]
}

// dataEnd returns the offset after the file's last byte that is not zero.
func (w *window) dataEnd() int64 {
	for end := w.size; end > 0; end -= windowLen {
		start := max(0, end-windowLen)
		if n := len(bytes.TrimRight(w.at(start, end-start), "\x00")); n > 0 {
			return start + int64(n)
		}
	}
	return 0
}

// unwritten reports whether the bytes between two offsets look as an
// interrupted write leaves them: the file's data ends among them, or one of
// their sectors is zero to its end.
func (w *window) unwritten(from, to, dataEnd int64) bool {
	for from < to {
		end := roundUp(from+1, sectorLen)
		if len(bytes.TrimRight(w.at(from, end-from), "\x00")) == 0 {
			return true
		}
		from = end
	}
	return dataEnd < to
}
