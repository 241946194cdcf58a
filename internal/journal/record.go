package journal

import (
	"encoding/binary"
	"errors"
	"math"

	"beanpole/tube"
)

// A record starts with its kind. docs/log-format.md has the layouts.
const (
	kindJob      = 1
	kindStatus   = 2
	kindDelete   = 3
	kindPause    = 4
	kindLastID   = 5
	kindMove     = 6
	kindSchedule = 7
)

// maxHead is the most that any record takes, apart from a job's body.
const maxHead = 1024

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func appendName(dst []byte, name string) []byte {
	return append(appendNumbers(dst, uint64(len(name))), name...)
}

// appendStatus writes times as the wall clock has them, which is skew ahead of
// the scheduler's. A buried job's time only orders it, and must stay as it is.
func appendStatus(dst []byte, kind byte, job *tube.Job, skew tube.Time) []byte {
	at := job.At
	if job.State != tube.Buried {
		at += skew
	}
	return appendNumbers(append(dst, kind), job.ID, uint64(job.State), uint64(at), job.Order,
		uint64(job.Priority), uint64(job.Delay), uint64(job.Reserves), uint64(job.Timeouts),
		uint64(job.Releases), uint64(job.Buries), uint64(job.Kicks), uint64(job.Attempts))
}

// appendJob writes all of a job's record but the body, which ends it.
func appendJob(dst []byte, job *tube.Job, skew tube.Time) []byte {
	dst = appendStatus(dst, kindJob, job, skew)
	return appendHome(appendNumbers(dst, uint64(job.Created+skew), uint64(job.TTR)), job)
}

func appendHome(dst []byte, job *tube.Job) []byte {
	return appendName(appendName(dst, job.Tube), job.Origin)
}

var errMalformed = errors.New("a record has a valid checksum, but makes no sense")

// A decoder reads a record's fields. After a failure it returns zeroes.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) number(limit uint64) uint64 {
	if len(d.rest) > 0 && d.rest[0] == 0 { // most counters are
		d.rest = d.rest[1:]
		return 0
	}
	n, length := binary.Uvarint(d.rest)
	if length <= 0 || n > limit {
		d.rest, d.err = nil, errMalformed
		return 0
	}
	d.rest = d.rest[length:]
	return n
}

func (d *decoder) id() uint64      { return d.number(math.MaxInt64) }
func (d *decoder) uint32() uint32  { return uint32(d.number(math.MaxUint32)) }
func (d *decoder) time() tube.Time { return tube.Time(d.number(uint64(tube.Never - 1))) }

// name reuses the previous name if it is the same, as it mostly is.
func (d *decoder) name(previous string) string {
	name := d.optionalName(previous)
	if name == "" {
		d.rest, d.err = nil, errMalformed
	}
	return name
}

func (d *decoder) optionalName(previous string) string {
	length := d.number(math.MaxUint8)
	if length > uint64(len(d.rest)) {
		d.rest, d.err = nil, errMalformed
		return ""
	}
	name := d.rest[:length]
	if d.rest = d.rest[length:]; string(name) == previous {
		return previous
	}
	return string(name)
}

func (d *decoder) status(job *tube.Job) {
	job.ID = d.id()
	job.Status = tube.Status{
		State: tube.State(d.number(uint64(tube.Buried))), At: d.time(), Order: d.id(),
		Priority: d.uint32(), Delay: d.uint32(), Reserves: d.uint32(), Timeouts: d.uint32(),
		Releases: d.uint32(), Buries: d.uint32(), Kicks: d.uint32(), Attempts: uint16(d.number(math.MaxUint16)),
	}
}

func (d *decoder) job(job *tube.Job) {
	d.status(job)
	job.Created, job.TTR = d.time(), d.uint32()
	d.home(job)
	job.Body = d.rest
}

func (d *decoder) home(job *tube.Job) {
	job.Tube, job.Origin = d.name(job.Tube), d.optionalName(job.Origin)
}
