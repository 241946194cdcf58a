package schedule_test

import (
	"strings"
	"testing"
	"time"

	"beanpole/internal/config/schedule"
)

// dates returns the days of the first runs after 2026, as many as want has.
func dates(times schedule.Times, want string) string {
	var got []string
	at := time.Date(2026, time.December, 31, 23, 59, 0, 0, time.UTC)
	for range strings.FieldsSeq(want) {
		at = times.Next(at)
		got = append(got, at.Format(time.DateOnly))
	}
	return strings.Join(got, " ")
}

// The 1st of January 2027 is a Friday.
func TestDatesOfExpressions(t *testing.T) {
	for expression, want := range map[string]string{
		"0 6 20,* * WED":        "2027-01-01 2027-01-02 2027-01-03",
		"0 6 20 * 3,*":          "2027-01-01 2027-01-02 2027-01-03",
		"0 6 * * Sunday":        "2027-01-03 2027-01-10",
		"0 6 * * tues,Thurs":    "2027-01-05 2027-01-07",
		"0 6 1 April,Sept *":    "2027-04-01 2027-09-01",
		"0 6 * * fri-mon":       "2027-01-01 2027-01-02 2027-01-03 2027-01-04 2027-01-08",
		"0 6 * * fri-tue/2":     "2027-01-01 2027-01-03 2027-01-05 2027-01-08",
		"0 6 * * 7-1":           "2027-01-03 2027-01-04 2027-01-10",
		"0 6 1 dec-feb *":       "2027-01-01 2027-02-01 2027-12-01",
		"0 23-1 1 * *":          "2027-01-01 2027-01-01 2027-01-01 2027-02-01",
		"0 6 L * *":             "2027-01-31 2027-02-28 2027-03-31 2027-04-30",
		"0 6 15,L feb *":        "2027-02-15 2027-02-28 2028-02-15 2028-02-29",
		"0 6 L * mon#1":         "2027-01-04 2027-01-31 2027-02-01",
		"0 6 * * TUE#2":         "2027-01-12 2027-02-09 2027-03-09",
		"0 6 ? * 7#1":           "2027-01-03 2027-02-07",
		"0 6 * * 5L":            "2027-01-29 2027-02-26",
		"0 6 * * SUN#L":         "2027-01-31 2027-02-28 2027-03-28",
		"0 6 * feb mon#5":       "2044-02-29 2072-02-29 2112-02-29",
		"0 6 25 12 */7":         "2033-12-25 2039-12-25",
		"@every 1d":             "2027-01-01 2027-01-02",
		"@every 2d12h":          "2027-01-03 2027-01-05",
		"0 6 * * monday-sunday": "2027-01-01 2027-01-02 2027-01-03 2027-01-04",
	} {
		times, err := schedule.Parse(expression, time.UTC)
		if err != nil {
			t.Errorf("%s: %v", expression, err)
			continue
		}
		if got := dates(times, want); got != want {
			t.Errorf("%s runs on %s, want %s", expression, got, want)
		}
		text, _ := times.MarshalText()
		if copied := parse(t, "UTC", strings.TrimPrefix(string(text), "UTC ")); dates(copied, want) != want || copied.Checksum() != times.Checksum() {
			t.Errorf("%q comes back as %s", text, dates(copied, want))
		}
	}
}

func TestAZoneOfAnotherHostKeepsItsText(t *testing.T) {
	for _, name := range []string{"posix/Nowhere", "Head office/Local time", "../outside"} {
		times := parse(t, name, "0 6 * * *")
		if text, _ := times.MarshalText(); string(text) != name+" 0 6 * * *" || times.Zone().String() != name {
			t.Errorf("%q comes back as %q, in %q", name, text, times.Zone())
		}
		if next := times.Next(time.Now()); !next.IsZero() {
			t.Errorf("in %q, the next run is guessed to be at %v", name, next)
		}
	}
}
