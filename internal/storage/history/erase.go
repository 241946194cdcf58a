package history

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
)

// maxErased is how many jobs are erased in one pass over the files.
const maxErased = 1 << 18

// An idSet is in ascending order.
type idSet []uint64

func (s idSet) has(id uint64) bool {
	_, found := slices.BinarySearch(s, id)
	return found
}

func (s idSet) hasAnyIn(seg *segment) bool {
	i, _ := slices.BinarySearch(s, seg.minID)
	return i < len(s) && s[i] <= seg.maxID
}

// Erase removes all events, reasons and bodies of the finished jobs that a query finds and
// match accepts, and counts those jobs. Once it has returned nil, no file has them.
func (s *Store) Erase(ctx context.Context, q Query, match func(*Event) bool) (jobs int, err error) {
	if err := acquire(ctx, s.eraseTurn); err != nil {
		return 0, err
	}
	defer func() { <-s.eraseTurn }()
	for q.Finished = true; ; {
		var ids idSet
		err := s.Scan(ctx, q, func(e *Event) bool {
			if q.Before = e.Sequence; match(e) {
				ids = append(ids, e.Job.ID)
			}
			return len(ids) < maxErased
		})
		if err != nil || len(ids) == 0 {
			return jobs, err
		}
		isLast := len(ids) < maxErased
		slices.Sort(ids)
		ids = slices.Compact(ids)
		if err := s.erase(ctx, ids); err != nil {
			return jobs, err
		}
		if jobs += len(ids); isLast {
			return jobs, nil
		}
	}
}

func (s *Store) erase(ctx context.Context, ids idSet) error {
	defer func() {
		s.turn <- struct{}{}
		s.writer.erasing = nil
		s.unlock()
	}()
	err := s.locked(ctx, func() error {
		s.writer.erasing = ids
		return nil
	})
	clean := map[string]int64{} // up to where; a trim may append the jobs to a segment that was clean
	for err == nil {
		if err = s.erasePass(ctx, ids, clean); !errors.Is(err, errStale) {
			break
		}
		err = nil
	}
	return cmp.Or(err, s.files.syncer.sync())
}

// erasePass goes through the segments that are not known to be clean. Those with bodies come
// last, so that after a crash the same query still finds each job that is not wholly gone.
func (s *Store) erasePass(ctx context.Context, ids idSet, clean map[string]int64) error {
	v, err := s.view(ctx, selection{lanes: allLanes})
	if err != nil {
		return err
	}
	slices.SortFunc(v.segments, func(a, b segment) int { return cmp.Or(cmp.Compare(a.lane, b.lane), cmp.Compare(a.last, b.last)) })
	for i := range v.segments {
		seg := &v.segments[i]
		if clean[seg.name] == seg.dataEnd || !ids.hasAnyIn(seg) {
			continue
		}
		if err := cmp.Or(ctx.Err(), s.eraseIn(ctx, seg, ids)); err != nil {
			return err
		}
		clean[seg.name] = seg.dataEnd
	}
	return nil
}

// eraseIn takes the lock only if the segment has one of the jobs, or damage that may hide one.
func (s *Store) eraseIn(ctx context.Context, copied *segment, ids idSet) error {
	found := false
	isWhole, err := readRecords(s.files.dir, copied, func(r record) error {
		found = found || ids.has(r.id())
		return nil
	})
	if isWhole && !found {
		return nil
	}
	return s.locked(ctx, func() error {
		i := slices.IndexFunc(s.files.segments, func(seg *segment) bool { return seg.name == copied.name })
		if i < 0 {
			return errStale
		}
		seg := s.files.segments[i]
		if errors.Is(err, fs.ErrNotExist) {
			return s.files.remove(seg)
		}
		return s.files.rewrite(seg, func(r record) bool { return !ids.has(r.id()) })
	})
}

// Clear forgets everything, and the position too. It is for when ids start anew.
func (s *Store) Clear(ctx context.Context) error {
	return s.locked(ctx, func() (err error) {
		s.buffer.rewind()
		s.writer.position, s.writer.waiting, s.writer.waitingBytes = 0, map[uint64]note{}, 0
		for _, seg := range slices.Clone(s.files.segments) {
			err = errors.Join(err, s.files.remove(seg))
		}
		return errors.Join(err, s.writer.saveState(nil), s.files.syncer.sync())
	})
}
