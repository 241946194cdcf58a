// Package schedule works out when a recurring put is due.
package schedule

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"
	_ "time/tzdata" // an empty container has no zone files

	"github.com/robfig/cron/v3"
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
	expression string
	zone       *time.Location
	// Either every is set, or spec. The zone's local time is passed to spec as if it
	// were UTC, since the cron library skips runs where the clock jumps.
	every time.Duration
	spec  *cron.SpecSchedule
}

const maxInterval = 365 * 24 * time.Hour

// Parse reads five cron fields, or a descriptor such as @hourly or @every 30s.
func Parse(expression string, zone *time.Location) (Times, error) {
	fields := strings.Fields(expression)
	expression = strings.Join(fields, " ")
	if strings.Contains(expression, "TZ=") {
		return Times{}, errors.New("the zone belongs in timezone")
	}
	t := Times{expression: expression, zone: zone}
	if text, ok := strings.CutPrefix(expression, "@every "); ok {
		every, err := time.ParseDuration(text)
		if t.every = every; err != nil || every < time.Second || every > maxInterval || every%time.Second != 0 {
			return Times{}, fmt.Errorf("the interval is not a whole number of seconds, such as 30s or 1h30m, up to %.0fh", maxInterval.Hours())
		}
		return t, nil
	}
	var err error
	if t.spec, err = parseCrontab(fields); err != nil {
		return Times{}, err
	}
	// The parser looks five years ahead, and the five years from this date include a
	// leap day.
	if t.Next(time.Date(2000, time.January, 1, 0, 0, 0, 0, zone)).IsZero() {
		return Times{}, errors.New("no date matches it")
	}
	return t, nil
}

// String returns the expression.
func (t Times) String() string { return t.expression }

// Zone returns the time zone.
func (t Times) Zone() *time.Location { return t.zone }

// Next returns the first time after the given one, or zero if there is none.
//
// When daylight saving changes, an expression that names certain hours follows
// the local clock: a time that comes twice runs once, and one that is skipped
// runs as soon as the clock has jumped. Any other expression keeps its usual
// intervals.
func (t Times) Next(after time.Time) time.Time {
	const allHours = 1<<24 - 1
	switch after = after.In(t.zone).Truncate(time.Second); {
	case t.every > 0:
		return after.Add(t.every)
	case t.spec.Hour&allHours == allHours:
		return t.firstMatching(after.Add(time.Second))
	}
	for wall := t.spec.Next(wallClock(after)); !wall.IsZero(); wall = t.spec.Next(wall) {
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
		wall := t.spec.Next(wallClock(at).Add(-time.Second))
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

// Checksum tells whether a schedule's times have been changed.
func (t Times) Checksum() uint32 {
	text, _ := t.MarshalText()
	return crc32.ChecksumIEEE(text)
}

// MarshalText writes the zone, a space and the expression.
func (t Times) MarshalText() ([]byte, error) {
	return []byte(t.zone.String() + " " + t.expression), nil
}

// UnmarshalText reads what MarshalText wrote.
func (t *Times) UnmarshalText(text []byte) error {
	name, expression, _ := strings.Cut(string(text), " ")
	zone, err := time.LoadLocation(name)
	if err == nil {
		*t, err = Parse(expression, zone)
	}
	return err
}
