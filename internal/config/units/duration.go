// Package units reads a length of time or a size, the same way wherever a user gives one.
package units

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// Day is always 24 hours, whatever daylight saving does.
const Day = 24 * time.Hour

// ParseDuration reads what time.ParseDuration does, and also days and weeks, as in 2d12h or 1w.
func ParseDuration(text string) (time.Duration, error) { return str2duration.ParseDuration(text) }

// ParseSeconds reads a time for the protocol. A bare number is seconds.
func ParseSeconds(text string) (uint32, error) {
	if n, err := strconv.ParseUint(text, 10, 32); err == nil {
		return uint32(n), nil
	}
	d, err := ParseDuration(text)
	if err != nil || d < 0 || d%time.Second != 0 || d/time.Second > math.MaxUint32 {
		return 0, errors.New("want whole seconds from 0 to 4294967295, as in 90, 1h30m or 2d")
	}
	return uint32(d / time.Second), nil
}
