package datadir

import (
	"fmt"
	"strings"

	"beanpole/wal"
)

// A Report says what a repair did.
type Report struct {
	Gaps      []wal.Gap
	Malformed int // records with a valid checksum and no sense

	// Jobs that seem alive but have no intact body, by the ids that they had.
	Lost, LostFromBinlog []uint64

	Jobs   int    // that were saved
	Merged int    // of those, from a binlog beside the log
	Shift  uint64 // what was added to their ids
	NextID uint64
	Kept   string // the originals' folder; empty if nothing was changed
}

func (r *Report) lossy() bool { return len(r.Gaps)+r.Malformed > 0 }

// String returns the report as lines for a person.
func (r *Report) String() string {
	if r.Kept == "" {
		return fmt.Sprintf("Nothing needs repair. Jobs: %d.\n", r.Jobs)
	}
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	for _, gap := range r.Gaps {
		if gap.Length > 0 {
			line("%s: lost %d bytes at offset %d: %s.", gap.File, gap.Length, gap.Offset, gap.Cause)
		} else {
			line("%s: lost all from offset %d: %s.", gap.File, gap.Offset, gap.Cause)
		}
	}
	if r.Malformed > 0 {
		line("Records lost that have a valid checksum, but make no sense: %d.", r.Malformed)
	}
	if len(r.Lost) > 0 {
		line("Jobs that seem lost: %s.", ranges(r.Lost))
	}
	if len(r.LostFromBinlog) > 0 {
		line("Jobs that seem lost from the binlog: %s.", ranges(r.LostFromBinlog))
	}
	if r.lossy() {
		line("A job may also be lost without a trace, be back after its delete, or be in an earlier state.")
	}
	if r.Merged > 0 {
		line("Jobs merged from beanstalkd's binlog: %d. Their ids are raised by %d.", r.Merged, r.Shift)
	}
	line("Jobs saved: %d. The next id is %d.", r.Jobs, r.NextID)
	line("The original files are in %s.", r.Kept)
	return text.String()
}

// ranges writes sorted ids as in "3, 7-9".
func ranges(ids []uint64) string {
	var parts []string
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n] == ids[n-1]+1 {
			n++
		}
		part := fmt.Sprint(ids[0])
		if n > 1 {
			part += fmt.Sprint("-", ids[n-1])
		}
		parts, ids = append(parts, part), ids[n:]
	}
	return strings.Join(parts, ", ")
}
