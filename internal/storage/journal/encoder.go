package journal

import (
	"beanpole/internal/storage/codec"
	"beanpole/tube"
	"beanpole/wal"
)

// An Encoder turns changes into the log's records, for somewhere other than a log.
type Encoder struct {
	// Emit gets each record in two parts, and must copy the first.
	Emit func(head, body []byte)
	Skew tube.Time // the wall clock less the scheduler's

	head []byte
}

var _ tube.Follower = (*Encoder)(nil)

func (e *Encoder) emit(head, body []byte) {
	e.head = head[:0]
	e.Emit(head, body)
}

// skewed makes up for a buried job's time, which is stored without the skew.
func (e *Encoder) skewed(job *tube.Job) *tube.Job {
	if job.State == tube.Buried && job.Expires {
		job = new(*job)
		job.Waited -= e.Skew
	}
	return job
}

// Store encodes a whole job.
func (e *Encoder) Store(job *tube.Job, body []byte) {
	e.emit(appendJob(e.head, e.skewed(job), e.Skew), body)
}

// StoreLost is Store for a job whose body cannot be read.
func (e *Encoder) StoreLost(job *tube.Job) {
	e.emit(appendJob(append(e.head, kindLost), e.skewed(job), e.Skew), nil)
}

// Update encodes a job's status.
func (e *Encoder) Update(job *tube.Job) {
	e.emit(appendStatus(e.head, kindStatus, e.skewed(job), e.Skew), nil)
}

// Move encodes a job's status, tube, origin and keys.
func (e *Encoder) Move(job *tube.Job) {
	e.emit(appendHome(appendStatus(appendKeys(e.head, job), kindMove, e.skewed(job), e.Skew), job), nil)
}

// Delete encodes the end of a job.
func (e *Encoder) Delete(id uint64) { e.emit(codec.AppendNumbers(append(e.head, kindDelete), id), nil) }

// Pause encodes a tube's pause, or with a length of zero its end.
func (e *Encoder) Pause(name string, length uint32, until tube.Time) {
	e.emit(e.pause(kindPause, name, length, until), nil)
}

// PauseGroup is Pause for one group of a tube.
func (e *Encoder) PauseGroup(name, group string, length uint32, until tube.Time) {
	e.emit(codec.AppendBytes(e.pause(kindGroupPause, name, length, until), group), nil)
}

func (e *Encoder) pause(kind byte, name string, length uint32, until tube.Time) []byte {
	if until += e.Skew; length == 0 {
		until = 0
	}
	return appendPause(e.head, kind, name, length, until)
}

// Schedule encodes a schedule's last run.
func (e *Encoder) Schedule(name string, state tube.Schedule) {
	e.emit(appendSchedule(e.head, name, state), nil)
}

func appendPause(dst []byte, kind byte, name string, length uint32, until tube.Time) []byte {
	return codec.AppendBytes(codec.AppendNumbers(append(dst, kind), uint64(length), uint64(until)), name)
}

func appendSchedule(dst []byte, name string, state tube.Schedule) []byte {
	return codec.AppendBytes(codec.AppendNumbers(append(dst, kindSchedule), uint64(state.Last), state.Job, uint64(state.Version)), name)
}

// Copy adds a record that an Encoder has made. It refuses one that a start would refuse.
func (w *Writer) Copy(record []byte) error {
	var c change
	if err := c.decode(wal.Record{Data: record}); err != nil {
		return err
	}
	w.log.Append(record, nil)
	return nil
}
