package dump

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"beanpole/internal/cli/client"
)

const (
	// parkingDelay keeps workers off a job that is on its way to being buried. It is
	// about ten years, and so unusual that a job with this delay must be the one that
	// Load has put.
	parkingDelay = 314_159_265
	// maxBatchBytes ends a batch of large bodies early.
	maxBatchBytes = 256 << 10
)

// A loader puts jobs in batches. It fills one batch while the server works on another, and
// sends it only if all of that one were taken. So a failure affects the lines of one batch.
type loader struct {
	session    *client.Session
	maxJobSize int    // a larger job goes first in its batch, after an allow-large-put
	tube       string // that the session uses, once it is known
	maxJobs    int    // in a batch for that tube

	batch        []byte
	filled, sent []int // the numbers of the lines

	loaded int
	failed bool
	// These are lines of the batch that has failed.
	loadedLater, unanswered []int
}

// add loads a job, at once or with a later call. An error may be about an earlier line.
func (l *loader) add(line int, r *record) error {
	buried, large := r.State == "buried", r.size() > l.maxJobSize
	if buried || large || r.Tube != l.tube {
		if err := l.finish(); err != nil {
			return err
		}
		if err := l.use(r.Tube); err != nil {
			return atLine(line, err)
		}
	}
	if large {
		if err := l.session.AllowLargePut(); err != nil {
			return atLine(line, tooLarge(r, l.maxJobSize, err))
		}
	}
	if buried {
		return atLine(line, l.putBuried(line, r))
	}
	if l.filled = append(l.filled, line); r.Text != nil {
		l.batch = client.AppendPut(l.batch, *r.Text, r.Priority, r.Delay, r.TTR)
	} else {
		l.batch = client.AppendPut(l.batch, r.Base64, r.Priority, r.Delay, r.TTR)
	}
	if len(l.filled) == l.maxJobs || len(l.batch) >= maxBatchBytes {
		return l.send()
	}
	return nil
}

// tooLarge explains the failure of an allow-large-put.
func tooLarge(r *record, maxJobSize int, err error) error {
	if leavesDoubt(err) && !errors.Is(err, client.ErrUnsupported) {
		return err
	}
	return fmt.Errorf("the body has %d bytes, and the server takes %d; raise its -z (asking for more: %w)", r.size(), maxJobSize, err)
}

// use awaits its reply, since puts that followed a refusal would go to the wrong tube.
func (l *loader) use(tube string) error {
	if tube == l.tube {
		return nil
	}
	if err := l.session.Use(tube); err != nil {
		return err
	}
	// The jobs of a batch overtake one that is refused, which an ordered tube must not see.
	l.tube, l.maxJobs = tube, 1
	switch t, err := l.session.Tube(tube); {
	case leavesDoubt(err):
		return err
	case err == nil && !t.Ordered(), errors.Is(err, client.ErrUnsupported):
		l.maxJobs = client.MaxPipelined
	}
	return nil
}

// finish waits until all the jobs that were added have been loaded.
func (l *loader) finish() error {
	if l.failed {
		return nil
	}
	if err := l.send(); err != nil {
		return err
	}
	return l.await()
}

func (l *loader) send() error {
	if err := l.await(); err != nil || len(l.filled) == 0 {
		return err
	}
	err := l.session.SendPuts(l.batch)
	l.batch, l.filled, l.sent = l.batch[:0], l.sent[:0], l.filled
	if err != nil {
		l.failed, l.unanswered = true, l.sent
	}
	return atLine(l.sent[0], err)
}

// await reads the replies to the batch that was sent, and returns the first failure.
func (l *loader) await() (first error) {
	for i, line := range l.sent {
		_, err := l.session.Inserted()
		switch {
		case err == nil && l.failed:
			l.loaded, l.loadedLater = l.loaded+1, append(l.loadedLater, line)
		case err == nil:
			l.loaded++
		case !l.failed:
			l.failed, first = true, atLine(line, err)
		}
		if leavesDoubt(err) {
			l.unanswered = l.sent[i:]
			return first
		}
	}
	l.sent = l.sent[:0]
	return first
}

// leavesDoubt reports whether a command has failed in a way that does not tell if it has run.
func leavesDoubt(err error) bool {
	_, refused := errors.AsType[client.Refusal](err)
	return err != nil && !refused
}

func (l *loader) putBuried(line int, r *record) error {
	s := l.session
	var id uint64
	err := s.SendPuts(client.AppendPut(nil, r.bytes(), r.Priority, parkingDelay, r.TTR))
	if err == nil {
		id, err = s.Inserted()
	}
	if leavesDoubt(err) {
		l.unanswered = []int{line}
	}
	if err != nil {
		return err
	}
	stats, err := s.Standard.StatsJob(id)
	if err == nil && client.Stats(stats).Number("delay") != parkingDelay {
		return fmt.Errorf("the unique tube %s takes this buried job for a duplicate of job %d, which is waiting", r.Tube, id)
	}
	if err == nil {
		_, err = s.Standard.ReserveJob(id)
	}
	if err == nil {
		err = s.Standard.Bury(id, r.Priority)
	}
	if err != nil {
		return fmt.Errorf("it was put as job %d, but not buried: %w", id, err)
	}
	l.loaded++
	return nil
}

// outcome says which lines were loaded, after an error that names the first that was not.
func (l *loader) outcome(total int) string {
	text := "the lines before it were loaded"
	if len(l.loadedLater) > 0 {
		text += ", and after it only " + lineRanges(l.loadedLater)
	}
	text += fmt.Sprintf(": %d of %d jobs", l.loaded, total)
	if len(l.unanswered) > 0 {
		text += "\nthe server did not answer, and may have loaded " + lineRanges(l.unanswered)
	}
	return text
}

// lineRanges writes rising numbers as in "lines 3, 7-9".
func lineRanges(lines []int) string {
	if len(lines) == 1 {
		return "line " + strconv.Itoa(lines[0])
	}
	var ranges []string
	for len(lines) > 0 {
		n, text := 1, strconv.Itoa(lines[0])
		for n < len(lines) && lines[n] == lines[0]+n {
			n++
		}
		if n > 1 {
			text += "-" + strconv.Itoa(lines[n-1])
		}
		ranges, lines = append(ranges, text), lines[n:]
	}
	return "lines " + strings.Join(ranges, ", ")
}

func atLine(number int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", number, err)
}
