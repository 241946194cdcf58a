package bodies

import (
	"maps"

	"beanpole/tube"
)

// A job may end while its body is not in memory, and the history may still want that. The
// body is then read afterwards, and its file is kept until it has been.

// maxRescues is how many rescues may wait before their causes should.
const maxRescues = 16 << 10

type rescue struct {
	id   uint64
	at   Place
	done func(body []byte, ok bool)

	givenUp bool
}

type rescues struct {
	queue   []rescue
	perFile map[uint64]int // of those that have not begun
	running bool

	asked, ended uint64
}

// Rescue has the body of a job read that is about to go. A later Deliver calls done, in the
// order of the calls. If that would take too long, Rescue returns false instead.
func (s *Store) Rescue(job *tube.Job, done func(body []byte, ok bool)) bool {
	x := &s.rescues
	if s.jobs == nil || s.Damage(job.ID) != Intact || len(x.queue) >= 2*maxRescues {
		return false
	}
	if x.perFile == nil {
		x.perFile = map[uint64]int{}
	}
	at := s.reader.config.Disk.Locate(job.Receipt)
	x.queue = append(x.queue, rescue{id: job.ID, at: at, done: done})
	x.perFile[at.File]++
	x.asked++
	return true
}

// Rescues counts those that have been asked for, and those that have ended.
func (s *Store) Rescues() (asked, ended uint64) { return s.rescues.asked, s.rescues.ended }

// Backlogged reports whether work that ends many jobs should wait for the rescues.
func (s *Store) Backlogged() bool { return len(s.rescues.queue) >= maxRescues }

func (x *rescues) need(file uint64) bool {
	for other := range x.perFile {
		if other <= file {
			return true
		}
	}
	return false
}

func (x *rescues) giveUp(file uint64) {
	if !x.need(file) {
		return
	}
	maps.DeleteFunc(x.perFile, func(other uint64, _ int) bool { return other <= file })
	for i := range x.queue {
		if one := &x.queue[i]; one.at.File <= file {
			one.givenUp = true
		}
	}
}

func (x *rescues) isDue() bool { return !x.running && len(x.queue) > 0 }

func (s *Store) startRescue() {
	x, r := &s.rescues, &s.reader
	if !x.isDue() {
		return
	}
	f, n := &Fetch{reader: r, purpose: ForUpkeep, begun: true}, 0
	var unread []*Read
	for left := int64(BatchBytes); n < len(x.queue) && left > 0; n++ {
		one := &x.queue[n]
		if left -= one.at.Length + bodyOverhead; one.givenUp {
			continue
		}
		if x.perFile[one.at.File]--; x.perFile[one.at.File] == 0 {
			delete(x.perFile, one.at.File)
		}
		unread = append(unread, r.newRead(one.id, one.at))
		r.join(f, unread[len(unread)-1])
	}
	x.running, f.done = true, func() {
		for _, one := range x.queue[:n] {
			one.done(s.Bytes(one.id))
		}
		clear(x.queue[:n])
		x.queue, x.running, x.ended = x.queue[n:], false, x.ended+uint64(n)
		f.Release()
	}
	r.run(f, unread)
}
