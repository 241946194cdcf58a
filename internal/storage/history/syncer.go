package history

import (
	"errors"
	"io/fs"
	"sync"
	"time"

	"beanpole/wal"
)

// A syncer syncs the files that have changed, on a goroutine that the writer does not wait for.
type syncer struct {
	dir    wal.Dir
	faults *faults
	timer  *time.Timer

	running sync.Mutex
	mu      sync.Mutex
	changed map[string]bool
}

func (s *syncer) open(dir wal.Dir, faults *faults) {
	s.dir, s.faults, s.changed = dir, faults, map[string]bool{}
	s.timer = stoppedTimer(func() { _ = s.sync() }) // which counts its errors
}

// mark is for a file that was written or removed.
func (s *syncer) mark(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.changed) == 0 {
		s.timer.Reset(syncDelay)
	}
	s.changed[name] = true
}

func (s *syncer) sync() (err error) {
	s.running.Lock()
	defer s.running.Unlock()
	s.mu.Lock()
	changed := s.changed
	s.changed = map[string]bool{}
	s.timer.Stop()
	s.mu.Unlock()
	if len(changed) == 0 {
		return nil
	}
	for name := range changed {
		if failed := withFile(s.dir.Open, name, wal.File.Sync); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return s.faults.note(errors.Join(err, s.dir.Sync()))
}
