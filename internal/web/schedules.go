package web

import (
	"errors"
	"time"

	"beanpole/internal/cli/client"
)

// lateRun is how long after its time a run must still be missing to count as overdue.
const lateRun = 2 * time.Second

type scheduleRow struct {
	client.Schedule
	Overdue int64 `json:"overdue"` // by the server's clock, since a browser's may be wrong
	// LastState is that of the last job. It is empty if not even the history has that job.
	LastState string `json:"last_state,omitempty"`
}

func getSchedules(r *request) error {
	return ask(r, func(c *client.Session) (map[string][]scheduleRow, error) {
		all, err := c.Schedules()
		if err != nil {
			return nil, err
		}
		rows := make([]scheduleRow, len(all))
		for i, s := range all {
			rows[i].Schedule = s
			if next, err := time.Parse(time.RFC3339, s.Next); err == nil && time.Since(next) >= lateRun {
				rows[i].Overdue = int64(time.Since(next).Seconds())
			}
			if rows[i].LastState, err = stateOf(c, s.LastJob); err != nil {
				return nil, err
			}
		}
		return map[string][]scheduleRow{"schedules": rows}, nil
	})
}

func stateOf(c *client.Session, id uint64) (string, error) {
	if id == 0 {
		return "", nil
	}
	job, err := c.Job(id)
	if client.IsNotFound(err) {
		job, err = c.FinishedJob(id)
	}
	if client.IsNotFound(err) || errors.Is(err, client.ErrUnsupported) { // a cluster's level may be too low
		return "", nil
	}
	return job.State, err
}
