package engine

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"beanpole/internal/payload"
	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/bodies"
	"beanpole/internal/storage/history"
	"beanpole/tube"
)

// This file has the parts of search-jobs that go through jobs of the queue.

// A jobSource yields jobs with falling places, from below one unless that is zero.
type jobSource func(from uint64) iter.Seq2[uint64, *tube.Job]

// knownJobs are jobs that the history has led to, by their ids.
type knownJobs map[uint64]knownJob

type knownJob struct {
	sequence uint64         // of the event by which a scan has found it
	failure  *history.Event // its last, or nil
	earlier  filter.Texts   // that the reports on its attempts meet
}

// isReportedFailure reports whether a worker has told why it gave up a job that stayed.
func isReportedFailure(event *history.Event) bool {
	return event.Failure && !event.Ends() && event.Outcome != payload.Deleted
}

// noteFailure takes any events, newest first.
func (k knownJobs) noteFailure(event *history.Event) {
	if isReportedFailure(event) && k[event.Job.ID].failure == nil {
		k[event.Job.ID] = knownJob{sequence: event.Sequence, failure: new(event.Clone())}
	}
}

// noteTexts takes any events, newest first.
func (k knownJobs) noteTexts(f *filter.Filter, event *history.Event) {
	if met := f.TextsIn(event.Reason); met != 0 && !event.Ends() {
		job := k[event.Job.ID]
		k[event.Job.ID] = knownJob{sequence: cmp.Or(job.sequence, event.Sequence), earlier: job.earlier | met}
	}
}

// noteAll takes any events, oldest first, and passes over those that the client may not see.
func (k knownJobs) noteAll(r *reading, f *filter.Filter, events []history.Event) {
	for i := range events {
		event := &events[i]
		if !r.censor(event) {
			continue
		}
		job := k[event.Job.ID]
		if job.earlier |= f.TextsIn(event.Reason); isReportedFailure(event) && event.Job.Tube != "" {
			job.failure = event
		}
		k[event.Job.ID] = job
	}
}

func (k knownJobs) byID(e *Engine) jobSource {
	return k.source(e, func(id uint64) uint64 { return id })
}

func (k knownJobs) byEvent(e *Engine) jobSource {
	return k.source(e, func(id uint64) uint64 { return k[id].sequence })
}

func isSetAside(job *tube.Job) bool {
	return job != nil && (job.State == tube.Buried || job.Origin != "")
}

func (k knownJobs) source(e *Engine, placeOf func(id uint64) uint64) jobSource {
	ids := slices.SortedFunc(maps.Keys(k), func(a, b uint64) int { return cmp.Compare(placeOf(b), placeOf(a)) })
	return func(from uint64) iter.Seq2[uint64, *tube.Job] {
		return func(yield func(uint64, *tube.Job) bool) {
			for _, id := range ids {
				if job := e.scheduler.Describe(id); job != nil && (from == 0 || placeOf(id) < from) && !yield(placeOf(id), job) {
					return
				}
			}
		}
	}
}

// A liveSearch takes a jobSearch through some jobs, in the steps of a search.
type liveSearch struct {
	*jobSearch
	session *Session
	source  jobSource
	known   knownJobs
	then    func(*Engine, *Session, *liveSearch)

	reached uint64
	ended   bool // it has seen all, and did not stop at a full page
}

// searchQueue tells note how far it has come, and then goes on with the page.
func (j *jobSearch) searchQueue(s *Session, source jobSource, known knownJobs, note func(place uint64, ended bool)) {
	j.beginLiveSearch(s, source, known, func(e *Engine, s *Session, l *liveSearch) {
		note(l.reached, l.ended)
		j.goOn(e, s)
	})
}

func (j *jobSearch) beginLiveSearch(s *Session, source jobSource, known knownJobs, then func(*Engine, *Session, *liveSearch)) {
	l := &liveSearch{jobSearch: j, session: s, source: source, known: known, then: then, reached: j.place}
	s.search = &search{selector: j.selector, step: l.step, result: l}
	if s.out != nil {
		s.out.Resume() // after an inquiry, nothing else would have it take steps
	}
}

func (l *liveSearch) bytes() int                  { return l.page.entries.Len() + len(l.known)*history.MaxReason }
func (l *liveSearch) reply(e *Engine, s *Session) { l.then(e, s, l) }

func (l *liveSearch) step(e *Engine, h *search) (ended bool) {
	for place, job := range l.source(l.reached) {
		work := jobWork
		if end, ok := l.matchesHead(e, job); ok {
			body, ok := e.bodies.Bytes(job.ID)
			if !ok && e.bodies.Lacks(job.ID) {
				h.wanted = l.wanted(e)
				return false
			}
			if l.filter.ReadsBody() {
				work += len(body)
			}
			if earlier, ok := l.matchesBody(e, job, end, body); ok {
				work += l.page.addLive(e, job, end, body, earlier)
			}
		}
		l.reached, l.page.work, h.Credit = place, l.page.work-work, h.Credit-work
		if full := l.page.isFull(); full || h.Credit <= 0 {
			return full
		}
	}
	l.ended = true
	return true
}

// matchesHead also returns the failure that a job was set aside for, if that is known.
func (l *liveSearch) matchesHead(e *Engine, job *tube.Job) (end *filter.End, ok bool) {
	if failure := l.known[job.ID].failure; failure != nil && isSetAside(job) {
		end = &filter.End{
			At: e.scheduler.Now() - (e.wallClock() - failure.At), Outcome: failure.Outcome, Stayed: true,
			Class: failure.Class, Story: failure.Story, Reason: failure.Reason,
		}
		ok = l.filter.MatchEnd(job, end, l.Began)
	} else {
		ok = l.filter.MatchHead(job, l.Began)
	}
	return end, ok && !l.wasLookedUp(job.ID) && l.session.permit.Allows(inspect, job.Tube)
}

// matchesBody also returns what it has taken from the job's attempts.
func (l *liveSearch) matchesBody(e *Engine, job *tube.Job, end *filter.End, body []byte) (earlier filter.Texts, ok bool) {
	if l.filter.MatchBody(job, end, body, int(e.level)) {
		return 0, l.stage != inAttempts // a stage before that has found it
	}
	earlier = l.known[job.ID].earlier
	return earlier, earlier != 0 && l.filter.Without(earlier).MatchBody(job, end, body, int(e.level))
}

// wanted returns a batch of the jobs whose bodies come next.
func (l *liveSearch) wanted(e *Engine) (ids []uint64) {
	work := bodies.BatchBytes
	for _, job := range l.source(l.reached) {
		if _, ok := l.matchesHead(e, job); ok && e.bodies.Lacks(job.ID) {
			ids, work = append(ids, job.ID), work-int(job.Size)
		}
		if work -= jobWork; work <= 0 || !l.filter.ReadsBody() && len(ids) == int(l.page.left) {
			break
		}
	}
	return ids
}
