// Package schedule works out when a recurring put is due.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // an empty container has no zone files

	"beanpole/internal/config/units"
)

// A Schedule is a job that the server puts at set times.
type Schedule struct {
	Name          string
	Times         Times
	Tube          string
	Priority, TTR uint32
	Body          []byte
}

// Times are those that a cron expression names in a time zone.
type Times struct {
	expression  string
	zone        *time.Location
	zoneMissing bool // on this host, so zone has nothing but the name
	// Either every is set, or calendar.
	every    time.Duration
	calendar *calendar

	mark string // comes before the expression in the stored text
}

const maxIntervalDays = 365

// Parse reads five cron fields, or a descriptor such as @hourly or @every 30s.
func Parse(expression string, zone *time.Location) (Times, error) {
	t, err := parse(expression)
	t.zone, t.mark = zone, markFor(t)
	return t, err
}

// parse leaves the zone to its caller.
func parse(expression string) (Times, error) {
	t := Times{expression: strings.Join(strings.Fields(expression), " ")}
	if strings.Contains(t.expression, "TZ=") {
		return Times{}, errors.New("the zone belongs in timezone")
	}
	if text, ok := strings.CutPrefix(t.expression, "@every "); ok {
		every, err := units.ParseDuration(text)
		if err != nil || every < time.Second || every > maxIntervalDays*units.Day || every%time.Second != 0 {
			return Times{}, fmt.Errorf("the interval is not a whole number of seconds, such as 30s, 1h30m or 2d, up to %dd", maxIntervalDays)
		}
		t.every = every
		return t, nil
	}
	c, err := parseCrontab(t.expression)
	if err != nil {
		return Times{}, err
	}
	t.calendar = c
	return t, nil
}

// String returns the expression.
func (t Times) String() string { return t.expression }

// Zone returns the time zone.
func (t Times) Zone() *time.Location { return t.zone }

// Next returns the first time after the given one, or zero if there is none. It
// follows this host's data for the zone, so two hosts may disagree.
//
// When daylight saving changes, an expression that names certain hours follows
// the local clock: a time that comes twice runs once, and one that is skipped
// runs as soon as the clock has jumped. Any other expression keeps its usual
// intervals.
func (t Times) Next(after time.Time) time.Time {
	switch after = after.In(t.zone).Truncate(time.Second); {
	case t.every > 0:
		return after.Add(t.every)
	case t.zoneMissing:
		return time.Time{}
	case t.calendar.hours == hourField.all():
		return t.firstMatching(after.Add(time.Second))
	}
	for wall := t.calendar.next(wallClock(after)); !wall.IsZero(); wall = t.calendar.next(wall) {
		if next := t.firstReaching(wall); next.After(after) {
			return next
		}
	}
	return time.Time{}
}

func wallClock(at time.Time) time.Time {
	_, offset := at.Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// firstMatching returns the first moment, from the given one on, at which the
// zone's clock fits the expression.
func (t Times) firstMatching(at time.Time) time.Time {
	for {
		wall := t.calendar.next(wallClock(at).Add(-time.Second))
		if wall.IsZero() {
			return wall
		}
		next, reached := runClock(at, wall)
		if at = next; reached {
			return at
		}
	}
}

// firstReaching returns the first moment at which the zone's clock reads the
// given time or later.
func (t Times) firstReaching(wall time.Time) time.Time {
	// No zone is a whole day from UTC, so this starts before that moment.
	at := wall.Add(-24 * time.Hour).In(t.zone)
	for reached := false; !reached; {
		at, reached = runClock(at, wall)
	}
	return at
}

// runClock goes on until a zone's clock reads the given time, or may be changed.
func runClock(at, wall time.Time) (next time.Time, reached bool) {
	next = at.Add(max(0, wall.Sub(wallClock(at))))
	_, end := at.ZoneBounds()
	if end.IsZero() {
		return next, true
	}
	// Past a zone's table of changes, ZoneBounds ends a leap year a day early.
	if !end.After(at) {
		end = end.Add(24 * time.Hour)
	}
	if next.Before(end) {
		return next, true
	}
	return end, false
}
