package web

import (
	"net/http"

	"beanpole/internal/cli/client"
)

func getGroups(r *request) error {
	return ask(r, func(c *client.Session) (map[string][]client.Group, error) {
		groups, err := c.Groups(r.tube, r.limit)
		return map[string][]client.Group{"groups": append([]client.Group{}, groups...)}, err // never null
	})
}

func getGroup(r *request) error {
	return ask(r, func(c *client.Session) (client.Group, error) {
		group, err := c.Group(r.tube, r.name)
		if client.IsNotFound(err) {
			err = fail(http.StatusNotFound, "the tube %q has no job in the group %q", r.tube, r.name)
		}
		return group, err
	})
}

func pauseGroup(r *request) error {
	return ask(r, func(c *client.Session) (map[string]uint32, error) {
		err := c.PauseGroup(r.tube, r.name, r.seconds)
		if client.IsNotFound(err) {
			err = fail(http.StatusConflict, "no policy gives the tube %q group_by, so only the whole tube can be paused", r.tube)
		}
		return map[string]uint32{"pause_left": r.seconds}, err
	})
}
