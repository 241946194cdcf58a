package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"beanpole/internal/cli/client"
	"beanpole/protocol"
)

// Load checks all of the input, from its start, and only then puts its jobs.
// It returns their number. Its memory does not grow with the input. The end
// of the context stops it between two jobs.
func Load(ctx context.Context, s *client.Session, in io.ReadSeeker, progress Progress) (loaded int, err error) {
	maxJobSize, err := s.MaxJobSize()
	if err != nil {
		return 0, err
	}
	total, anyBuried, mayBeLarge := 0, false, false
	err = eachRecord(ctx, in, maxJobSize, func(line int, r *record) error {
		if r.size() > maxJobSize && !mayBeLarge {
			if err := cmp.Or(s.Use(r.Tube), s.AllowLargePut()); err != nil {
				return atLine(line, tooLarge(r, maxJobSize, err))
			}
			mayBeLarge = true
		}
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
	l := &loader{session: s, maxJobSize: maxJobSize}
	err = eachRecord(ctx, in, maxJobSize, func(line int, r *record) error {
		progress(l.loaded, total)
		return l.add(line, r)
	})
	if err = cmp.Or(l.finish(), err); err != nil { // the jobs in the loader are from earlier lines
		return l.loaded, fmt.Errorf("%w\n%s", err, l.outcome(total))
	}
	return l.loaded, nil
}

func eachRecord(ctx context.Context, in io.ReadSeeker, maxJobSize int, visit func(line int, r *record) error) error {
	if _, err := in.Seek(0, io.SeekStart); err != nil {
		return err
	}
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	// JSON needs up to six bytes for one byte of a body.
	lines.Buffer(nil, int(min(6*int64(maxJobSize+protocol.RoomAboveLimit)+bufio.MaxScanTokenSize, math.MaxInt)))
	parser, number := recordParser{maxJobSize: maxJobSize}, 1
	for ; lines.Scan(); number++ {
		if ctx.Err() != nil {
			return atLine(number, context.Cause(ctx))
		}
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		r, err := parser.parse(line)
		if err != nil {
			return atLine(number, err)
		}
		if err := visit(number, &r); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: too long for a body of the %d bytes that the server takes; raise its -z", number, maxJobSize)
	}
	return atLine(number, lines.Err())
}
