package tube

import "slices"

// The nodes of a cluster must all come to the same state, also beside a node of an earlier
// release and while they replay the entries that one wrote. This file has all that the
// scheduler does in another way until its cluster is at the latest feature level.

// The feature levels at which the scheduler's rules have changed.
const (
	secondLevel = 2
	thirdLevel  = 3
)

// legacy is the zero value at the latest level.
type legacy struct {
	level int // or zero for the latest

	// Below secondLevel:
	refusesRetries bool // no worker's put passes a limit
	dropsOrigins   bool // a job that is moved by hand is no dead letter any more

	// Below thirdLevel:
	patternsExpireAll bool // dead letters and expired jobs too
	movesKeepTime     bool
	holdsForTTR       bool // whatever a job's timeout
	retriesOnly       bool // a worker's put passes only the limits of a tube in which it holds a job
	keepsRate         bool // of a reservation that is taken back
	keepsSkippedTubes bool // of schedules
	ignoresPeeks      bool
	learnsNoRounds    bool
	forgetsTubes      bool // that are removed, with their pauses and counters
	forgetsTimeouts   bool // of the reserves that did not wait, since none of them is postponed
	// readGroup gives a job its group at once, so that none waits for SetKeys. It returns
	// "" if it does not have the body.
	readGroup func(id uint64, rule *KeyRule) string
}

// SetLevel makes the scheduler follow the rules of a feature level. A new or restored
// scheduler follows the latest. It wakes no client.
func (s *Scheduler) SetLevel(level int, readGroup func(id uint64, rule *KeyRule) string) {
	old := s.legacy.keyLevel()
	if s.legacy = (legacy{}); level < thirdLevel {
		s.legacy = legacy{
			level: level, refusesRetries: level < secondLevel, dropsOrigins: level < secondLevel,
			patternsExpireAll: true, movesKeepTime: true, keepsRate: true, keepsSkippedTubes: true, ignoresPeeks: true,
			forgetsTimeouts: true, learnsNoRounds: true, holdsForTTR: true, retriesOnly: true, readGroup: readGroup,
		}
		s.tubes.forgetAbsentTubes()
	}
	if s.legacy.keyLevel() == old {
		return
	}
	s.keyless.renewAll(s.tubes)
	if level >= thirdLevel && slices.ContainsFunc(s.tubes.policies.all, hasReviewedRules) {
		s.tubes.unreviewed, s.tubes.reviewDue = s.tubes.created.end[before], s.now
	}
}

// keyLevel returns the level by whose rules keys are read.
func (l *legacy) keyLevel() int {
	if l.level == 0 {
		return thirdLevel
	}
	return l.level
}

// groupLevel returns what a groupRule stores of the level.
func (l *legacy) groupLevel() int {
	if l.level != 0 {
		return 0
	}
	return thirdLevel
}

// levelOfGroups reads what groupLevel has stored.
func levelOfGroups(stored int) int { return max(secondLevel, stored) }

// localRule is set in the ids of the rules of earlier levels. At those, each copy reads
// the fingerprints by itself and at its own pace, so snapshots leave them out.
const localRule ruleID = 1 << 31

func (id ruleID) atLevel(level int) ruleID {
	if level < thirdLevel {
		return id | localRule
	}
	return id &^ localRule
}

func (id ruleID) isShared() bool { return id != 0 && id&localRule == 0 }

// FindKeylessIn is FindKeyless for one tube, which need not exist. It lets a copy that reads
// its own keys catch up before a put.
func (s *Scheduler) FindKeylessIn(name string, visit func(*Job) bool) (searching bool) {
	t, budget := s.tubes.byName[name], searchStep
	if t == nil {
		return false
	}
	found, _ := s.findKeyless(t, &budget, visit)
	return !found && t.keys != nil && t.keys.position != 0
}

// forgetAbsentTubes is for a scheduler that was loaded at the latest level, and goes on at a
// lower one. Its paused tubes must exist there.
func (ts *tubeSet) forgetAbsentTubes() {
	ts.legacy.forgetsTubes = true
	for _, r := range ts.absentPauses() {
		ts.tubeNamed(r.name).keepsPause = true
	}
	for number := range ts.records.byNumber.len {
		if r := ts.records.byNumber.at(number); r != nil && ts.byNumber.at(r.number) == nil {
			ts.forget(r)
		} else if r != nil {
			ts.records.remove(r)
		}
	}
}

// KeepPause makes a paused tube last until its pause ends, even without jobs or clients.
// Only the levels that forget tubes heed it.
func (s *Scheduler) KeepPause(name string) {
	if t := s.tubes.byName[name]; t != nil && t.resumeAt != 0 {
		s.tubes.copyForSnapshot(t)
		t.keepsPause = true
	}
}

// staysForPause is asked before an unused tube is removed. At the levels that forget tubes,
// it ends a pause that does not keep its tube.
func (ts *tubeSet) staysForPause(t *tube) bool {
	if !ts.legacy.forgetsTubes {
		return false
	}
	if t.resumeAt != 0 && !t.keepsPause {
		ts.setPause(t, 0)
	}
	return t.keepsPause
}
