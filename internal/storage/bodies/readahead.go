package bodies

import "beanpole/tube"

// A tube whose jobs are being reserved has the bodies of its next ones read, a window at a
// time. The window doubles each time that half of it has been used. The busy tubes share a
// quarter of the cache, so that none pushes out what has been read for another.
const (
	minWindow = 32 << 10
	maxWindow = 4 << 20
	// readCost is what a job counts as beside its body. It bounds the jobs in a window.
	readCost = 512
	// maxWindows bounds the memory that tubes which are no longer busy can take.
	maxWindows = 4096
)

type window struct {
	size int64
	left int64 // of it, until the next is read
}

type readAhead struct {
	windows map[string]*window // by tube; nil while all bodies are in memory
	due     []string
	served  int64 // bytes, since the windows were last forgotten
}

func (a *readAhead) enable(on bool) {
	if !on {
		*a = readAhead{}
	} else if a.windows == nil {
		a.windows = map[string]*window{}
	}
}

func (a *readAhead) follow(job *tube.Job) {
	if a.windows == nil {
		return
	}
	w := a.windows[job.Tube]
	if w == nil {
		w = &window{left: 1}
		a.windows[job.Tube] = w
	}
	cost := int64(job.Size) + readCost
	if w.left > 0 && w.left <= cost {
		a.due = append(a.due, job.Tube)
	}
	w.left, a.served = w.left-cost, a.served+cost
}

func (s *Store) startReadAhead() {
	a := &s.readAhead
	for _, name := range a.due {
		w := a.windows[name]
		w.size = min(max(2*w.size, minWindow), maxWindow, s.cache.limit/4/int64(len(a.windows)))
		w.left = max(1, w.size/2)
		s.readNext(name, w.size)
	}
	if a.due = a.due[:0]; len(a.windows) > maxWindows || len(a.windows) > 1 && a.served > 4*s.cache.limit {
		clear(a.windows)
		a.served = 0
	}
}

func (s *Store) readNext(name string, room int64) {
	var batches [][]uint64
	left := int64(0)
	for job := range s.jobs.InServiceOrder(name) {
		cost := int64(job.Size) + readCost
		if room -= cost; room < 0 {
			break
		}
		if s.reader.held[job.ID] != nil || !s.Lacks(job.ID) {
			continue
		}
		if left -= cost; left < 0 {
			batches, left = append(batches, nil), BatchBytes
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], job.ID)
	}
	for _, ids := range batches {
		// On a disk that has fallen far behind, more would only delay the workers' own reads.
		if len(s.reader.queues[ForUpkeep]) < 4*MaxReads {
			f := s.Fetch(ForUpkeep, ids, nil)
			f.toCache, f.done = true, f.Release
		}
	}
}
