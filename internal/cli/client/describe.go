package client

import (
	"errors"
	"slices"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/protocol"
)

// IsNotFound reports whether an error, from this package or package beanstalk, is
// a NOT_FOUND reply.
func IsNotFound(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, beanstalk.ErrNotFound)
}

// ErrDamaged is the error for a peek at a job whose body the server cannot read.
var ErrDamaged = errors.New("the job is damaged: the server cannot read its body from the disk")

// Peek returns the body of a job.
func (s *Session) Peek(id uint64) ([]byte, error) {
	body, err := s.Standard.Peek(id)
	if errors.Is(err, beanstalk.ErrInternal) && s.isDamaged(id) {
		return nil, ErrDamaged
	}
	return body, err
}

// DescribeTube is like Tube, but also works on beanstalkd, where it fills in only
// what stats-tube reports.
func (s *Session) DescribeTube(name string) (Tube, error) {
	if tube, err := s.Tube(name); !errors.Is(err, ErrUnsupported) {
		return tube, err
	}
	values, err := beanstalk.NewTube(s.Standard, name).Stats()
	n := Stats(values).Number
	tube := Tube{
		Name: name, Urgent: int(n("current-jobs-urgent")),
		Ready: int(n("current-jobs-ready")), Reserved: int(n("current-jobs-reserved")),
		Delayed: int(n("current-jobs-delayed")), Buried: int(n("current-jobs-buried")),
		Using: int(n("current-using")), Watching: int(n("current-watching")), Waiting: int(n("current-waiting")),
		Puts: n("total-jobs"), Deletes: n("cmd-delete"), PauseLeft: n("pause-time-left"), HeldBack: "none",
	}
	if tube.Pause = uint32(n("pause")); tube.Pause > 0 {
		tube.HeldBack = "paused"
	}
	return tube, err
}

// TubeNames returns the names of the tubes, sorted. They include the empty ones that still have
// a pause or counters, if the server keeps those.
func (s *Session) TubeNames() (names []string, err error) {
	type page struct {
		Tubes []string `yaml:"tubes"`
		Place uint64   `yaml:"place"`
	}
	for next, more := (page{}), true; more && err == nil; more = next.Place != 0 {
		next, err = document[page](s.Conn, protocol.ScanTubes, decimal(protocol.MaxPage), decimal(next.Place))
		names = append(names, next.Tubes...)
	}
	if errors.Is(err, ErrUnsupported) {
		names, err = s.Standard.ListTubes()
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// DescribeTubes is DescribeTube for many tubes, of which it leaves out those that have gone.
func (s *Session) DescribeTubes(names []string, visit func(Tube)) error {
	for batch := range slices.Chunk(names, MaxPipelined) {
		err := s.tubes(batch, visit)
		if errors.Is(err, ErrUnsupported) {
			err = s.describeEach(batch, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) describeEach(names []string, visit func(Tube)) error {
	for _, name := range names {
		if tube, err := s.DescribeTube(name); err == nil {
			visit(tube)
		} else if !IsNotFound(err) {
			return err
		}
	}
	return nil
}

// DescribeJob is like Job, but also works on beanstalkd, where it fills in only
// what stats-job reports. The job then has no size, and every reservation counts
// as an attempt.
func (s *Session) DescribeJob(id uint64) (job Job, full bool, err error) {
	if job, err = s.Job(id); !errors.Is(err, ErrUnsupported) {
		return job, true, err
	}
	values, err := s.Standard.StatsJob(id)
	stats := Stats(values)
	n := func(key string) uint32 { return uint32(stats.Number(key)) }
	return Job{
		ID: id, Tube: stats.Text("tube"), State: stats.Text("state"), Priority: n("pri"),
		Age: stats.Number("age"), Delay: n("delay"), TTR: n("ttr"), TimeLeft: stats.Number("time-left"),
		Reserves: n("reserves"), Timeouts: n("timeouts"), Releases: n("releases"), Buries: n("buries"),
		Kicks: n("kicks"), Attempts: int(n("reserves")),
	}, false, err
}
