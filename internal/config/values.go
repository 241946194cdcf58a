package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"beanpole/internal/config/units"
	"beanpole/protocol"
	"beanpole/tube"
)

const (
	// maxRate bounds memory: a tube remembers each reservation of a period.
	maxRate = 1_000_000
	maxDays = 365
)

var nameRule = fmt.Sprintf("a name has 1 to %d of A-Z a-z 0-9 - + / ; . $ _ ( ) and does not start with -", protocol.MaxTubeName)

func checkTube(name string) error {
	if !protocol.ValidTube([]byte(name)) {
		return fmt.Errorf("%.60q is not a tube's name: %s", name, nameRule)
	}
	return nil
}

// checkPattern tries the shortest name that a pattern could match.
func checkPattern(pattern string) error {
	name := strings.ReplaceAll(pattern, "*", "")
	if strings.HasPrefix(pattern, "*") && (name == "" || name[0] == '-') {
		name = "x" + name
	}
	if !protocol.ValidTube([]byte(name)) {
		return fmt.Errorf("%.60q can match no tube: %s", pattern, nameRule)
	}
	if strings.Contains(pattern, "**") {
		return fmt.Errorf("%.60q has stars in a row: one stands for any characters", pattern)
	}
	return nil
}

func parseSpan(text string) (tube.Time, error) {
	d, err := units.ParseDuration(text)
	if err != nil || d < 0 || d > maxDays*units.Day {
		return 0, fmt.Errorf(`%.60q is not a time such as "500ms", "10s", "1h30m" or "2d", up to %dd`, text, maxDays)
	}
	return tube.Time(d), nil
}

// periods has the ways of writing a period of one unit, as in "10/s".
var periods = map[string]string{
	"ms": "1ms", "s": "1s", "sec": "1s", "second": "1s", "m": "1m", "min": "1m", "minute": "1m",
	"h": "1h", "hour": "1h", "d": "1d", "day": "1d", "w": "1w", "week": "1w",
}

func parseRate(text string) (count int, period tube.Time, err error) {
	before, after, _ := strings.Cut(text, "/")
	before, after = strings.TrimSpace(before), strings.TrimSpace(after)
	count, countErr := strconv.Atoi(before)
	period, periodErr := parseSpan(cmp.Or(periods[after], after))
	if countErr != nil || periodErr != nil || count < 1 || count > maxRate || period == 0 {
		return 0, 0, fmt.Errorf(`%.60q is not a rate such as "10/s" or "100/5m": 1 to %d reservations in a time of up to %dd`,
			text, maxRate, maxDays)
	}
	return count, period, nil
}
