package schedule

import (
	"fmt"
	"hash/crc32"
	"time"
)

// Checksum tells whether a schedule's times have been changed.
func (t Times) Checksum() uint32 {
	text, _ := t.MarshalText()
	return crc32.ChecksumIEEE(text)
}

// MarshalText writes the zone, a space and the expression.
func (t Times) MarshalText() ([]byte, error) {
	return []byte(t.zone.String() + " " + t.mark + t.expression), nil
}

// UnmarshalText reads what MarshalText wrote, on whichever host. Whether it succeeds
// depends on the text alone: in a zone that this host lacks, the times keep their
// text, but have no Next.
func (t *Times) UnmarshalText(text []byte) error {
	// A host may have a zone with a space in its name.
	for i, char := range text {
		if char != ' ' {
			continue
		}
		mark, expression := cutMark(string(text[i+1:]))
		if times, err := parse(expression); err == nil {
			name := string(text[:i])
			times.mark = mark
			if times.zone, err = time.LoadLocation(name); err != nil {
				times.zone, times.zoneMissing = time.FixedZone(name, 0), true
			}
			*t = times
			return nil
		}
	}
	return fmt.Errorf("%.100q is not a zone and a cron expression", text)
}
