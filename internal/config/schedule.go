package config

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"

	"beanpole/internal/config/schedule"
)

// maxScheduleName keeps a name within what a record of the log holds.
const maxScheduleName = 200

func (r *reader) addSchedule(s *section) {
	one := schedule.Schedule{Priority: 1024, TTR: 60}
	zone := time.UTC
	s.require("name", "cron", "tube")
	s.text("name", func(name string) error {
		one.Name = name
		return r.addScheduleName(name, s.values["name"].line)
	})
	s.text("timezone", func(name string) error {
		// The library takes two more names, which would mean another zone on each machine.
		loaded, err := time.LoadLocation(name)
		if err != nil || name == "" || name == "Local" {
			return fmt.Errorf(`%.60q is not a zone such as "Europe/Berlin" or "UTC"`, name)
		}
		zone = loaded
		return nil
	})
	s.text("cron", func(expression string) (err error) {
		if one.Times, err = schedule.Parse(expression, zone); err != nil {
			return fmt.Errorf("%.60q: %.200s", expression, err.Error())
		}
		return nil
	})
	s.text("tube", func(name string) error {
		one.Tube = name
		return checkTube(name)
	})
	s.text("body", func(body string) error {
		if one.Body = []byte(body); len(body) > r.maxJobSize {
			return fmt.Errorf("its %d bytes are over the limit of %d that -z sets", len(body), r.maxJobSize)
		}
		return nil
	})
	number(s, "priority", &one.Priority, 0, math.MaxUint32)
	s.seconds("ttr", &one.TTR)
	r.rules.Schedules = append(r.rules.Schedules, one)
}

// unprintable spares the joiners, which are part of Persian words and of emoji.
func unprintable(c rune) bool { return !unicode.IsPrint(c) && !unicode.Is(unicode.Join_Control, c) }

func (r *reader) addScheduleName(name string, line int) error {
	switch earlier, taken := r.scheduleLines[name]; {
	case name == "" || len(name) > maxScheduleName:
		return fmt.Errorf("want 1 to %d bytes, not %d", maxScheduleName, len(name))
	case strings.ContainsFunc(name, unprintable):
		return errors.New("want printable characters only")
	case taken:
		return fmt.Errorf("%q is taken by the schedule on line %d", name, earlier)
	}
	r.scheduleLines[name] = line
	return nil
}
