package server

import (
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/engine"
	"beanpole/tube"
)

// Each kind of notice gets this many lines in a period, and one more that counts the rest.
const (
	noticeLines  = 20
	noticePeriod = 10 * tube.Second
)

// notices logs the jobs that policies take out of their tubes, and those that were deleted
// too late. Each kind has a limit of its own, so that a flood of one hides no other.
type notices struct {
	log zerolog.Logger
	now *tube.Time // the server's
	// since is when a node started. It replays its log, whose earlier events are no news.
	since                             tube.Time
	deadLetters, moved, deleted, late noticeKind
}

type noticeKind struct {
	message        string
	until          tube.Time // the end of its period
	lines, leftOut int
}

func newNotices(log zerolog.Logger, now *tube.Time) *notices {
	return &notices{
		log: log, now: now,
		deadLetters: noticeKind{message: "used up its attempts, and is now a dead letter"},
		moved:       noticeKind{message: "expired, and was moved"},
		deleted:     noticeKind{message: "expired, and was deleted"},
		late:        noticeKind{message: "timed out before its worker was done, and may run twice"},
	}
}

func (n *notices) add(notice tube.Notice) {
	if notice.At < n.since {
		return
	}
	kind := &n.moved
	if notice.Kind == tube.EventDeadLetter {
		kind = &n.deadLetters
	} else if notice.To == "" {
		kind = &n.deleted
	}
	if !n.admit(kind) {
		return
	}
	line := n.log.Warn().Uint64("job", notice.Job).Str("tube", notice.Tube)
	if notice.To != "" {
		line.Str("to", notice.To)
	}
	line.Msg("a job " + kind.message)
}

func (n *notices) addLateDelete(o *engine.Overrun, took tube.Time) {
	if !n.admit(&n.late) {
		return
	}
	line := n.log.Warn().Uint64("job", o.Job).Str("tube", o.Tube)
	if o.Class != "" {
		line.Str("class", o.Class)
	}
	line.Stringer("allowed", time.Duration(o.Until-o.From).Round(time.Millisecond)).Stringer("took", time.Duration(took).Round(time.Millisecond)).
		Str("raise", o.Framework.TimeSetting()+", or the policy hold_for").Msg("a job " + n.late.message)
}

// admit counts a line, and reports whether it is to be written.
func (n *notices) admit(kind *noticeKind) bool {
	if *n.now >= kind.until {
		n.count(kind)
		kind.until, kind.lines = *n.now+noticePeriod, 0
	}
	if kind.lines == noticeLines {
		kind.leftOut++
		return false
	}
	kind.lines++
	return true
}

// countBy logs how many lines were left out in the periods that end by some time. It
// returns when to call it next.
func (n *notices) countBy(at tube.Time) (next tube.Time) {
	next = tube.Never
	for _, kind := range [...]*noticeKind{&n.deadLetters, &n.moved, &n.deleted, &n.late} {
		if kind.until <= at {
			n.count(kind)
		} else if kind.leftOut > 0 {
			next = min(next, kind.until)
		}
	}
	return next
}

func (n *notices) count(kind *noticeKind) {
	if kind.leftOut > 0 {
		n.log.Warn().Int("jobs", kind.leftOut).Msg("left out more lines of the kind: a job " + kind.message)
		kind.leftOut = 0
	}
}
