package journal

import (
	"errors"

	"beanpole/internal/storage/codec"
	"beanpole/tube"
	"beanpole/wal"
)

// A Writer makes a new log without a scheduler. Close returns any error.
type Writer struct {
	log  *wal.Log
	head []byte
}

// NewWriter starts a log in an empty directory.
func NewWriter(dir wal.Dir, segmentSize int64) (*Writer, error) {
	log, _, err := wal.Open(dir, segmentSize, func(wal.Record) error {
		return errors.New("the directory already holds a log")
	})
	if err != nil {
		return nil, err
	}
	return &Writer{log: log}, nil
}

// Store adds a job, whose times are the wall clock's.
func (w *Writer) Store(job *tube.Job, body []byte) {
	w.head = appendJob(w.head[:0], job, 0)
	w.log.Append(w.head, body)
}

// UseID ensures that no new job gets this id or a lower one.
func (w *Writer) UseID(id uint64) { w.log.Append(codec.AppendNumbers([]byte{kindLastID}, id), nil) }

// Close makes the log durable.
func (w *Writer) Close() error { return w.log.Close() }
