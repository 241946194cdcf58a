package worker

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"time"

	"beanpole/internal/cli/child"
	"beanpole/internal/cli/client"
	"beanpole/internal/payload"
)

// childWait is how long a child that a command leaves behind may keep its pipes open.
const childWait = time.Second

// work runs the command for a reserved job, and tells the server the outcome.
func (w *Worker) work(abort context.Context, s *client.Session, reports bool, id uint64, body []byte) error {
	job, full, err := s.DescribeJob(id)
	if err != nil {
		return err
	}
	if !full {
		// beanstalkd does not count afresh after a kick, so each burial is
		// taken to have used up one round of tries.
		job.Attempts = max(1, job.Attempts-int(job.Buries)*w.Tries)
	}
	cmd := w.command(abort, job, body)
	stderr := func() string { return "" }
	if reports {
		tail, err := newErrorTail()
		if err != nil {
			return err
		}
		cmd.Stderr, stderr = tail.pipe, tail.finish
	}
	if err := cmd.Start(); err != nil {
		stderr()
		_ = s.Standard.Release(id, job.Priority, 0) // or else the disconnect does it
		return startError{err}
	}
	began := time.Now()
	forget, err := w.watchdog.Watch(cmd)
	if err != nil {
		w.Log.Warn().Err(err).Msg("the watchdog is gone: if this worker is killed, its commands will run on")
	}
	var text string
	err = touchUntil(s, job, func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		if written := stderr(); !cmd.ProcessState.Success() {
			text = failureText(cmd.ProcessState.String(), written)
		}
	})
	forget()
	aborted := abort.Err() != nil
	outcome := w.outcome(job, cmd.ProcessState.Success(), aborted)
	if err == nil && reports {
		if err = s.Report(id, outcome, text); errors.As(err, new(client.Refusal)) {
			err = nil // a job that has timed out may yet be deleted
		}
	}
	if err == nil {
		var done string
		if done, err = w.settle(s, job, outcome, aborted); err == nil {
			w.Log.Info().Uint64("job", id).Str("tube", job.Tube).Int("attempt", job.Attempts).
				Stringer("result", cmd.ProcessState).Stringer("took", time.Since(began).Round(time.Millisecond)).Msg(done)
		}
	}
	if client.IsNotFound(err) {
		w.Log.Warn().Uint64("job", id).Msg("lost: its time to run ran out")
		return nil
	}
	return err
}

func (w *Worker) command(abort context.Context, job client.Job, body []byte) *exec.Cmd {
	cmd := exec.CommandContext(abort, w.Command[0], w.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(body), os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(),
		"BEANPOLE_JOB_ID="+strconv.FormatUint(job.ID, 10),
		"BEANPOLE_TUBE="+job.Tube,
		"BEANPOLE_ATTEMPT="+strconv.Itoa(job.Attempts))
	cmd.WaitDelay = childWait
	child.Isolate(cmd)
	return cmd
}

// touchUntil touches a job until wait returns. If the job is lost, the command
// still runs to its end: half a job is worse than a job done twice.
func touchUntil(s *client.Session, job client.Job, wait func()) (err error) {
	ended := make(chan struct{})
	go func() {
		wait()
		close(ended)
	}()
	ticker := time.NewTicker(time.Duration(max(1, job.TTR)) * time.Second / 4)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return err
		case <-ticker.C:
			if err == nil {
				err = s.Standard.Touch(job.ID)
			}
		}
	}
}

func (w *Worker) outcome(job client.Job, success, aborted bool) payload.Outcome {
	switch {
	case success:
		return payload.Succeeded
	case !aborted && w.Tries > 0 && job.Attempts >= w.Tries:
		return payload.Failed
	}
	return payload.Retried
}

func (w *Worker) settle(s *client.Session, job client.Job, outcome payload.Outcome, aborted bool) (done string, err error) {
	switch {
	case outcome == payload.Succeeded:
		return "deleted", s.Standard.Delete(job.ID)
	case aborted:
		return "released", s.Standard.Release(job.ID, job.Priority, 0)
	case outcome == payload.Failed:
		return "buried", s.Standard.Bury(job.ID, job.Priority)
	case w.Tries == 0 && w.UntilEmpty:
		w.released.Store(job.ID, struct{}{})
	}
	return "released", s.Standard.Release(job.ID, job.Priority, w.Delay)
}
