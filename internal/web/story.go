package web

import (
	"errors"
	"net/http"
	"strconv"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload/filter"
)

// getStory goes by the id in the path, or else by the parameter uuid.
func getStory(r *request) error {
	key := r.conditions.Value(filter.UUID)
	if r.id != 0 {
		key = strconv.FormatUint(r.id, 10)
	}
	if client.CheckTube(key) != nil {
		return fail(http.StatusBadRequest, "uuid: want a job's uuid")
	}
	err := search(r, func(c *client.Session) (map[string][]client.Event, error) {
		events, err := c.Story(key)
		return map[string][]client.Event{"events": events}, err
	})
	if client.IsNotFound(err) {
		return fail(http.StatusNotFound, "the history has no event of job %s", key)
	}
	return err
}

func getFailures(r *request) error {
	if err := r.addCondition(filter.Tube, r.tube); err != nil {
		return err
	}
	err := search(r, func(c *client.Session) (map[string][]client.Failure, error) {
		failures, err := c.Failures(&r.conditions, r.limit)
		return map[string][]client.Failure{"failures": failures}, err
	})
	if errors.As(err, new(client.ConditionError)) {
		return fail(http.StatusBadRequest, "%v", err)
	}
	return err
}
