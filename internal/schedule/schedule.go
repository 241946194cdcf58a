// Package schedule works out when a recurring put is due.
package schedule

import (
	"errors"
	"fmt"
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
	spec       cron.Schedule
	// naive tells that spec is to be given the zone's clock as if it were UTC.
	naive bool
}

// Parse reads five cron fields, or a descriptor such as @hourly or @every 30s.
func Parse(expression string, zone *time.Location) (Times, error) {
	fields := strings.Fields(expression)
	expression = strings.Join(fields, " ")
	if strings.Contains(expression, "TZ=") {
		return Times{}, errors.New("the zone belongs in timezone")
	}
	if text, ok := strings.CutPrefix(expression, "@every "); ok {
		if d, err := time.ParseDuration(text); err == nil && (d < time.Second || d%time.Second != 0) {
			return Times{}, fmt.Errorf("%s is not a whole number of seconds, from 1 up", text)
		}
	}
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	spec, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return Times{}, err
	}
	t := Times{expression: expression, zone: zone, spec: spec}
	if sets, ok := spec.(*cron.SpecSchedule); ok {
		const allHours = 1<<24 - 1
		if sets.Location, t.naive = zone, sets.Hour&allHours != allHours; t.naive {
			sets.Location = time.UTC
		}
	}
	// The parser looks five years ahead, and from here that takes in a leap day.
	if t.Next(time.Date(2000, time.January, 1, 0, 0, 0, 0, zone)).IsZero() {
		return Times{}, errors.New("no date matches it")
	}
	return t, nil
}

// sundayAsZero rewrites days of the week, since crontabs have Sunday as 7 too.
func sundayAsZero(field string) string {
	days := strings.Split(field, ",")
	for i, day := range days {
		if from, ok := strings.CutSuffix(day, "-7"); day == "7" || day == "7-7" {
			days[i] = "0"
		} else if ok {
			days[i] = from + "-6,0"
		}
	}
	return strings.Join(days, ",")
}

// String returns the expression.
func (t Times) String() string { return t.expression }

// Zone returns the time zone.
func (t Times) Zone() *time.Location { return t.zone }

// Next returns the first time after the given one, or zero if there is none.
//
// When daylight saving changes, an expression that names certain hours keeps to
// the clock on the wall: a time that comes twice counts once, and one that is
// left out counts when the clock has jumped. Any other keeps its rhythm.
func (t Times) Next(after time.Time) time.Time {
	after = after.In(t.zone)
	if !t.naive {
		return t.spec.Next(after)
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

// firstReaching returns the first moment at which the zone's clock reads the
// given time or later.
func (t Times) firstReaching(wall time.Time) time.Time {
	// No zone is a whole day from UTC, so this starts before that moment.
	for at := wall.Add(-24 * time.Hour).In(t.zone); ; {
		_, end := at.ZoneBounds()
		next := at.Add(max(0, wall.Sub(wallClock(at))))
		if end.IsZero() || next.Before(end) {
			return next
		}
		at = end
	}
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
