package engine

import (
	"cmp"
	"maps"
	"slices"

	"beanpole/internal/payload"
	"beanpole/internal/payload/filter"
	"beanpole/internal/storage/history"
	"beanpole/protocol"
)

// A stage is a part of search-jobs, and the first half of its cursor. The queue comes before
// the history, so that a job that finishes meanwhile is not missed.
type stage uint64

const (
	atStart      stage = iota
	inFailures         // buried jobs and dead letters that have a reason; by an event's sequence
	inQueue            // by a place of Scheduler.Scan
	inAttempts         // jobs of the queue with the text in an earlier report; by an event's sequence
	inHistory          // by an event's sequence
	inStory            // the jobs of a story that are in the queue; by id
	inStorysPast       // the others; by an event's sequence
	atEnd
)

const (
	// pageWork ends a page, so that its rows do not wait long for further ones. It is within
	// what a client that has closed its sending side gets.
	pageWork = stepsAfterHangUp * searchWork / 2
	// historyDiscount lets a page have more of the history, which is read beside the loop.
	historyDiscount = 4
	// outcomeWork is what it counts as to read an event, beside its body.
	outcomeWork = 4 * jobWork
	// maxFailures is how many jobs a page looks up for their reasons.
	maxFailures = 256
)

// A jobSearch is one page of search-jobs. It passes between the engine's goroutine and those
// of its inquiries, and only one has it at a time.
type jobSearch struct {
	selector
	stage stage
	place uint64 // after which the stage goes on, or zero
	page  foundPage
}

func searchJobs(e *Engine, s *Session, cmd *protocol.Command) {
	c, ok := selectorOf(s, cmd, e.scheduler.Now())
	if !ok {
		return
	}
	c.filter.AcrossTubes()
	j := &jobSearch{selector: c, stage: stage(cmd.Cursor[0]), place: cmd.Cursor[1]}
	j.page = foundPage{filter: &j.filter, left: cmp.Or(cmd.Count, defaultPage), work: pageWork, listed: map[uint64]bool{}}
	if j.stage >= atEnd || j.stage == atStart && j.place != 0 || j.stage >= inStory && c.filter.NamedStory() == nil {
		s.reply(protocol.BadFormat)
		return
	}
	j.goOn(e, s)
}

func (j *jobSearch) begin(next stage) { j.stage, j.place = next, 0 }

// goOn does the next part of the search, which calls it again, or else replies.
func (j *jobSearch) goOn(e *Engine, s *Session) {
	f := &j.filter
	switch id, only := f.NamedID(); {
	case j.stage == atEnd, j.page.isFull():
		j.reply(e, s)
	case j.stage == atStart && (id != 0 || only):
		j.lookUpID(e, s, id, only)
	case j.stage == atStart && f.NamedStory() != nil:
		j.skipTo(e, s, inStory)
	case j.stage == atStart:
		j.skipTo(e, s, inFailures)
	case j.stage == inFailures && (f.Value(filter.State) == finishedState || e.scheduler.JobCount() == 0):
		j.skipTo(e, s, inHistory)
	case j.stage == inFailures:
		j.searchFailures(e, s)
	case j.stage == inQueue && !f.TakesLive():
		j.skipTo(e, s, inAttempts)
	case j.stage == inQueue:
		j.searchQueue(s, e.scheduler.Scan, nil, func(reached uint64, ended bool) { j.reach(reached, ended, inAttempts) })
	case j.stage == inAttempts && !f.SeeksText():
		j.skipTo(e, s, inHistory)
	case j.stage == inAttempts:
		j.searchAttempts(e, s)
	case j.stage == inStory:
		j.lookUpStory(e, s)
	case !f.TakesFinished():
		j.skipTo(e, s, atEnd)
	default:
		j.searchHistory(e, s)
	}
}

func (j *jobSearch) skipTo(e *Engine, s *Session, next stage) {
	j.begin(next)
	j.goOn(e, s)
}

// reach notes how far a stage has come.
func (j *jobSearch) reach(place uint64, ended bool, next stage) {
	if j.place = place; ended {
		j.begin(next)
	}
}

// reply ends the page with an entry that has only a cursor, unless the search is at its end.
func (j *jobSearch) reply(_ *Engine, s *Session) {
	if j.stage != atEnd {
		j.page.entries.Entry()
		j.page.entries.Cursor([2]uint64{uint64(j.stage), j.place})
	}
	s.replyEntries(&j.page.entries)
}

// wasLookedUp reports whether a stage must pass over the job that the first page has dealt with.
func (j *jobSearch) wasLookedUp(id uint64) bool {
	named, _ := j.filter.NamedID()
	return id == named && j.stage != atStart
}

// lookUpID ends the page if it finds the job, since the scan for a word may take a while.
func (j *jobSearch) lookUpID(e *Engine, s *Session, id uint64, only bool) {
	finish := func(e *Engine, s *Session) {
		if j.begin(inFailures); only {
			j.begin(atEnd)
		} else if len(j.page.listed) > 0 {
			j.page.work = 0
		}
		j.goOn(e, s)
	}
	askHistory := func(e *Engine, s *Session) {
		e.inquire(s, j.selector, Lookup, func(r *reading) answer {
			if end := r.last(id); end != nil && end.Ends() && r.mayInspect(end.Job.Tube) {
				j.tryFinished(j.endMatcher(r), end)
			}
			return finish
		})
	}
	e.inquire(s, j.selector, Lookup, func(r *reading) answer {
		known := knownJobs{id: {}}
		known.noteAll(r, &j.filter, sinceLastPut(r.timeline(id)))
		return func(e *Engine, s *Session) {
			j.beginLiveSearch(s, known.byID(e), known, func(e *Engine, s *Session, _ *liveSearch) {
				if e.scheduler.Describe(id) != nil {
					finish(e, s)
				} else {
					askHistory(e, s)
				}
			})
		}
	})
}

// lookUpStory goes by the history's index. If that has nothing, the uuid may be that of a job
// in a tube without a history, or as a word of anything else.
func (j *jobSearch) lookUpStory(e *Engine, s *Session) {
	e.inquire(s, j.selector, Lookup, func(r *reading) answer {
		known := knownJobs{}
		if known.noteAll(r, &j.filter, r.story(0, j.filter.NamedStory())); len(known) == 0 {
			j.begin(inFailures)
			return j.goOn
		}
		return func(e *Engine, s *Session) {
			j.searchQueue(s, known.byID(e), known, func(id uint64, ended bool) { j.reach(id, ended, inStorysPast) })
		}
	})
}

// searchFailures takes the reasons from the history, and then looks their jobs up in the queue.
func (j *jobSearch) searchFailures(e *Engine, s *Session) {
	e.inquire(s, j.selector, Scan, func(r *reading) answer {
		known, reach := j.scanReports(r, history.Query{Failures: true}, inQueue, knownJobs.noteFailure)
		return func(e *Engine, s *Session) {
			// The others have been given another chance since.
			maps.DeleteFunc(known, func(id uint64, _ knownJob) bool { return !isSetAside(e.scheduler.Describe(id)) })
			j.searchQueue(s, known.byEvent(e), known, reach)
		}
	})
}

// searchAttempts does the same with the reports that have the text, whatever came after them.
func (j *jobSearch) searchAttempts(e *Engine, s *Session) {
	e.inquire(s, j.selector, Scan, func(r *reading) answer {
		known, reach := j.scanReports(r, history.Query{}, inHistory, func(k knownJobs, event *history.Event) { k.noteTexts(&j.filter, event) })
		search := func(e *Engine, s *Session) { j.searchQueue(s, known.byEvent(e), known, reach) }
		return func(e *Engine, s *Session) {
			setAside := slices.DeleteFunc(slices.Collect(maps.Keys(known)), func(id uint64) bool { return !isSetAside(e.scheduler.Describe(id)) })
			e.inquire(s, j.selector, Lookup, func(r *reading) answer { // their rows have their last failures
				for _, id := range setAside {
					known.noteAll(r, &j.filter, sinceLastPut(r.timeline(id)))
				}
				return search
			})
		}
	})
}

// scanReports notes a batch of jobs. It also returns what searchQueue is to tell how far it has come.
func (j *jobSearch) scanReports(r *reading, q history.Query, next stage, note func(knownJobs, *history.Event)) (knownJobs, func(uint64, bool)) {
	known, reached, ended, work := knownJobs{}, j.place, true, 0
	q.Tube, q.Before, q.Since = r.mayInspect, j.place, j.filter.Earliest(r.now)
	r.scan(q, func(event *history.Event) bool {
		note(known, event)
		work += outcomeWork / historyDiscount
		reached, ended = event.Sequence, work < j.page.work && len(known) < maxFailures
		return ended
	})
	return known, func(sequence uint64, all bool) {
		if j.page.work -= work; all { // not sooner, or the page would end before these jobs
			j.reach(reached, ended, next)
		} else {
			j.place = sequence
		}
	}
}

func (j *jobSearch) searchHistory(e *Engine, s *Session) {
	q, extent := history.Query{Before: j.place, Finished: true, Bodies: true}, Scan
	if j.stage == inStorysPast || j.filter.Value(filter.UUID) != "" {
		q.Story, extent = j.filter.NamedStory(), Lookup
	}
	e.inquire(s, j.selector, extent, func(r *reading) answer {
		only, ended := j.filter.Value(filter.Tube), true
		q.Tube, q.Since = func(name string) bool { return (only == "" || name == only) && r.mayInspect(name) }, j.filter.Earliest(r.now)
		q.Failures = j.filter.Value(filter.Outcome) == payload.Failed.String()
		m, seen := j.endMatcher(r), 0
		r.scan(q, func(end *history.Event) bool {
			// Each page reads the earlier attempts anew, so one that has read many goes as far.
			if seen++; seen > m.read {
				j.page.work -= (outcomeWork + len(end.Body)) / historyDiscount
			}
			j.tryFinished(m, end)
			j.place, ended = end.Sequence, !j.page.isFull()
			return ended
		})
		j.reach(j.place, ended, atEnd)
		return j.reply
	})
}

func (j *jobSearch) tryFinished(m *endMatcher, end *history.Event) {
	if earlier, ok := m.match(end); ok && !j.wasLookedUp(end.Job.ID) {
		j.page.addFinished(end, m.reading.now, earlier)
	}
}
