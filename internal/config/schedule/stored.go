package schedule

import (
	_ "embed"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

// Times are stored and replicated as text, and a text keeps its meaning for good.
// The few expressions that the first release misread therefore have two texts: the
// plain one names the times that it ran at, and one with this mark the right ones.
const correctedMark = "v2 "

// firstHorizon is how many years ahead the first release looks for a run.
const firstHorizon = 5

// firstZones has the names in the first release's own zone database. A node of that
// release exits over any other name, unless its host has a file for it.
//
//go:embed first_zones.txt
var firstZones string

// FitsFirstRelease reports whether the first release, on any host, reads the text
// of these times as this program does.
func (t Times) FitsFirstRelease() bool {
	return !t.newSyntax && !t.corrected && slices.Contains(strings.Fields(firstZones), t.zone.String())
}

// firstReading returns the calendar that the first release makes of an expression.
func (c *crontab) firstReading() *calendar {
	first := c.calendar
	first.bothDays, first.horizon = c.bothDays || c.dayWildcard, firstHorizon
	return &first
}

// misreadAtFirst reports whether the first release leaves out some of the runs.
func (c *crontab) misreadAtFirst() bool {
	// Dates fall on the same days of the week every 28 years.
	const firstYear, lastYear = 2001, 2028
	if first := c.firstReading(); first.bothDays != c.bothDays {
		for date := newYear(firstYear); date.Year() <= lastYear; date = date.AddDate(0, 0, 1) {
			if first.hasDate(date) != c.hasDate(date) {
				return true
			}
		}
	}
	for year := firstYear; year <= lastYear; year++ {
		if c.next(newYear(year).Add(-time.Second)).Year() >= year+firstHorizon {
			return true
		}
	}
	return false
}

// Checksum tells whether a schedule's times have been changed.
func (t Times) Checksum() uint32 {
	text, _ := t.MarshalText()
	return crc32.ChecksumIEEE(text)
}

// MarshalText writes the zone, a space and the expression.
func (t Times) MarshalText() ([]byte, error) {
	if t.corrected {
		return []byte(t.zone.String() + " " + correctedMark + t.expression), nil
	}
	return []byte(t.zone.String() + " " + t.expression), nil
}

// UnmarshalText reads what MarshalText wrote, on whichever host. Whether it succeeds
// depends on the text alone: in a zone that this host lacks, the times keep their
// text, but have no Next.
func (t *Times) UnmarshalText(text []byte) error {
	// A host may have a zone with a space in its name.
	for i, char := range text {
		if char != ' ' {
			continue
		}
		expression, marked := strings.CutPrefix(string(text[i+1:]), correctedMark)
		if times, err := parse(expression, !marked); err == nil {
			name := string(text[:i])
			if times.zone, err = time.LoadLocation(name); err != nil {
				times.zone, times.zoneMissing = time.FixedZone(name, 0), true
			}
			*t = times
			return nil
		}
	}
	return fmt.Errorf("%.100q is not a zone and a cron expression", text)
}
