package web

import (
	"errors"
	"slices"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload"
)

// maxReasons is for how many rows of a page the history is read.
const maxReasons = 100

// addReasons gives buried jobs and dead letters what their workers reported of their last attempts.
func addReasons(c *client.Session, jobs []client.Job) error {
	for i := range jobs[:min(len(jobs), maxReasons)] {
		job := &jobs[i]
		if job.State == client.Finished || job.Reserves == 0 || job.State != "buried" && job.Origin == "" {
			continue
		}
		events, err := c.History(job.ID)
		if err != nil && !client.IsNotFound(err) && !errors.Is(err, client.ErrUnsupported) {
			return err
		}
		for _, event := range slices.Backward(events) {
			if event.Event == "reserve" {
				break
			}
			if event.Reason != "" && event.Outcome != payload.Succeeded.String() {
				job.Outcome, job.Reason = event.Outcome, event.Reason
				break
			}
		}
	}
	return nil
}
