package client

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"beanpole/protocol"
)

// A ScannedJob is a job as a scan found it.
type ScannedJob struct {
	ID       uint64 `yaml:"id"`
	Tube     string `yaml:"tube"`
	State    string `yaml:"state"`
	Priority uint32 `yaml:"pri"`
	TTR      uint32 `yaml:"ttr"`
	TimeLeft uint32 `yaml:"time-left"`
	// Rank orders a tube's buried jobs by their burial, and its others by age.
	Rank  uint64 `yaml:"rank"`
	Place uint64 `yaml:"place"`
}

// Scan returns a page of all jobs. The place is zero for the first page, and
// otherwise that of the last job seen. Only an empty page is the end. A job
// that exists from start to end comes at least once.
func (c *Conn) Scan(limit int, place uint64) ([]ScannedJob, error) {
	return document[[]ScannedJob](c, protocol.ScanJobs, strconv.Itoa(limit), decimal(place))
}

// Bodies peeks at up to MaxPipelined jobs in one round trip. The body of a job that
// has gone is nil. So is that of a damaged job, whose id is also returned. After an
// error the connection is of no more use.
func (c *Conn) Bodies(ids []uint64) (bodies [][]byte, damaged []uint64, err error) {
	var peeks []byte
	for _, id := range ids {
		peeks = append(strconv.AppendUint(append(append(peeks, protocol.Peek.String()...), ' '), id, 10), protocol.CRLF...)
	}
	if _, err := c.w.Write(peeks); err != nil {
		return nil, nil, err
	}
	bodies = make([][]byte, len(ids))
	for i, id := range ids {
		if bodies[i], err = c.found(); errors.Is(err, ErrInternal) {
			damaged = append(damaged, id)
		} else if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, nil, fmt.Errorf("job %d: %w", id, err)
		}
	}
	for _, id := range damaged {
		if !c.isDamaged(id) {
			return nil, nil, fmt.Errorf("job %d: %w", id, ErrInternal)
		}
	}
	return bodies, damaged, nil
}

// isDamaged tells why a peek got INTERNAL_ERROR, which a cluster gives for other reasons too.
func (c *Conn) isDamaged(id uint64) bool {
	job, err := c.Job(id)
	return err == nil && job.Damage != ""
}

func (c *Conn) found() ([]byte, error) {
	rest, err := c.reply(protocol.Found, protocol.Peek)
	if err != nil {
		return nil, err
	}
	_, digits, _ := strings.Cut(rest, " ")
	size, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return nil, err
	}
	framed := make([]byte, size+uint64(len(protocol.CRLF)))
	_, err = io.ReadFull(c.r, framed)
	return framed[:size], err
}
