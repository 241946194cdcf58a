package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A field is one of the five of a crontab.
type field struct {
	name         string
	first, count int      // of its values
	whole        string   // what all its values make up
	names        []string // of its values, which may be cut to three letters
}

var (
	minuteField  = &field{"minute", 0, 60, "minutes of an hour", nil}
	hourField    = &field{"hour", 0, 24, "hours of a day", nil}
	dayField     = &field{"day of the month", 1, 31, "days of a month", nil}
	monthField   = &field{"month", 1, 12, "months of a year", strings.Fields("january february march april may june july august september october november december")}
	weekdayField = &field{"day of the week", 0, 7, "days of a week", strings.Fields("sunday monday tuesday wednesday thursday friday saturday")}
)

var fields = [...]*field{minuteField, hourField, dayField, monthField, weekdayField}

// lateSunday is Sunday's other number, at the end of the week.
const lateSunday = 7

func (f *field) last() int { return f.first + f.count - 1 }
func (f *field) all() set  { return (1<<f.count - 1) << f.first }

var descriptors = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// parseCrontab reads five fields, or a descriptor that stands for them.
func parseCrontab(expression string) (*calendar, error) {
	switch {
	case expression == "":
		return nil, errors.New("it is empty")
	case expression == "@reboot":
		return nil, errors.New("a schedule outlasts restarts, and a cluster has no single start: to put a job then, run beanpole put from what starts the server")
	case descriptors[expression] != "":
		expression = descriptors[expression]
	case expression[0] == '@':
		return nil, errors.New("want @hourly, @daily, @weekly, @monthly, @yearly, or @every and an interval")
	}
	texts := strings.Fields(strings.ToLower(expression))
	if len(texts) != 5 {
		return nil, fmt.Errorf("expected exactly 5 fields, found %d: minute, hour, day of the month, month and day of the week", len(texts))
	}
	c := new(calendar)
	sets := [...]*set{&c.minutes, &c.hours, &c.days, &c.months, &c.weekdays}
	for i, f := range fields {
		var err error
		if *sets[i], err = c.parseList(f, texts[i]); err != nil {
			return nil, fmt.Errorf("the %s: %w", f.name, err)
		}
	}
	if c.next(newYear(2000)).IsZero() {
		return nil, errors.New("no date matches it")
	}
	return c, nil
}

func (c *calendar) parseList(f *field, list string) (values set, err error) {
	for i, item := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
		if isPlace, err := c.parsePlace(f, item); err != nil {
			return 0, err
		} else if isPlace {
			continue
		}
		more, err := f.parseRange(item)
		if err != nil {
			return 0, err
		}
		values |= more
		if f == dayField || f == weekdayField {
			c.bothDays = c.bothDays || list[0] == '*' || i == 0 && hasWildcard(item) && more == f.all()
		}
	}
	return values, nil
}

func hasWildcard(item string) bool { return item[0] == '*' || item[0] == '?' }

// parsePlace reads an item that names a day by its place in the month: L, TUE#2,
// or FRIL, which is also written FRI#L. It reports whether the item is one.
func (c *calendar) parsePlace(f *field, item string) (bool, error) {
	if f == dayField && item == "l" {
		c.lastDay = true
		return true, nil
	}
	name, place, isPlace := strings.Cut(item, "#")
	if !isPlace {
		name, isPlace = strings.CutSuffix(item, "l")
		place = "l"
	}
	if f != weekdayField || !isPlace || hasWildcard(item) {
		return false, nil
	}
	weekday, err := f.parseValue(name)
	n, _ := strconv.Atoi(place)
	switch {
	case err == nil && place == "l":
		c.lastWeekdays |= 1 << (weekday % f.count)
	case err == nil && n >= 1 && n <= len(c.nthWeekdays):
		c.nthWeekdays[n-1] |= 1 << (weekday % f.count)
	default:
		return false, fmt.Errorf("%.20q is not a day and its place in the month, from TUE#1 to TUE#5, or TUE#L for the last", item)
	}
	return true, nil
}

// parseRange reads a value, a range or a wildcard, and perhaps a step.
func (f *field) parseRange(item string) (values set, err error) {
	span, stepText, stepped := strings.Cut(item, "/")
	step := 1
	if stepped {
		if step, err = strconv.Atoi(stepText); err != nil || step < 1 {
			return 0, fmt.Errorf("the step in %.20q is not a positive whole number", item)
		}
	}
	// */90 reads as every 90 minutes, but would run every 60.
	if step > f.count {
		return 0, fmt.Errorf("a step of %d is more than the %d %s: for an interval, use @every", step, f.count, f.whole)
	}
	first, last, err := f.parseSpan(span, stepped)
	if err != nil {
		return 0, err
	}
	for n := first; n <= last; n += step {
		values |= 1 << (f.first + (n-f.first)%f.count)
	}
	return values, nil
}

// parseSpan returns a last value beyond the field's own if the span wraps around.
func (f *field) parseSpan(span string, stepped bool) (first, last int, err error) {
	from, to, ranged := strings.Cut(span, "-")
	if from == "*" || from == "?" {
		return f.first, f.last(), nil // whatever its end, as in *-5
	}
	if first, err = f.parseValue(from); err != nil {
		return 0, 0, err
	}
	switch {
	case !ranged && stepped:
		return first, max(first, f.last()), nil
	case !ranged:
		return first, first, nil
	}
	if last, err = f.parseValue(to); err == nil && last < first {
		last += f.count
	}
	return first, last, err
}

func (f *field) parseValue(text string) (int, error) {
	if i := slices.IndexFunc(f.names, func(name string) bool { return len(text) >= 3 && strings.HasPrefix(name, text) }); i >= 0 {
		return f.first + i, nil
	}
	last := f.last()
	if f == weekdayField {
		last = lateSunday
	}
	n, err := strconv.Atoi(text)
	switch {
	case err == nil && n >= f.first && n <= last:
		return n, nil
	case f.names != nil:
		return 0, fmt.Errorf("%.20q is not a number from %d to %d, or a name such as %.3s", text, f.first, last, f.names[1])
	}
	return 0, fmt.Errorf("%.20q is not a number from %d to %d", text, f.first, last)
}
