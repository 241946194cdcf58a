package client

import (
	"errors"

	"github.com/beanstalkd/go-beanstalk"
)

// IsNotFound reports whether either kind of command was answered NOT_FOUND.
func IsNotFound(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, beanstalk.ErrNotFound)
}

// DescribeTube is Tube, or from beanstalkd as much of it as stats-tube tells.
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
	if n("pause") > 0 {
		tube.HeldBack = "paused"
	}
	return tube, err
}

// DescribeJob is Job, or from beanstalkd as much of it as stats-job tells.
// That has no size, and counts every reservation as an attempt.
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
