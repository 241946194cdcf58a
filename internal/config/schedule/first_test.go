package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
)

// Whatever the first release accepts must be accepted, and its stored text must name
// the same runs. The rest, and whatever it misreads, must not reach its nodes.
func TestAgainstTheFirstReleasesParser(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	accepted, corrected, newSyntax := 0, 0, 0
	for range 4000 {
		expression := randomExpression(random)
		times, err := Parse(expression, time.UTC)
		first, firstErr := parseAtFirst(strings.Fields(expression))
		if firstErr != nil || first.Next(newYear(2000)).IsZero() {
			switch {
			case err == nil && times.FitsFirstRelease():
				t.Fatalf("%q is said to fit the first release, which refuses it: %v", expression, firstErr)
			case err == nil:
				newSyntax++
			case strings.Contains(err.Error(), "strconv"):
				t.Fatalf("%q: %v", expression, err)
			}
			continue
		}
		var stored Times
		if err != nil || stored.UnmarshalText([]byte("UTC "+expression)) != nil {
			t.Fatalf("%q is no longer accepted: %v", expression, err)
		}
		same := true
		for year := 2001; year <= 2028; year++ {
			for _, at := range []time.Time{newYear(year + 1).Add(-time.Minute), newYear(year).Add(time.Duration(random.Int64N(3e16)))} {
				want := first.Next(at)
				if got := stored.Next(at); !got.Equal(want) {
					t.Fatalf("the stored %q runs after %v at %v, want %v", expression, at, got, want)
				}
				same = same && times.Next(at).Equal(want)
			}
		}
		// The samples may miss a difference that is confined to a few days.
		for at := newYear(2004); same && !times.FitsFirstRelease() && at.Year() == 2004; at = at.AddDate(0, 0, 1) {
			same = times.Next(at).Equal(first.Next(at))
		}
		if times.FitsFirstRelease() != same || (times.Checksum() == stored.Checksum()) != same {
			t.Fatalf("%q has the same runs: %t, but fits the first release: %t", expression, same, times.FitsFirstRelease())
		}
		if accepted++; !same {
			corrected++
		}
	}
	if min(accepted, corrected, newSyntax) < 20 {
		t.Errorf("too few cases: %d accepted, %d corrected and %d of new syntax", accepted, corrected, newSyntax)
	}
}

func randomExpression(random *rand.Rand) string {
	pick := func(words string) string {
		all := strings.Split(words, " ")
		return all[random.IntN(len(all))]
	}
	var fields []string
	for _, values := range []string{
		"0 5 59 +7 * ? 60", "0 07 23 * ? x", "1 13 29 31 * * ? L 0", "2 12 Feb may june * ?",
		"0 1 5 6 7 7 07 sun SUN fri sunday * * ? 2#2 ",
	} {
		items := make([]string, 1+random.IntN(5)/3)
		for i := range items {
			if items[i] = pick(values); random.IntN(4) == 0 {
				items[i] += "-" + pick(values)
			}
			if random.IntN(4) == 0 {
				items[i] += "/" + pick("1 1 2 3 7 7 +1 12 0")
			}
		}
		if random.IntN(4) == 0 {
			items = []string{"*"}
		}
		fields = append(fields, strings.Join(items, ","))
	}
	return strings.Join(fields, " ")
}

// The rest of this file is the first release's parser, and must not change.

// The fields of a crontab: how many values each has, and of what.
var firstUnits = [...]struct {
	count int
	name  string
}{{60, "minutes of an hour"}, {24, "hours of a day"}, {31, "days of a month"}, {12, "months of a year"}, {7, "days of a week"}}

const dayOfMonth, dayOfWeek = 2, 4

// parseAtFirst parses the five fields with the cron library, and corrects the
// cases in which that library differs from a real crontab.
func parseAtFirst(fields []string) (*cron.SpecSchedule, error) {
	starredDay := false
	if len(fields) == len(firstUnits) {
		if err := checkSteps(fields); err != nil {
			return nil, err
		}
		starredDay = fields[dayOfMonth][0] == '*' || fields[dayOfWeek][0] == '*'
		fields[dayOfWeek] = sundayAsZero(fields[dayOfWeek])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	spec := parsed.(*cron.SpecSchedule)
	spec.Location = time.UTC
	if starredDay {
		// With this bit a day must fit both fields. The library leaves it out for */2.
		spec.Dom |= 1 << 63
	}
	return spec, nil
}

// checkSteps refuses */90, which reads as every 90 minutes but would run every 60.
func checkSteps(fields []string) error {
	for i, unit := range firstUnits {
		for part := range strings.SplitSeq(fields[i], ",") {
			_, text, _ := strings.Cut(part, "/")
			if step, _ := strconv.Atoi(text); step > unit.count {
				return fmt.Errorf("a step of %d is more than the %d %s: for an interval, use @every", step, unit.count, unit.name)
			}
		}
	}
	return nil
}

var dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// sundayAsZero rewrites days of the week, so that Sunday is always 0, the only
// number that the library has for it. A crontab may also put Sunday at the end of
// the week, as 7 or by name.
func sundayAsZero(field string) string {
	days := strings.Split(field, ",")
	for i, day := range days {
		span, step, stepped := strings.Cut(strings.ToLower(day), "/")
		if !stepped {
			step = "1"
		}
		from, to, _ := strings.Cut(span, "-")
		first, err := strconv.Atoi(from)
		if err != nil {
			first = slices.Index(dayNames, from)
		}
		if span == "7" || span == "7-7" {
			days[i] = "0-0/" + step
		} else if to == "7" || to == "sun" && first > 0 {
			days[i] = from + "-6/" + step
			if n, _ := strconv.Atoi(step); n > 0 && (7-first)%n == 0 {
				days[i] += ",0"
			}
		}
	}
	return strings.Join(days, ",")
}
