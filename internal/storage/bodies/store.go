// Package bodies keeps the bodies of jobs. It alone knows which of them are in memory, and
// it reads the others from a disk in the background. It decides nothing about the queue.
//
// A Store is used on one goroutine. No method waits for the disk, unless its name says so.
package bodies

import (
	"errors"
	"iter"

	"github.com/rs/zerolog"

	"beanpole/tube"
)

// A Store holds the bodies of one scheduler's jobs, as its tube.BodyStore.
type Store struct {
	cache cache

	// These are idle until Attach.
	jobs      Jobs
	reader    reader
	damage    damages
	readAhead readAhead
	rescues   rescues

	hits, misses uint64
}

// Jobs is what a store asks of its scheduler. It never does so while the scheduler runs.
type Jobs interface {
	Describe(id uint64) *tube.Job
	InServiceOrder(tube string) iter.Seq[*tube.Job]
	JobCount() int
}

// Config says how a store reads the bodies that it has dropped.
type Config struct {
	Disk Disk
	// Background must arrange for run to be called, and for Deliver to be called soon after
	// run returns.
	Background func(run func())
	// MayHold reports whether memory has room for clients to hold so many bytes, where that
	// is more than their share. It may be nil.
	MayHold func(bytes int64) bool
	// Recovered is called by Deliver for a body that can be read again. It may be nil.
	Recovered func(id uint64, wasSetAside bool)
	Log       zerolog.Logger
}

// New returns a store that keeps every body in memory.
func New() *Store { return &Store{cache: newCache(), damage: damages{byJob: map[uint64]damage{}}} }

// SetLimit bounds the bytes in memory; zero is no limit. A disk must have all the bodies.
func (s *Store) SetLimit(bytes int64) { s.cache.setLimit(bytes) }

// Attach lets the store read the bodies that are not in memory.
func (s *Store) Attach(jobs Jobs, config Config) {
	s.jobs, s.reader = jobs, newReader(jobs, config)
	s.damage.attach(config)
}

// Add takes a new job's body. It copies what it keeps.
func (s *Store) Add(id uint64, body []byte, ahead int) {
	if s.cache.wants(int64(len(body)), int64(ahead)) {
		s.cache.keep(id, body)
	} else if s.cache.unsaved.covers(id) {
		s.cache.unsaved.add(id, body)
	}
}

// Remove forgets a job.
func (s *Store) Remove(id uint64) {
	if s.cache.remove(id); len(s.damage.byJob) > 0 {
		delete(s.damage.byJob, id)
	}
}

// A Body is valid until the store's next call, unless it says otherwise.
type Body struct {
	Bytes []byte
	// Shared tells that it is too large to be worth copying, and that it may be kept:
	// nothing will write to it.
	Shared bool
	// Lent is like Shared, but only until the next EndLoans.
	Lent bool
}

// Get returns a job's body if it is in the cache, or held by a Fetch.
func (s *Store) Get(id uint64) (_ Body, ok bool) {
	if r := *s.cache.index.link(id); r != 0 {
		e := s.cache.index.at(r)
		shared := e.size > maxReused
		return Body{s.cache.load(e), shared, s.cache.large.lends && e.size > maxPooled && !shared}, true
	}
	if body, ok := s.cache.unsaved.byID[id]; ok {
		return Body{Bytes: body, Shared: len(body) > maxReused}, true
	}
	if r := s.reader.held[id]; r != nil && r.finished && r.Err == nil {
		return Body{Bytes: r.Body, Shared: len(r.Body) > maxReused}, true
	}
	return Body{}, false
}

// Bytes is Get for a caller who does not keep the body.
func (s *Store) Bytes(id uint64) ([]byte, bool) {
	body, ok := s.Get(id)
	return body.Bytes, ok
}

// Lacks reports whether a job's body is not at hand, and a Fetch may bring it.
func (s *Store) Lacks(id uint64) bool {
	if s.cache.has(id) {
		return false
	}
	r := s.reader.held[id]
	return (r == nil || !r.finished) && s.Damage(id) == Intact
}

// Served follows each reservation, so that the tube's next bodies can be read ahead.
func (s *Store) Served(job *tube.Job, hit bool) {
	if hit {
		s.hits++
	} else {
		s.misses++
	}
	s.readAhead.follow(job)
}

// Start begins the reads that are due. It follows the commands of a pass.
func (s *Store) Start(now tube.Time) {
	if s.jobs == nil {
		return
	}
	s.readAhead.enable(s.cache.limit > 0 && s.jobs.JobCount() > s.Count())
	s.startReadAhead()
	s.startProbe(now)
	s.startRescue()
	s.reader.start()
}

// Deliver ends the fetches whose reads have ended. It must be called between commands.
func (s *Store) Deliver(now tube.Time) {
	s.retryLater(now)
	s.reader.deliver(func(r *Read) {
		if job := s.jobs.Describe(r.ID); job != nil {
			s.review(job, r, now)
		}
	})
}

func (s *Store) review(job *tube.Job, r *Read, now tube.Time) {
	if r.FromPeer {
		s.damage.noteRepair(job)
	}
	if s.cache.has(r.ID) || errors.Is(r.Err, ErrLater) {
		return
	}
	if r.Err != nil {
		s.damage.note(job, r, now)
		return
	}
	if r.toCache && s.cache.fits(int64(len(r.Body))) {
		s.cache.keep(r.ID, r.Body)
	}
	s.damage.clear(r.ID)
}

// NextWork returns when Deliver or Start has something to do, even if nothing changes.
func (s *Store) NextWork() tube.Time {
	if s.reader.hasWork() || s.rescues.isDue() {
		return 0
	}
	return min(s.damage.probeDue(), s.reader.later.due())
}

// Count returns the number of bodies in the cache, or beside it until they are saved.
func (s *Store) Count() int { return int(s.cache.index.last) + len(s.cache.unsaved.byID) }

// Memory returns the bytes that the bodies take up, those of fetches too.
func (s *Store) Memory() int64 {
	return s.cache.used() + s.cache.unsaved.bytes + s.reader.bytes + int64(len(s.damage.byJob)+len(s.rescues.queue))*bodyOverhead
}

// Spare returns the bytes that are kept for the bodies of later jobs, which Memory leaves out.
func (s *Store) Spare() int64 {
	return int64(len(s.cache.freePages))*pageSize + s.cache.large.freeBytes
}

// DropSpare releases the bytes that Spare counts to the garbage collector.
func (s *Store) DropSpare() {
	s.cache.freePages, s.cache.large.retired, s.cache.large.freeBytes = nil, nil, 0
	clear(s.cache.large.freeBuffers[:])
}

// Stats describes a store.
type Stats struct {
	Limit, Bytes     int64  // of the cache
	Absent, Damaged  int    // jobs
	Hits, Misses     uint64 // reservations that found their body in memory, and that did not
	Reads, ReadBytes uint64
	FoundDamaged     uint64 // in all
	Repaired         uint64 // bodies that were fetched from another node
}

// Stats returns the store's counters.
func (s *Store) Stats() Stats {
	stats := Stats{
		Limit: s.cache.limit, Bytes: s.cache.used(), Damaged: len(s.damage.byJob), Hits: s.hits, Misses: s.misses,
		Reads: s.reader.count, ReadBytes: s.reader.countedBytes, FoundDamaged: s.damage.count, Repaired: s.damage.repairs,
	}
	if s.jobs != nil {
		stats.Absent = s.jobs.JobCount() - s.Count()
	}
	return stats
}
