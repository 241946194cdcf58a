// Package importer moves the jobs of a running server, the source, to a beanpole, the target.
//
// It never reserves a job, since a kill would leave that job ready at the source, with one
// attempt more. It keeps the source's workers away by a short pause of the tube instead,
// copies a batch, and deletes it at the source once the target has synced it.
package importer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"beanpole/internal/cli/client"
)

const (
	pollInterval  = 200 * time.Millisecond
	retryInterval = 2 * time.Second
)

// An Importer moves jobs. It is for one call of Once or Follow.
type Importer struct {
	DialSource, DialTarget func(context.Context) (*client.Session, error)
	// AllowMemory lets the target be a server without a log.
	AllowMemory bool
	// Notice is told what an operator should know, and Progress how many jobs have been moved.
	Notice   func(text string)
	Progress func(moved int)

	// Moved counts the jobs that are now at the target and not at the source.
	Moved int

	source  *source
	target  *target
	carried map[string]bool // the tubes whose pause the target has been given
}

// Once moves the jobs that wait at the source. It returns nil only if the source is then empty.
// The end of the context stops it between two batches.
func (im *Importer) Once(ctx context.Context) error {
	if err := im.connect(ctx); err != nil {
		return err
	}
	defer im.disconnect()
	if err := im.pass(ctx); err != nil {
		return err
	}
	return im.checkEmpty()
}

// Follow moves jobs until the context ends, or until the source is empty, no producer is
// connected to it, and it has had no put for the idle time, if that is not zero. It outlasts
// any failure but that of its first connections. It returns nil only if the source is empty.
func (im *Importer) Follow(ctx context.Context, idle time.Duration) error {
	if err := im.connect(ctx); err != nil {
		return err
	}
	defer im.disconnect()
	var last activity
	var lastNotice string
	for since := time.Now(); ; {
		now, err := im.poll(ctx)
		if err != nil || now != last || now.jobs > 0 {
			last, since = now, time.Now()
		}
		wait, notice := pollInterval, ""
		switch {
		case err != nil:
			wait, notice = retryInterval, fmt.Sprintf("%v\ntrying again", err)
		case idle == 0 || time.Since(since) < idle:
		case now.producers == 0:
			return nil
		default:
			notice = fmt.Sprintf("the old server is idle, but producers are still connected to it: %d", now.producers)
		}
		if notice != lastNotice && notice != "" && ctx.Err() == nil {
			im.Notice(notice)
		}
		lastNotice = notice
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			if im.source == nil {
				return err
			}
			return errors.Join(err, im.checkEmpty())
		}
	}
}

// poll makes a pass, on new connections if the last has lost one.
func (im *Importer) poll(ctx context.Context) (now activity, err error) {
	if im.source == nil {
		if err := im.connect(ctx); err != nil {
			return now, err
		}
	}
	if err = im.pass(ctx); err == nil {
		now, err = im.source.activity()
	}
	if err != nil && !errors.As(err, new(stuckTubesError)) {
		im.disconnect()
	}
	return now, err
}

func (im *Importer) checkEmpty() error {
	switch now, err := im.source.activity(); {
	case err != nil:
		return err
	case now.jobs > 0:
		return fmt.Errorf("the old server is not empty: it has %d waiting and %d reserved; run this again, or with --follow",
			now.jobs-now.reserved, now.reserved)
	}
	return nil
}

func (im *Importer) connect(ctx context.Context) (err error) {
	from, err := im.DialSource(ctx)
	if err != nil {
		return atSource(err)
	}
	to, err := im.DialTarget(ctx)
	if err != nil {
		from.Close()
		return err
	}
	im.source, im.target = &source{Session: from}, &target{Session: to}
	if err = im.check(); err != nil {
		im.disconnect()
	}
	return err
}

func (im *Importer) disconnect() {
	if im.source != nil {
		im.source.Close()
		im.target.Close()
		im.source, im.target = nil, nil
	}
}

func atSource(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the old server: %w", err)
}
