package backup

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"beanpole/internal/client"
)

// parkingDelay keeps workers off a job that is on its way to being buried. It is
// about ten years, and so unusual that a job with this delay must be the one that
// Load has put.
const parkingDelay = 314_159_265

// Load checks all of the input, from its start, and only then puts its jobs.
// It returns their number. Only one line is in memory at a time. The end
// of the context stops it between two jobs.
func Load(ctx context.Context, s *client.Session, in io.ReadSeeker, progress Progress) (loaded int, err error) {
	maxJobSize, err := s.MaxJobSize()
	if err != nil {
		return 0, err
	}
	total, anyBuried := 0, false
	err = eachRecord(ctx, in, maxJobSize, func(r record) error {
		total, anyBuried = total+1, anyBuried || r.State == "buried"
		progress(total, 0)
		return nil
	})
	if err == nil && anyBuried {
		if _, refusal := s.Standard.ReserveJob(0); !client.IsNotFound(refusal) {
			err = fmt.Errorf("buried jobs need beanpole, or beanstalkd 1.12 or later: %w", refusal)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("%w\nnothing was loaded", err)
	}
	err = eachRecord(ctx, in, maxJobSize, func(r record) error {
		progress(loaded, total)
		if err := restore(s, r); err != nil {
			return err
		}
		loaded++
		return nil
	})
	if err != nil {
		return loaded, fmt.Errorf("%w\nthe lines before it were loaded: %d of %d jobs", err, loaded, total)
	}
	return loaded, nil
}

func eachRecord(ctx context.Context, in io.ReadSeeker, maxJobSize int, visit func(record) error) error {
	if _, err := in.Seek(0, io.SeekStart); err != nil {
		return err
	}
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	// JSON needs up to six bytes for one byte of a body.
	lines.Buffer(nil, int(min(6*int64(maxJobSize)+bufio.MaxScanTokenSize, math.MaxInt)))
	number := 1
	for ; lines.Scan(); number++ {
		if ctx.Err() != nil {
			return fmt.Errorf("line %d: %w", number, context.Cause(ctx))
		}
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		r, err := parseRecord(line, maxJobSize)
		if err == nil {
			err = visit(r)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: too long for a body of the %d bytes that the server takes; raise its -z", number, maxJobSize)
	}
	return lines.Err()
}

func restore(s *client.Session, r record) error {
	if err := s.Use(r.Tube); err != nil {
		return err
	}
	if r.State != "buried" {
		_, err := s.Put(r.bytes(), r.Priority, r.Delay, r.TTR)
		return err
	}
	id, err := s.Put(r.bytes(), r.Priority, parkingDelay, r.TTR)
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
	return nil
}
