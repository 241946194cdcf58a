package worker

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strconv"
	"time"

	"beanpole/internal/cli/client"
)

// work runs the command for a reserved job, and tells the server the outcome.
func (w *Worker) work(abort context.Context, s *client.Session, id uint64, body []byte) error {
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
	if err := cmd.Start(); err != nil {
		_ = s.Standard.Release(id, job.Priority, 0) // or else the disconnect does it
		return startError{err}
	}
	began := time.Now()
	forget, err := w.watchdog.watch(cmd)
	if err != nil {
		w.Log.Warn().Err(err).Msg("the watchdog is gone: if this worker is killed, its commands will run on")
	}
	err = touchUntilExit(s, job, cmd)
	forget()
	if err == nil {
		var outcome string
		if outcome, err = w.settle(s, job, cmd.ProcessState.Success(), abort.Err() != nil); err == nil {
			w.Log.Info().Uint64("job", id).Str("tube", job.Tube).Int("attempt", job.Attempts).
				Stringer("result", cmd.ProcessState).Stringer("took", time.Since(began).Round(time.Millisecond)).Msg(outcome)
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
	cmd.WaitDelay = time.Second // a child left behind may hold the input open
	isolate(cmd)
	return cmd
}

// touchUntilExit touches a job until its command ends. If the job is lost, the command
// still runs to its end: half a job is worse than a job done twice.
func touchUntilExit(s *client.Session, job client.Job, cmd *exec.Cmd) (err error) {
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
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

func (w *Worker) settle(s *client.Session, job client.Job, success, aborted bool) (outcome string, err error) {
	switch {
	case success:
		return "deleted", s.Standard.Delete(job.ID)
	case aborted:
		return "released", s.Standard.Release(job.ID, job.Priority, 0)
	case w.Tries > 0 && job.Attempts >= w.Tries:
		return "buried", s.Standard.Bury(job.ID, job.Priority)
	case w.Tries == 0 && w.UntilEmpty:
		w.released.Store(job.ID, struct{}{})
	}
	return "released", s.Standard.Release(job.ID, job.Priority, w.Delay)
}
