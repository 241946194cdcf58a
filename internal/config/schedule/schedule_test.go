package schedule_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"beanpole/internal/config/schedule"
)

const layout = "2006-01-02 15:04:05 -0700"

func parse(t *testing.T, zone, expression string) (times schedule.Times) {
	t.Helper()
	if err := times.UnmarshalText([]byte(zone + " " + expression)); err != nil {
		t.Fatal(err)
	}
	return times
}

func TestNextRuns(t *testing.T) {
	for _, c := range []struct {
		name, zone, expression string
		times                  []string // the start, and then the runs
	}{
		{"a zone", "Europe/Moscow", "0 9 * * *", []string{
			"2027-01-01 06:00:00 +0000", "2027-01-02 09:00:00 +0300"}},
		{"a zone off the hour", "Asia/Kathmandu", "@hourly", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-01 06:00:00 +0545", "2027-01-01 07:00:00 +0545"}},
		{"an interval", "UTC", "@every 1m30s", []string{
			"2027-01-01 00:00:07 +0000", "2027-01-01 00:01:37 +0000", "2027-01-01 00:03:07 +0000"}},
		{"Sunday as 7", "UTC", "0 0 * * 7", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-03 00:00:00 +0000", "2027-01-10 00:00:00 +0000"}},
		{"a range up to Sunday", "UTC", "0 0 * * 6-7", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-02 00:00:00 +0000", "2027-01-03 00:00:00 +0000", "2027-01-09 00:00:00 +0000"}},
		{"steps up to Sunday", "UTC", "0 0 * * 5-7/2", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-03 00:00:00 +0000", "2027-01-08 00:00:00 +0000"}},
		{"steps that miss Sunday", "UTC", "0 0 * * 4-7/2", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-02 00:00:00 +0000", "2027-01-07 00:00:00 +0000"}},
		{"either kind of day", "UTC", "0 0 2 * mon", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-02 00:00:00 +0000", "2027-01-04 00:00:00 +0000"}},
		{"both kinds, as one starts with a star", "UTC", "0 0 */2 * mon", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-11 00:00:00 +0000", "2027-01-25 00:00:00 +0000"}},
		{"a month's first Sunday", "UTC", "0 0 1-7 * */7", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-03 00:00:00 +0000", "2027-02-07 00:00:00 +0000"}},
		{"a weekend by name", "UTC", "0 0 * * Sat-Sun", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-02 00:00:00 +0000", "2027-01-03 00:00:00 +0000", "2027-01-09 00:00:00 +0000"}},
		{"named steps up to Sunday", "UTC", "0 0 * * fri-7/2", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-03 00:00:00 +0000", "2027-01-08 00:00:00 +0000"}},
		{"Sunday to Sunday", "UTC", "0 0 * * sun-sun", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-03 00:00:00 +0000", "2027-01-10 00:00:00 +0000"}},
		{"steps of a whole field", "UTC", "*/60 */24 * * *", []string{
			"2027-01-01 00:00:00 +0000", "2027-01-02 00:00:00 +0000"}},
		{"a leap day", "UTC", "0 0 29 2 *", []string{
			"2028-02-29 00:00:00 +0000", "2032-02-29 00:00:00 +0000"}},
		{"the end of a leap year, past a zone's table", "Europe/Berlin", "0 12 * * *", []string{
			"2040-12-30 12:00:00 +0100", "2040-12-31 12:00:00 +0100", "2041-01-01 12:00:00 +0100"}},

		{"a time that is left out", "Europe/Berlin", "30 2 * * *", []string{
			"2027-03-27 02:30:00 +0100", "2027-03-28 03:00:00 +0200", "2027-03-29 02:30:00 +0200"}},
		{"several that are left out", "Europe/Berlin", "0,30 2,3 * * *", []string{
			"2027-03-28 00:00:00 +0100", "2027-03-28 03:00:00 +0200", "2027-03-28 03:30:00 +0200"}},
		{"a midnight that is left out", "America/Santiago", "@daily", []string{
			"2027-09-04 00:00:00 -0400", "2027-09-05 01:00:00 -0300", "2027-09-06 00:00:00 -0300"}},
		{"a time that comes twice", "Europe/Berlin", "30 2 * * *", []string{
			"2027-10-30 02:30:00 +0200", "2027-10-31 02:30:00 +0200", "2027-11-01 02:30:00 +0100"}},
		{"a start between the two", "America/New_York", "30 1 * * *", []string{
			"2027-11-07 01:10:00 -0500", "2027-11-08 01:30:00 -0500"}},
		{"a rhythm in spring", "Europe/Berlin", "*/30 * * * *", []string{
			"2027-03-28 01:30:00 +0100", "2027-03-28 03:00:00 +0200", "2027-03-28 03:30:00 +0200"}},
		{"a rhythm in autumn", "Europe/Berlin", "30 * * * *", []string{
			"2027-10-31 02:30:00 +0200", "2027-10-31 02:30:00 +0100", "2027-10-31 03:30:00 +0100"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			times := parse(t, c.zone, c.expression)
			at, err := time.Parse(layout, c.times[0])
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range c.times[1:] {
				if at = times.Next(at); at.Format(layout) != want {
					t.Fatalf("got %s, want %s", at.Format(layout), want)
				}
			}
		})
	}
}

// The oracle watches a zone's clock for a year, a quarter of an hour at a time.
// The zones change at midnight, by half an hour, by two, and in the south.
func TestNextAgreesWithWatchingTheClock(t *testing.T) {
	const step = 15 * time.Minute
	reading := func(at time.Time) time.Time {
		return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), 0, 0, time.UTC)
	}
	for _, zone := range []string{
		"Europe/Berlin", "America/Havana", "America/Santiago", "Asia/Beirut", "America/Nuuk",
		"Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "Africa/Casablanca",
	} {
		for _, c := range []struct {
			expression string
			rhythm     bool
			names      func(wall time.Time) bool
		}{
			{"@daily", false, func(w time.Time) bool { return w.Hour() == 0 && w.Minute() == 0 }},
			{"15,45 1-3,23 * * *", false, func(w time.Time) bool {
				return slices.Contains([]int{1, 2, 3, 23}, w.Hour()) && w.Minute()%30 == 15
			}},
			{"@hourly", true, func(w time.Time) bool { return w.Minute() == 0 }},
			{"15 * * * sun", true, func(w time.Time) bool { return w.Minute() == 15 && w.Weekday() == time.Sunday }},
			{"0 * * * mon", true, func(w time.Time) bool { return w.Minute() == 0 && w.Weekday() == time.Monday }},
			{"0 * 1 * *", true, func(w time.Time) bool { return w.Minute() == 0 && w.Day() == 1 }},
		} {
			times := parse(t, zone, c.expression)
			last := time.Date(2028, time.January, 1, 0, 0, 0, 0, times.Zone())
			furthest := reading(last)
			for at := last.Add(step); at.Year() == 2028; at = at.Add(step) {
				due := c.rhythm && c.names(reading(at))
				for !c.rhythm && furthest.Before(reading(at)) {
					furthest = furthest.Add(step)
					due = due || c.names(furthest)
				}
				if !due {
					continue
				}
				if got := times.Next(last); !got.Equal(at) {
					t.Errorf("%s in %s after %v: got %v, want %v", c.expression, zone, last, got, at)
				}
				last = at
			}
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for expression, want := range map[string]string{
		"":                       "empty",
		"0 * * * * *":            "expected exactly 5 fields",
		"60 * * * *":             `the minute: "60" is not a number from 0 to 59`,
		"0 0 * * 8":              `the day of the week: "8" is not a number from 0 to 7, or a name such as mon`,
		"*/0 * * * *":            "positive",
		"*/90 * * * *":           "a step of 90 is more than the 60 minutes of an hour",
		"0 1,*/36 * * *":         "a step of 36 is more than the 24 hours of a day",
		"0 0 */45 * *":           "@every",
		"0 0 * * 1-7/14":         "a step of 14",
		"0 0 31 4 *":             "no date matches",
		", * * * *":              "no date matches",
		"@reboot":                "a cluster has no single start",
		"@every 0s":              "whole number of seconds",
		"@every -1m":             "whole number of seconds",
		"@every 1500ms":          "whole number of seconds",
		"@every 1y":              "such as 30s",
		"@every 2500000h":        "up to 365d",
		"@often":                 "want @hourly",
		"*/x * * * *":            `the step in "*/x" is not a positive whole number`,
		"1-2-3 * * * *":          `the minute: "2-3" is not a number`,
		"0 0 15W * *":            `the day of the month: "15w" is not a number from 1 to 31`,
		"0 0 * Mai *":            `the month: "mai" is not a number from 1 to 12, or a name such as feb`,
		"0 0 * * TUE#6":          "from TUE#1 to TUE#5",
		"0 0 * * L":              "TUE#L for the last",
		"TZ=Asia/Tokyo":          "belongs in timezone",
		"CRON_TZ=UTC 0 0 * * * ": "belongs in timezone",
	} {
		if _, err := schedule.Parse(expression, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", expression, err, want)
		}
	}
}

// Logs hold checksums, so they must never change.
func TestChecksumFollowsZoneAndExpression(t *testing.T) {
	sum := parse(t, "UTC", "0 3 * * *").Checksum()
	if spaced := parse(t, "UTC", " 0  3\t* * *").Checksum(); sum != 0x3d9d7109 || spaced != sum {
		t.Errorf("got %#x, and %#x with more spaces", sum, spaced)
	}
	if parse(t, "UTC", "0 4 * * *").Checksum() == sum || parse(t, "Asia/Tokyo", "0 3 * * *").Checksum() == sum {
		t.Error("other times have the same checksum")
	}
}
