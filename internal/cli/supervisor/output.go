package supervisor

import (
	"bufio"
	"errors"
	"io"
	"sync"
)

// maxLine is the length at which a worker's line is broken.
const maxLine = 1 << 20

// An output passes on the lines of many workers, so that none lands inside another.
type output struct{ mu sync.Mutex }

// copyLines returns at the end of its input. It goes on after a failed write, or else the
// worker would block.
func (o *output) copyLines(to io.Writer, from io.Reader) {
	reader := bufio.NewReader(from)
	var line []byte
	for {
		part, err := reader.ReadSlice('\n')
		unfinished := errors.Is(err, bufio.ErrBufferFull)
		if line = append(line, part...); unfinished && len(line) < maxLine {
			continue
		}
		if len(line) > 0 {
			if err != nil {
				line = append(line, '\n')
			}
			o.mu.Lock()
			_, _ = to.Write(line)
			o.mu.Unlock()
		}
		if line = nil; err != nil && !unfinished {
			return
		}
	}
}
