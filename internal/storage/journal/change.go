package journal

import (
	"fmt"
	"slices"

	"beanpole/internal/storage/codec"
	"beanpole/tube"
	"beanpole/wal"
)

// A change is a decoded record. Of its job, only what its kind records is valid,
// and the body points into the record.
type change struct {
	kind    byte // a plain one
	segment uint64
	job     tube.Job
	body    []byte
	lost    bool   // the job has no body any more
	noted   *noted // for a pause or a schedule
	// setAside replaces the limit of ids, if it is not zero and the kind is kindLastID.
	setAside uint64
}

type noted struct {
	note
	name     string
	group    string // of a kindGroupPause
	length   uint32 // of a pause
	schedule tube.Schedule
}

// decode replaces the change, and reuses the names that it held.
func (c *change) decode(record wal.Record) error {
	stored := receipt(record.Segment, record.Offset, record.Size)
	c.segment, c.job.Receipt, c.job.Keys, c.body = record.Segment, stored, tube.Keys{}, nil
	d := decoder{codec.NewReader(record.Data)}
	c.kind = d.Byte()
	if c.lost = c.kind == kindLost; c.lost {
		c.kind = d.Byte()
	}
	if c.job.Timeout = 0; c.kind == kindTimeout {
		c.job.Timeout, c.kind = d.Uint32(), d.Byte()
	}
	if c.kind == kindKeys {
		c.job.Keys, c.kind = tube.ReadKeys(&d.Reader), d.Byte()
	}
	if d.Failed() {
		return fmt.Errorf("segment %d: %w", record.Segment, errMalformed)
	}
	var waited tube.Time
	if kindWaitedJob <= c.kind && c.kind <= kindWaitedMove {
		c.kind, waited = plainKinds[c.kind], d.duration()
	}
	switch c.kind {
	case kindJob:
		d.job(&c.job, waited)
		c.body = d.Rest()
	case kindStatus:
		d.status(&c.job, waited)
	case kindMove:
		d.status(&c.job, waited)
		d.home(&c.job)
	case kindDelete:
		c.job.ID = d.id()
	case kindLastID:
		if c.job.ID, c.setAside = d.id(), 0; d.Len() > 0 {
			c.setAside, c.job.ID = c.job.ID, d.id()
		}
	case kindPause, kindGroupPause:
		c.noted = &noted{length: d.Uint32(), note: note{slices.Clone(record.Data), stored, d.time()}, name: d.name("")}
		if c.kind == kindGroupPause {
			c.noted.group = d.name("")
		}
	case kindSchedule:
		state := tube.Schedule{Last: d.time(), Job: d.id(), Version: d.Uint32()}
		c.noted = &noted{schedule: state, note: note{slices.Clone(record.Data), stored, tube.Never}, name: d.name("")}
	default:
		return fmt.Errorf("segment %d has a record of the unknown kind %d: %w", record.Segment, c.kind, wal.ErrNewer)
	}
	if d.Failed() || c.lost && (c.kind != kindJob || len(c.body) > 0) || hasKeys(&c.job) && c.kind != kindJob && c.kind != kindMove {
		return fmt.Errorf("segment %d: %w", record.Segment, errMalformed)
	}
	return nil
}
