package web

import (
	"errors"
	"net/http"

	"beanpole/internal/cli/client"
)

// This file has the calls that read the history of jobs.

func getEvents(r *request) error {
	err := ask(r, func(c *client.Session) (map[string][]client.Event, error) {
		events, err := c.History(r.id)
		return map[string][]client.Event{"events": events}, err
	})
	if client.IsNotFound(err) {
		return fail(http.StatusNotFound, "no event of job %d is kept: it never existed, its tube keeps no history, or its history has gone", r.id)
	}
	return err
}

func getClasses(r *request) error {
	return search(r, func(c *client.Session) (map[string][]client.Class, error) {
		classes, err := c.Classes(r.tube)
		return map[string][]client.Class{"classes": classes}, err
	})
}

// finished has a call be about a job in the history.
func finished(handle func(*request) error) func(*request) error {
	return func(r *request) error {
		r.state = client.Finished
		switch err := handle(r); {
		case errors.Is(err, client.ErrNoBody):
			return fail(http.StatusNotFound, "the body of job %d is past its time, or was too large for the history", r.id)
		case client.IsNotFound(err):
			return fail(http.StatusNotFound, "the history has no finished job %d", r.id)
		default:
			return err
		}
	}
}

func getFinished(r *request) error {
	return ask(r, func(c *client.Session) (client.Job, error) { return c.FinishedJob(r.id) })
}
