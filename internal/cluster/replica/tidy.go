package replica

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/cluster/store"
	"beanpole/tube"
)

// retryAfter is the pause after bodies could be had from no node.
const retryAfter = 5 * tube.Second

// upkeep belongs to the caller of Tidy.
type upkeep struct {
	mendAt tube.Time
	stuck  map[uint32]tube.Time // files that could not be copied whole, and when to try again
	done   occasion             // the last on which there was nothing to do
}

// An occasion is all that may give Tidy new work.
type occasion struct {
	index       uint64
	size, spare int64
}

func (k *keeper) Tidy(index uint64, spare int64) (more bool, err error) {
	l, files, u := k.current(), k.lent.Files, &k.upkeep
	if l == nil || !files.Reached(index) {
		return false, nil
	}
	mended, present, now := k.takeMended(), occasion{index, files.Size(), spare}, k.r.loop.Now()
	if len(mended) == 0 && present == u.done {
		return false, nil
	}
	unread, err := l.adoptNew(files, k.onLoop)
	if err != nil {
		return false, err
	}
	maps.DeleteFunc(u.stuck, func(_ uint32, until tube.Time) bool { return until <= now })
	var unused, sparse []uint32
	var wanted []uint64
	if err := k.onLoop(func() {
		unused, sparse = l.unused(files), l.sparsest(files.Files(), files.FileSize(), spare, u.stuck)
		l.wanted = append(l.wanted, mended...)
		if u.done = (occasion{}); unread == nil && len(unused)+len(sparse)+len(l.wanted)+len(u.stuck) == 0 {
			u.done = present
		}
		if u.mendAt <= now {
			wanted, l.wanted = l.wanted, nil
		}
		unused = slices.DeleteFunc(unused, func(file uint32) bool { return l.store.Uses(uint64(file)) })
	}); err != nil {
		return false, err
	}
	for _, file := range unused {
		if err := files.Remove(file, index); err != nil {
			return false, store.DiskError(err)
		}
	}
	if err := k.mend(l, wanted); err != nil || len(sparse) == 0 {
		return false, err
	}
	err = k.merge(l, sparse)
	return err == nil, err
}

func (k *keeper) takeMended() (ids []uint64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ids, k.mended = k.mended, nil
	return ids
}

// unused returns the files that no job needs, oldest first, and forgets those that have gone.
func (l *ledger) unused(files *bodyfiles.Set) (unused []uint32) {
	for file := range l.known {
		switch {
		case l.live[file] > 0:
		case files.Has(file):
			unused = append(unused, file)
		default:
			delete(l.known, file)
			delete(l.live, file)
		}
	}
	slices.Sort(unused)
	return unused
}

// sparsest returns the files that should be copied into one, if the files waste too much. A queue
// that is served in order never does, since its files empty one after another.
func (l *ledger) sparsest(all []bodyfiles.File, fileSize, spare int64, stuck map[uint32]tube.Time) (files []uint32) {
	// A small file counts as larger, so that there are never very many.
	size := func(f bodyfiles.File) int64 { return max(f.Size, fileSize/16) }
	all = slices.DeleteFunc(slices.Clone(all), func(f bodyfiles.File) bool {
		return !l.known[f.Number] || l.live[f.Number] == 0 || l.live[f.Number] >= size(f) || stuck[f.Number] != 0
	})
	var waste int64
	for _, f := range all {
		waste += size(f) - l.live[f.Number]
	}
	if waste <= max(2*fileSize, min(l.total, l.total/12+spare)) {
		return nil
	}
	used := func(f bodyfiles.File) float64 { return float64(l.live[f.Number]) / float64(size(f)) }
	slices.SortStableFunc(all, func(a, b bodyfiles.File) int { return cmp.Compare(used(a), used(b)) })
	var live int64
	for _, f := range all {
		if live += l.live[f.Number]; live > fileSize && len(files) > 0 {
			break
		}
		files = append(files, f.Number)
	}
	return files
}

// merge copies what is needed of some files, which the next Tidy then finds unused.
func (k *keeper) merge(l *ledger, files []uint32) error {
	var ids []uint64
	var unindexed []uint32
	for _, file := range files {
		records, err := k.lent.Files.Index(file)
		if err != nil {
			unindexed = append(unindexed, file)
		}
		for _, r := range records {
			ids = append(ids, r.ID)
		}
	}
	if len(unindexed) > 0 {
		if err := k.onLoop(func() { ids = append(ids, l.jobsIn(unindexed)...) }); err != nil {
			return err
		}
	}
	slices.Sort(ids)
	_, err := k.write(l, slices.Compact(ids), func(job *tube.Job) bool { return slices.Contains(files, job.Receipt.File) })
	if err == nil {
		_, err = l.adoptNew(k.lent.Files, k.onLoop)
	}
	return errors.Join(err, k.onLoop(func() {
		for _, file := range files {
			if l.live[file] > 0 {
				k.upkeep.stuck[file] = k.r.loop.Now() + retryAfter
			}
		}
	}))
}

func (l *ledger) jobsIn(files []uint32) (ids []uint64) {
	for _, job := range l.scheduler.Scan(0) {
		if slices.Contains(files, job.Receipt.File) {
			ids = append(ids, job.ID)
		}
	}
	return ids
}

// mend writes bodies again that are missing or damaged here.
func (k *keeper) mend(l *ledger, ids []uint64) error {
	if len(ids) == 0 {
		return nil
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	failed, err := k.write(l, ids, func(*tube.Job) bool { return true })
	if err != nil {
		failed = ids
	}
	if len(failed) > 0 {
		k.upkeep.mendAt = k.r.loop.Now() + retryAfter
	}
	return errors.Join(err, k.onLoop(func() { l.wanted = append(l.wanted, failed...) }))
}
