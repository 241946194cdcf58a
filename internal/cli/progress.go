package cli

import (
	"fmt"
	"os"
	"time"

	"beanpole/internal/cli/dump"
)

// showProgress writes to standard error: one line that changes on a terminal,
// and otherwise a line now and then. The first verb is for the time before the
// total is known.
func showProgress(counting, working string) (progress dump.Progress, end func()) {
	interval, before, after := 10*time.Second, "", "\n"
	if isTerminal(os.Stderr) {
		interval, before, after = 200*time.Millisecond, "\r\x1b[K", ""
	}
	last := time.Now()
	progress = func(done, total int) {
		if time.Since(last) < interval {
			return
		}
		if last = time.Now(); total == 0 {
			fmt.Fprintf(os.Stderr, "%s%s %s%s", before, counting, countJobs(done), after)
		} else {
			fmt.Fprintf(os.Stderr, "%s%s %d of %s%s", before, working, done, countJobs(total), after)
		}
	}
	return progress, func() { fmt.Fprint(os.Stderr, before) }
}
