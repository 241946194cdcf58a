package engine

import "beanpole/tube"

// The nodes of a cluster must all come to the same state, also beside a node of an earlier
// release and while they replay the entries that one wrote. This file has all that the
// engine does in another way until its cluster is at the latest feature level.

// legacy is the zero value at the latest level.
type legacy struct {
	// Below SecondLevel:
	neverConfirms bool // see ConfirmWakeUps
	departsAtOnce bool // and an eviction is like any other disconnect

	// Below ThirdLevel, every node has all bodies in memory, and reads keys and applies filters
	// by itself at the moment when it needs them. No input carries either.
	readsBodies bool
	// A cluster's drain mode refuses workers too, and each copy counts their puts by itself.
	drainsWorkers bool
}

func (e *Engine) setLevel(level Level) {
	first := level < SecondLevel
	e.level, e.legacy = level, legacy{neverConfirms: first, departsAtOnce: first, readsBodies: level < ThirdLevel}
	e.legacy.drainsWorkers = level < ThirdLevel
	e.scheduler.SetLevel(int(level), func(id uint64, rule *tube.KeyRule) string {
		if body, ok := e.bodies.Bytes(id); ok {
			return string(e.groupOf(body, rule))
		}
		return ""
	})
}

// sharedPuts returns what all copies agree on of a session's count of puts.
func (e *Engine) sharedPuts(s *Session) int {
	if e.legacy.drainsWorkers {
		return 0
	}
	return s.puts
}

// SharesKeys reports whether all copies must get a SetKeys at the same step. Otherwise each
// reads its own, at its own pace.
func (e *Engine) SharesKeys() bool { return !e.legacy.readsBodies }

// catchUpKeys comes before a put, whose answer must not depend on this copy's pace.
func (e *Engine) catchUpKeys(name string) {
	for more := e.legacy.readsBodies; more; {
		var ids []uint64
		searching := e.scheduler.FindKeylessIn(name, func(job *tube.Job) bool {
			ids = append(ids, job.ID)
			return true
		})
		batch, _ := e.ReadKeys(ids)
		e.SetKeys(batch)
		more = searching || len(batch) > 0
	}
}

// keepPause precedes an operator's change that may empty a tube. At SecondLevel alone, that
// keeps a paused tube in being. Below it the pause is lost, and above it every pause lasts.
func (e *Engine) keepPause(name string) {
	if e.level == SecondLevel {
		e.scheduler.KeepPause(name)
	}
}

func (e *Engine) keepPauseOfJob(id uint64) {
	if job := e.scheduler.Describe(id); job != nil {
		e.keepPause(job.Tube)
	}
}
