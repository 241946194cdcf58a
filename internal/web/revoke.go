package web

import (
	"net/http"

	"beanpole/internal/cli/client"
)

func releaseJob(r *request) error {
	return changeJob(r, "only a reserved job can be released", func(c *client.Session) error { return c.ReleaseJob(r.id) })
}

func disconnect(r *request) error {
	return ask(r, func(c *client.Session) (map[string]uint64, error) {
		err := c.Disconnect(r.id)
		if client.IsNotFound(err) {
			err = fail(http.StatusNotFound, "there is no connection %d", r.id)
		}
		return map[string]uint64{"disconnected": r.id}, err
	})
}
