package journal

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"beanpole/wal"
)

// writeTime is ample for a busy server to finish a write that it has begun.
const writeTime = 500 * time.Millisecond

// Verify reads a log that another process is still writing, and returns any damage
// that would keep Open from taking it. It changes nothing.
func Verify(dir wal.Dir) error {
	first, err := findGaps(dir)
	if len(first) == 0 {
		return err
	}
	// A write that is under way, or a segment that compaction has just removed, looks
	// like a gap too. But it does not look the same a moment later.
	time.Sleep(writeTime)
	second, err := findGaps(dir)
	if i := slices.IndexFunc(second, func(g wal.Gap) bool { return slices.Contains(first, g) }); i >= 0 {
		return &second[i]
	}
	return err
}

func findGaps(dir wal.Dir) (gaps []wal.Gap, err error) {
	var c change
	err = wal.Salvage(dir, c.decode, func(g wal.Gap) { gaps = append(gaps, g) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) {
		err = nil // the server has removed or trimmed the file that was being read
	}
	return gaps, err
}
