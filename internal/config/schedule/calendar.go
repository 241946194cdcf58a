package schedule

import "time"

// A set holds numbers from 0 to 63.
type set uint64

func (s set) has(n int) bool { return s&(1<<n) != 0 }

// A calendar is the minutes that a crontab's five fields name. It knows no zones:
// it takes and returns a wall clock's readings as times in UTC.
type calendar struct {
	minutes, hours, days, months, weekdays set

	lastDay      bool   // L
	nthWeekdays  [5]set // TUE#2 is in the second
	lastWeekdays set    // FRIL
	// bothDays tells that a date must fit the day of the month and the day of the
	// week. Otherwise one of them is enough.
	bothDays bool
}

// longestGap is the most years between two dates that fit one calendar, such as
// the 29th of February on a Sunday around the year 2100.
const longestGap = 40

// next returns the first minute after the given time, or zero if there is none.
func (c *calendar) next(after time.Time) time.Time {
	from := after.Add(time.Second)
	lastYear := from.Year() + longestGap
	for date := from.Truncate(24 * time.Hour); date.Year() <= lastYear; date = date.Add(24 * time.Hour) {
		if !c.hasDate(date) {
			continue
		}
		for hour := range 24 {
			for minute := 0; minute < 60 && c.hours.has(hour); minute++ {
				if !c.minutes.has(minute) {
					continue
				}
				if at := date.Add(time.Duration(60*hour+minute) * time.Minute); at.After(after) {
					return at
				}
			}
		}
	}
	return time.Time{}
}

func (c *calendar) hasDate(date time.Time) bool {
	year, month, day := date.Date()
	if !c.months.has(int(month)) {
		return false
	}
	daysLeft := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day() - day
	weekdays := c.weekdays | c.nthWeekdays[(day-1)/7]
	if daysLeft < 7 {
		weekdays |= c.lastWeekdays
	}
	inMonth, inWeek := c.days.has(day) || c.lastDay && daysLeft == 0, weekdays.has(int(date.Weekday()))
	if c.bothDays {
		return inMonth && inWeek
	}
	return inMonth || inWeek
}

func newYear(year int) time.Time { return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC) }
