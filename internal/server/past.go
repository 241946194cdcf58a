package server

import (
	"context"
	"sync"
	"time"

	"beanpole/internal/storage/history"
	"beanpole/tube"
)

// maxPastTubes bounds a reading, which has those with the latest events.
const maxPastTubes = 10_000

// A PastTube is what the history has of a tube.
type PastTube struct {
	Finished, Failures uint64
	Last               time.Time // of its latest event
}

const (
	pastRest     = 5 * time.Second // between two readings, at least
	pastRestPart = 50              // and so many times as long as the last one took
	pastPatience = time.Second     // for which calls wait for a reading
	pastTimeout  = 10 * time.Minute
)

// pastTubes keeps what the history has of each tube. That takes a pass over all of it, so
// one reading serves all calls, and a slow one goes on in the background.
type pastTubes struct {
	mu      sync.Mutex
	tubes   map[string]PastTube // replaced, and never changed
	reading context.Context     // ends when calls should no longer wait; nil between readings
	due     time.Time
}

// PastTubes returns what the history had of each tube at its latest reading, after beginning
// another if one is due. The caller must not change the map.
func (s *Server) PastTubes() map[string]PastTube {
	p := &s.past
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reading == nil && !time.Now().Before(p.due) {
		reading, done := context.WithTimeout(context.Background(), pastPatience)
		p.reading = reading
		go func() { defer done(); p.read(s) }()
	}
	if reading := p.reading; reading != nil {
		p.mu.Unlock()
		<-reading.Done()
		p.mu.Lock()
	}
	return p.tubes
}

// read keeps the last reading if it fails. The tubes that exist can be shown without it.
func (p *pastTubes) read(from *Server) {
	ctx, cancel := context.WithTimeout(context.Background(), pastTimeout)
	defer cancel()
	began := time.Now()
	tubes, err := from.readPastTubes(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.tubes = tubes
	}
	p.reading, p.due = nil, time.Now().Add(max(pastRest, pastRestPart*time.Since(began)))
}

// readPastTubes reads the whole history on the caller's goroutine, and adds it up by tube.
func (s *Server) readPastTubes(ctx context.Context) (map[string]PastTube, error) {
	tubes, store := map[string]PastTube{}, s.store.Load()
	if store == nil {
		return tubes, nil
	}
	err := store.Scan(ctx, history.Query{}, func(e *history.Event) bool {
		t, seen := tubes[e.Job.Tube]
		if !seen {
			if len(tubes) == maxPastTubes {
				return true
			}
			t.Last = time.Unix(0, int64(e.At))
		}
		if e.Kind == tube.EventDelete {
			t.Finished++
		}
		if e.Failure {
			t.Failures++
		}
		tubes[e.Job.Tube] = t
		return true
	})
	return tubes, err
}
