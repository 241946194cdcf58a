package journal

import (
	"encoding/binary"
	"errors"
	"math"

	"beanpole/internal/storage/codec"
	"beanpole/tube"
)

// A record starts with its kind. docs/contributing/log-format.md has the layouts.
const (
	kindJob      = 1
	kindStatus   = 2
	kindDelete   = 3
	kindPause    = 4
	kindLastID   = 5
	kindMove     = 6
	kindSchedule = 7

	// Format 2 adds these. Each has a job's Waited, and then the fields of its plain kind.
	kindWaitedJob    = 8
	kindWaitedStatus = 9
	kindWaitedMove   = 10
	// kindLost, also of format 2, comes before the whole record of a job whose body is lost.
	kindLost = 11
	// kindKeys, of format 3, has a job's keys. It comes before a record of the job or its move.
	kindKeys = 12
	// kindTimeout, also of format 3, has a job's Timeout. It comes before any keys of a whole record.
	kindTimeout = 13
	// kindGroupPause, also of format 3, is a kindPause that is followed by a group's name.
	kindGroupPause = 14
)

var (
	waitedKinds = [...]byte{kindJob: kindWaitedJob, kindStatus: kindWaitedStatus, kindMove: kindWaitedMove}
	plainKinds  = [...]byte{kindWaitedJob: kindJob, kindWaitedStatus: kindStatus, kindWaitedMove: kindMove}
)

// maxHead is the most that any record takes, apart from a job's body.
const maxHead = 1024

// appendStatus writes times as the wall clock has them, which is skew ahead of
// the scheduler's. A buried job's time only orders it, and must stay as it is.
func appendStatus(dst []byte, kind byte, job *tube.Job, skew tube.Time) []byte {
	at := job.At
	if job.State != tube.Buried {
		at += skew
	}
	if job.Waited == 0 { // so a log in which nothing expires stays at format 1
		dst = append(dst, kind)
	} else {
		dst = binary.AppendVarint(append(dst, waitedKinds[kind]), int64(job.Waited))
	}
	return codec.AppendNumbers(dst, job.ID, uint64(job.State), uint64(at), job.Order,
		uint64(job.Priority), uint64(job.Delay), uint64(job.Reserves), uint64(job.Timeouts),
		uint64(job.Releases), uint64(job.Buries), uint64(job.Kicks), uint64(job.Attempts))
}

// appendJob writes all of a job's record but the body, which ends it.
func appendJob(dst []byte, job *tube.Job, skew tube.Time) []byte {
	if job.Timeout != 0 {
		dst = codec.AppendNumbers(append(dst, kindTimeout), uint64(job.Timeout))
	}
	dst = appendStatus(appendKeys(dst, job), kindJob, job, skew)
	return appendHome(codec.AppendNumbers(dst, uint64(job.Created+skew), uint64(job.TTR)), job)
}

func hasKeys(job *tube.Job) bool { return job.GroupRule|job.UniqueRule != 0 }

func appendKeys(dst []byte, job *tube.Job) []byte {
	if !hasKeys(job) {
		return dst
	}
	return tube.AppendKeys(append(dst, kindKeys), &job.Keys)
}

func appendHome(dst []byte, job *tube.Job) []byte {
	return codec.AppendBytes(codec.AppendBytes(dst, job.Tube), job.Origin)
}

var errMalformed = errors.New("a record has a valid checksum, but makes no sense")

// A decoder reads a record's fields.
type decoder struct{ codec.Reader }

func (d *decoder) id() uint64      { return d.NumberUpTo(math.MaxInt64) }
func (d *decoder) time() tube.Time { return tube.Time(d.NumberUpTo(uint64(tube.Never - 1))) }

// duration reads what binary.AppendVarint wrote, which has the sign in its lowest bit.
func (d *decoder) duration() tube.Time {
	n := d.Number()
	return tube.Time(n>>1) ^ -tube.Time(n&1)
}

func (d *decoder) name(previous string) string {
	name := d.optionalName(previous)
	if name == "" {
		d.Fail()
	}
	return name
}

// optionalName reuses the previous name if it is the same, as it mostly is.
func (d *decoder) optionalName(previous string) string {
	name := d.Bytes()
	if len(name) > math.MaxUint8 {
		d.Fail()
	}
	if string(name) == previous {
		return previous
	}
	return string(name)
}

func (d *decoder) status(job *tube.Job, waited tube.Time) {
	job.ID = d.id()
	job.Status = tube.Status{
		State: tube.State(d.NumberUpTo(uint64(tube.Buried))), At: d.time(), Order: d.id(),
		Priority: d.Uint32(), Delay: d.Uint32(), Reserves: d.Uint32(), Timeouts: d.Uint32(),
		Releases: d.Uint32(), Buries: d.Uint32(), Kicks: d.Uint32(), Attempts: uint16(d.NumberUpTo(math.MaxUint16)),
		Waited: waited,
	}
}

func (d *decoder) job(job *tube.Job, waited tube.Time) {
	d.status(job, waited)
	job.Created, job.TTR = d.time(), d.Uint32()
	d.home(job)
}

func (d *decoder) home(job *tube.Job) {
	job.Tube, job.Origin = d.name(job.Tube), d.optionalName(job.Origin)
}
