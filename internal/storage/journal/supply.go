package journal

import "slices"

// This file fetches the bodies that the scheduler asks for by itself.

// supply queues the fetches that the scheduler has come to want.
func (j *Journal) supply() {
	cache := j.scheduler.BodyCache()
	// On a disk that has fallen far behind, more reading ahead would only delay the workers' own reads.
	ids := slices.DeleteFunc(cache.ReadAhead(), func(id uint64) bool { return j.fetched[id] != nil })
	for len(ids) > 0 && len(j.queued) < 4*MaxReads {
		batch := j.firstBatch(slices.Values(ids), batchBytesToRead)
		j.Fetch(batch, j.fill)
		ids = ids[len(batch):]
	}
	if !j.resuming {
		if batch := j.firstBatch(cache.Deferred(), batchBytesToRead); len(batch) > 0 {
			j.resuming = true
			j.Fetch(batch, j.resume)
		}
	}
	j.maybeProbe()
}

func (j *Journal) fill(f *Fetch) {
	for _, id := range f.ids {
		j.scheduler.BodyCache().Fill(id)
	}
	f.Release()
}

func (j *Journal) resume(f *Fetch) {
	j.scheduler.BodyCache().Resume(len(f.ids))
	j.resuming = false
	f.Release()
}
