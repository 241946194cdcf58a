package tube

import "slices"

// Groups, expiry and pools decide which job a worker gets, so all copies of a scheduler must
// change over to new rules at the same step. They therefore do it by timers.
// One timer reviews the tubes, which then take up their new
// rules. A tube with jobs goes on to rescan those by a timer of its own.

// reviewStep is the work that SetPolicies does at once, in timers.
const reviewStep = 1024

// A rescan is the visit to each of a tube's jobs that follows a change of its rules.
// Snapshots store it.
type rescan struct {
	Due     Time
	Regroup bool // the group rule has changed, so the tube gives out no job until the end
	Reread  bool // even its paths have
	State   State
	Cursor  Cursor
}

// These three methods allow for nil.

func (x *rescan) regroups() bool  { return x != nil && x.Regroup }
func (x *rescan) readsKeys() bool { return x != nil && x.Reread }

func (x *rescan) alarm() Time {
	if x == nil {
		return Never
	}
	return x.Due
}

func (rule *groupRule) equal(other *groupRule) bool {
	return rule.servesLike(other) && rule.MaxJobs == other.MaxJobs && slices.Equal(rule.named, other.named)
}

// servesLike reports whether two rules give out the same jobs. MaxJobs concerns only puts.
func (rule *groupRule) servesLike(other *groupRule) bool {
	return rule.namesLike(other) && rule.Ordered == other.Ordered && rule.named.servesLike(other.named) &&
		rule.Concurrency == other.Concurrency && rule.Rate == other.Rate && rule.Period == other.Period
}

// namesLike reports whether two rules put each job in the same group.
func (rule *groupRule) namesLike(other *groupRule) bool {
	return slices.Equal(rule.By, other.By) && rule.KeyLevel == other.KeyLevel
}

// hasReviewedRules reports whether a policy has rules for groups or expiry.
func hasReviewedRules(p Policy) bool { return len(p.GroupBy) > 0 || p.Ordered || p.ExpireAfter > 0 }

// needsReview reports whether any tube may get other rules for groups or expiry.
func needsReview(old, next []Policy, l *legacy) bool {
	same := func(a, b Policy) bool {
		return a.Match == b.Match && a.ExpireAfter == b.ExpireAfter && a.ExpireTo == b.ExpireTo && a.ExpiryByDefault == b.ExpiryByDefault &&
			(l.patternsExpireAll || a.DeadLetter == b.DeadLetter) &&
			new(a.groupRule(l)).equal(new(b.groupRule(l)))
	}
	return (slices.ContainsFunc(old, hasReviewedRules) || slices.ContainsFunc(next, hasReviewedRules)) && !slices.EqualFunc(old, next, same)
}

// rules returns those that are in force in a tube, which may lag behind its policy.
func (t *tube) rules() (groups groupRule, expiry expiryRule) {
	if t.groups != nil {
		groups = t.groups.rule
	}
	if t.expiry != nil {
		expiry = t.expiry.rule
	}
	return groups, expiry
}

func (t *tube) setRules(groups groupRule, expiry expiryRule) {
	if t.groups != nil || groups.enabled() {
		t.groupSet().rule = groups
		t.groups.rearmMeters()
	}
	if t.keys == nil && len(groups.By) > 0 {
		t.keys = new(tubeKeys)
	}
	if t.keys != nil {
		t.keys.rules.Group = groups.keyRule()
	}
	if t.expiry != nil || expiry.After > 0 {
		t.expiryState().rule = expiry
	}
	if groups.enabled() {
		t.turns.Remove(&t.whole)
	} else {
		t.turns.Set(&t.whole)
	}
}

func (t *tube) groupSet() *groupSet {
	if t.groups == nil {
		t.groups = new(groupSet)
	}
	return t.groups
}

func (t *tube) expiryState() *expiry {
	if t.expiry == nil {
		t.expiry = &expiry{jobs: queue{index: byExpiry}, due: Never}
	}
	return t.expiry
}

// adoptRules puts the rules of a tube's policy and its pools in force, and begins a rescan
// if its jobs need one.
func (ts *tubeSet) adoptRules(t *tube) {
	ts.copyForSnapshot(t)
	ts.pools.review(t)
	oldGroups, oldExpiry := t.rules()
	groups, expiry := t.policy().groupRule(&ts.legacy), ts.expiryRule(t)
	if !groups.enabled() {
		groups = groupRule{}
	}
	t.setRules(groups, expiry)
	regroup := !groups.servesLike(&oldGroups)
	if t.stats.Jobs.Total() > 0 && (regroup || !expiry.coversLike(oldExpiry)) {
		reread := !groups.namesLike(&oldGroups) || groups.enabled() != oldGroups.enabled()
		t.rescan = &rescan{Due: ts.now, Regroup: regroup || t.rescan.regroups(), Reread: reread || t.rescan.readsKeys()}
	}
	ts.rearm(t)
}

// review goes on with the review of the tubes, and returns the budget that is left.
// It begins each tube's rescan too, so that a small change is over at once.
func (lc *lifecycle) review(budget int) int {
	ts := lc.tubes
	for ; budget > 0 && ts.unreviewed != nil; budget-- {
		t := ts.unreviewed
		ts.unreviewed = t.neighbours[after]
		ts.adoptRules(t)
		for t.rescan != nil && budget > 0 {
			budget -= lc.rescanJob(t)
		}
		lc.watchers.maybeServe(t)
	}
	ts.reviewDue = lc.now
	return budget
}

func (ts *tubeSet) reviewAlarm() Time {
	if ts.unreviewed == nil {
		return Never
	}
	return ts.reviewDue
}

// rescanJob takes a rescan to its next job, and returns what that cost, in timers.
// A job that changes its state meanwhile is indexed as it enters the new one.
func (lc *lifecycle) rescanJob(t *tube) (cost int) {
	const bytesPerTimer = 2048
	defer lc.tubes.rearm(t)
	x := t.rescan
	x.Due = lc.now // other timers that have come due go first
	for ; x.State < states; x.State, x.Cursor = x.State+1, (Cursor{}) {
		r := t.queues[x.State].firstAfter(&lc.jobs, x.Cursor.key())
		if r == 0 {
			continue
		}
		j := lc.jobs.at(r)
		x.Cursor = j.key().cursor()
		lc.store.copyForSnapshot(r)
		if x.Regroup {
			lc.groups.leave(t, r)
			lc.groups.enter(t, r)
		}
		if t.expiry != nil {
			lc.store.indexExpiry(t, r)
		}
		return 1 + int(j.size)/bytesPerTimer
	}
	if t.rescan = nil; x.Reread && t.regrouping() {
		lc.keyless.scan(t)
	}
	lc.watchers.maybeServe(t)
	return 1
}
