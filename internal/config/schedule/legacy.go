package schedule

import (
	"strings"
	"time"
)

// The first release left out runs of a few expressions, and the second stores those
// with a mark, without which it leaves them out too. The mark changes no run here. But
// it is a part of the text, by which logs and nodes tell whether a schedule has
// changed, so the same expressions must always get it.
const correctedMark = "v2 "

func cutMark(text string) (mark, expression string) {
	if expression, marked := strings.CutPrefix(text, correctedMark); marked {
		return correctedMark, expression
	}
	return "", text
}

func markFor(t Times) string {
	if t.calendar == nil || t.expression[0] == '@' {
		return ""
	}
	dayWildcard := false
	for i, list := range strings.Fields(strings.ToLower(t.expression)) {
		for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
			f := fields[i]
			if !f.isPlain(item) {
				return ""
			}
			values, _ := f.parseRange(item) // it was parsed before
			dayWildcard = dayWildcard || (f == dayField || f == weekdayField) && hasWildcard(item) && values == f.all()
		}
	}
	if dayWildcard && t.calendar.hasDateOfOneField() || t.calendar.hasLongGap() {
		return correctedMark
	}
	return ""
}

// isPlain reports whether an item has only the syntax of the first release: no L or #,
// no name of over three letters, and no range that wraps around, except to "sun".
func (f *field) isPlain(item string) bool {
	value := func(text string) (n int, plain bool) {
		n, err := f.parseValue(text)
		longName := len(text) > 3 && text[0] >= 'a'
		return n, err == nil && !longName && (n <= f.last() || text == "7")
	}
	span, _, _ := strings.Cut(item, "/")
	from, to, ranged := strings.Cut(span, "-")
	if from == "*" || from == "?" {
		return true
	}
	first, plain := value(from)
	if !plain || !ranged {
		return plain
	}
	last, plain := value(to)
	return plain && (first <= last || to == "sun" && first != lateSunday)
}

// Dates fall on the same days of the week every 28 years.
const cycleStart, cycleEnd = 2001, 2028

// hasDateOfOneField reports whether some run fits only one of the two fields for days.
func (c *calendar) hasDateOfOneField() bool {
	both := *c
	both.bothDays = true
	for date := newYear(cycleStart); !c.bothDays && date.Year() <= cycleEnd; date = date.AddDate(0, 0, 1) {
		if both.hasDate(date) != c.hasDate(date) {
			return true
		}
	}
	return false
}

// hasLongGap reports whether five years can go by without a run.
func (c *calendar) hasLongGap() bool {
	for year := cycleStart; year <= cycleEnd; year++ {
		if c.next(newYear(year).Add(-time.Second)).Year() >= year+5 {
			return true
		}
	}
	return false
}
