package tube_test

import (
	"bytes"
	"slices"

	"beanpole/tube"
)

// tinyCache has room for two pages of bodies.
const tinyCache = 36 << 10

// A reader is a journal that can read bodies back. Its reads end when a test says so.
type reader struct {
	*memoryJournal
	bodies  map[uint64][]byte
	lent    map[uint64]int // by how many reads
	instant bool           // it has every body at once
}

// A read gets those of some jobs' bodies that were absent when it began.
type read struct {
	absent []uint64
	lent   []uint64
	done   func()
}

// limitBodies gives the rig's scheduler a tiny cache.
func (r *rig) limitBodies() *reader {
	d := &reader{memoryJournal: r.journal, bodies: map[uint64][]byte{}, lent: map[uint64]int{}}
	d.attach(r.scheduler)
	return d
}

func (d *reader) attach(s *tube.Scheduler) {
	s.SetJournal(d)
	s.BodyCache().SetLimit(tinyCache)
}

func (d *reader) Store(job *tube.Job) tube.Receipt {
	d.bodies[job.ID] = bytes.Clone(job.Body)
	return d.memoryJournal.Store(job)
}

func (d *reader) Fetched(id uint64) ([]byte, bool) {
	if d.instant || d.lent[id] > 0 {
		return d.bodies[id], true
	}
	return nil, false
}

func beginRead(s *tube.Scheduler, ids []uint64, done func()) *read {
	return &read{done: done, absent: slices.DeleteFunc(slices.Clone(ids), func(id uint64) bool {
		job := s.Describe(id)
		return job == nil || !job.Absent
	})}
}

func (d *reader) lend(r *read, id uint64) {
	d.lent[id]++
	r.lent = append(r.lent, id)
}

// release allows for nil.
func (d *reader) release(r *read) {
	if r != nil {
		for _, id := range r.lent {
			d.lent[id]--
		}
		r.lent = nil
	}
}
