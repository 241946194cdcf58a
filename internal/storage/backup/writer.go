package backup

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"beanpole/internal/storage/codec"
	"beanpole/internal/storage/journal"
	"beanpole/tube"
)

// A Writer is told of jobs and changes, and holds their records until Next takes them. It never waits.
type Writer struct {
	journal.Encoder

	pieces  []piece // the data of the next chunks
	spare   [][]byte
	pending int
	// It gives up if it holds more than the limit, beside two of its largest records.
	limit, largest int
	overrun        bool

	sharing      bool // the body that is being stored may be kept
	begun, ended bool
	sum          uint32
}

type piece struct {
	data   []byte
	shared bool // it is part of a job's body, and must not be written to
}

// maxSpare is how many buffers are kept for later chunks.
const maxSpare = 8

// NewWriter is for a scheduler whose clock is skew behind the wall's.
func NewWriter(skew tube.Time, limit int) *Writer {
	w := &Writer{limit: limit}
	w.Skew, w.Emit = skew, w.addRecord
	return w
}

// StoreShared is Store for a body that nothing will write to, which saves a copy.
func (w *Writer) StoreShared(job *tube.Job, body []byte) {
	w.sharing = true
	w.Store(job, body)
	w.sharing = false
}

func (w *Writer) addRecord(head, body []byte) {
	size := len(head) + len(body)
	if w.largest = max(w.largest, size); w.overrun || w.pending+size-2*w.largest > w.limit {
		w.pieces, w.spare, w.pending, w.overrun = nil, nil, 0, true
		return
	}
	var length [binary.MaxVarintLen64]byte
	w.add(binary.AppendUvarint(length[:0], uint64(size)))
	if w.add(head); !w.sharing {
		w.add(body)
		return
	}
	for data := range slices.Chunk(body, ChunkSize) {
		w.pieces, w.pending = append(w.pieces, piece{data, true}), w.pending+len(data)
	}
}

func (w *Writer) add(data []byte) {
	for w.pending += len(data); len(data) > 0; {
		if n := len(w.pieces); n == 0 || w.pieces[n-1].shared || len(w.pieces[n-1].data) == ChunkSize {
			w.pieces = append(w.pieces, piece{data: w.newBuffer()})
		}
		last := &w.pieces[len(w.pieces)-1]
		n := min(len(data), ChunkSize-len(last.data))
		last.data, data = append(last.data, data[:n]...), data[n:]
	}
}

func (w *Writer) newBuffer() (buffer []byte) {
	if n := len(w.spare); n > 0 {
		buffer, w.spare = w.spare[n-1], w.spare[:n-1]
		return buffer
	}
	return make([]byte, 0, ChunkSize)
}

// End follows the last record.
func (w *Writer) End(s Summary) {
	w.add(codec.AppendNumbers(nil, 0, uint64(s.Time.UnixNano()), s.Jobs, s.Damaged, s.LastID))
	w.pieces, w.ended = append(w.pieces, piece{shared: true}), true
}

// Pending returns how many bytes of records Next has yet to take.
func (w *Writer) Pending() int { return w.pending }

// Memory returns about how many bytes the writer holds.
func (w *Writer) Memory() int64 { return int64(w.pending + (len(w.spare)+1)*ChunkSize) }

// Overrun reports whether the writer has given up, since Next did not keep up with the records.
func (w *Writer) Overrun() bool { return w.overrun }

// Done reports whether Next has taken the whole backup.
func (w *Writer) Done() bool { return w.ended && len(w.pieces) == 0 }

// Next passes the next bytes of the file to send, which must not keep them. It reports whether
// there were any.
func (w *Writer) Next(send func(head, data []byte)) bool {
	if w.overrun || len(w.pieces) == 0 {
		return false
	}
	head := make([]byte, 0, headerSize+chunkHeadSize)
	if !w.begun {
		head = binary.LittleEndian.AppendUint32(append(head, magic...), version)
		w.begun, w.sum = true, crc32.Checksum(head, castagnoli)
	}
	next := w.pieces[0]
	w.pieces[0], w.pieces, w.pending = piece{}, w.pieces[1:], w.pending-len(next.data)
	head = binary.LittleEndian.AppendUint32(head, uint32(len(next.data)))
	w.sum = chunkSum(w.sum, head[len(head)-4:], next.data)
	send(binary.LittleEndian.AppendUint32(head, w.sum), next.data)
	if !next.shared && len(w.spare) < maxSpare {
		w.spare = append(w.spare, next.data[:0])
	}
	return true
}
