package dump

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"unique"

	"beanpole/internal/cli/client"
)

const (
	scanPage = 1000
	// Bodies are fetched in batches of at most this size, or else singly.
	batchBytes = 16 << 20
)

// A Progress function is called after every step. The total is zero until it is known.
type Progress func(done, total int)

// Dump writes the jobs of the given tubes, or of all tubes if none is given, and
// returns their number. A job that exists from start to end is written exactly
// once, in a state that it had meanwhile, unless the server cannot read its body.
// The ids of those jobs are returned.
func Dump(s *client.Session, out io.Writer, tubes []string, progress Progress) (written int, damaged []uint64, err error) {
	jobs, err := scanJobs(s, tubes, progress)
	if err != nil {
		return 0, nil, err
	}
	maxJobSize, err := s.MaxJobSize()
	if err != nil {
		return 0, nil, err
	}
	w, done := newRecordWriter(out), 0
	for batch := range slices.Chunk(jobs, min(max(1, batchBytes/max(1, maxJobSize)), client.MaxPipelined)) {
		progress(done, len(jobs))
		ids := make([]uint64, len(batch))
		for i, job := range batch {
			ids[i] = job.ID
		}
		bodies, unread, err := s.Bodies(ids)
		if err = cmp.Or(w.wait(), err); err != nil {
			return w.written, damaged, err
		}
		w.start(batch, bodies)
		done, damaged = done+len(batch), append(damaged, unread...)
	}
	err = cmp.Or(w.wait(), w.buffer.Flush())
	return w.written, damaged, err
}

// scanJobs finds the jobs with scan-jobs. Listing each tube and state in turn
// could miss a job, whatever the order, since a job can change its state or tube
// between two lists.
func scanJobs(s *client.Session, tubes []string, progress Progress) (jobs []client.ScannedJob, err error) {
	for place := uint64(0); ; {
		page, err := s.Scan(scanPage, place)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			break
		}
		for _, job := range page {
			if place = job.Place; len(tubes) == 0 || slices.Contains(tubes, job.Tube) {
				job.Tube, job.State = unique.Make(job.Tube).Value(), unique.Make(job.State).Value()
				jobs = append(jobs, job)
			}
		}
		progress(len(jobs), 0)
	}
	slices.SortFunc(jobs, byID)
	jobs = slices.CompactFunc(jobs, func(a, b client.ScannedJob) bool { return a.ID == b.ID })
	slices.SortFunc(jobs, inLoadingOrder)
	for rest := jobs; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Tube == rest[0].Tube {
			n++
		}
		if err := keepOrderOfPuts(s, rest[:n]); err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	return jobs, nil
}

// keepOrderOfPuts sorts one tube's jobs again if it is ordered. Such a tube serves by id,
// whatever has happened to a job since its put, and loading gives new ids line by line.
func keepOrderOfPuts(s *client.Session, jobs []client.ScannedJob) error {
	if slices.IsSortedFunc(jobs, byID) {
		return nil // which spares most tubes a round trip
	}
	t, err := s.Tube(jobs[0].Tube)
	switch {
	case client.IsNotFound(err):
		return nil // its jobs have gone since the scan
	case err != nil || !t.Ordered():
		return err
	}
	slices.SortFunc(jobs, byID)
	if t.Policy["unique"] != "" || t.Policy["unique_by"] != "" {
		slices.SortStableFunc(jobs, buriedFirst)
	}
	return nil
}

func byID(a, b client.ScannedJob) int { return cmp.Compare(a.ID, b.ID) }

func inLoadingOrder(a, b client.ScannedJob) int {
	return cmp.Or(strings.Compare(a.Tube, b.Tube), buriedFirst(a, b), cmp.Compare(a.Rank, b.Rank))
}

// buriedFirst is for unique tubes, where a buried job that was loaded after a ready
// job with the same body would be taken for a duplicate.
func buriedFirst(a, b client.ScannedJob) int {
	place := func(job client.ScannedJob) int {
		if job.State == "buried" {
			return 0
		}
		return 1
	}
	return place(a) - place(b)
}
