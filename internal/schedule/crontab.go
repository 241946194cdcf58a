package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// The fields of a crontab: how many values each has, and of what.
var units = [...]struct {
	count int
	name  string
}{{60, "minutes of an hour"}, {24, "hours of a day"}, {31, "days of a month"}, {12, "months of a year"}, {7, "days of a week"}}

const dayOfMonth, dayOfWeek = 2, 4

// parseCrontab parses the five fields with the cron library, and corrects the
// cases in which that library differs from a real crontab.
func parseCrontab(fields []string) (*cron.SpecSchedule, error) {
	starredDay := false
	if len(fields) == len(units) {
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
	for i, unit := range units {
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
