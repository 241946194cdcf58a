package importer

import (
	"time"

	"beanpole/internal/cli/client"
)

const (
	// leaseSeconds is the length of the importer's pauses, and so how long the source's workers
	// wait after a kill. It is unusual, so that it tells them from an operator's.
	leaseSeconds = 23
	renewEvery   = 2 * time.Second
)

// A lease keeps the source's workers from a tube, by a pause that ends unless it is renewed.
type lease struct {
	source *source
	tube   string
	owed   time.Time // the end of an operator's pause that it has replaced
}

// operatorsPause returns the seconds that are left of a pause which is no lease, or zero.
func operatorsPause(stats client.Stats) uint64 {
	if length := stats.Number("pause"); length == 0 || length == leaseSeconds {
		return 0
	}
	return roundUp(stats.Number("pause-time-left"))
}

// renew begins or extends the lease. It never shortens an operator's pause.
func (l *lease) renew() error {
	stats, err := l.source.StatsTube(l.tube)
	left := operatorsPause(stats)
	if err != nil || left > leaseSeconds {
		return err
	}
	if left > 0 {
		l.owed = time.Now().Add(time.Duration(left-1) * time.Second)
	}
	_, err = l.source.Pause(l.tube, leaseSeconds)
	return err
}

// during renews the lease for as long as some work takes, which must not use the source.
func (l *lease) during(work func()) (err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case <-done:
			return err
		case <-time.After(renewEvery):
			if err == nil {
				err = l.renew()
			}
		}
	}
}

func (l *lease) end() error {
	stats, err := l.source.StatsTube(l.tube)
	if err != nil || stats.Number("pause") != leaseSeconds {
		return err
	}
	var seconds uint64
	if left := time.Until(l.owed); left > 0 {
		seconds = roundUp(uint64(left.Seconds()))
	}
	_, err = l.source.Pause(l.tube, uint32(seconds))
	return err
}
