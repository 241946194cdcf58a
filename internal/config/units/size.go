package units

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// ParseSize reads a size of up to 1 PiB, such as 4096, 512MB or 1.5 GiB.
func ParseSize(text string) (bytes int64, ok bool) {
	n, err := humanize.ParseBytes(text)
	// The parser drops commas, and would read 1,5GB as 15.
	return int64(n), err == nil && n <= 1<<50 && !strings.Contains(text, ",")
}
