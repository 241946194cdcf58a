package web

import (
	"cmp"
	"net/http"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload/filter"
)

// foundBytes is about the most that a row of a search takes, with its JSON.
const foundBytes = 8 << 10

var searchParams = "word id tube state limit cursor" + filterParams

type searchPage struct {
	Jobs  []client.Found `json:"jobs"`
	Marks []string       `json:"marks"` // the texts to mark in them
	Next  string         `json:"next,omitempty"`
}

func searchJobs(r *request) error {
	if err := cmp.Or(r.addCondition(filter.Tube, r.tube), r.addCondition(filter.State, r.state)); err != nil {
		return err
	}
	if err := r.hold(r.limit * foundBytes); err != nil {
		return err
	}
	cursor, ending, err := r.localCursor()
	if err != nil {
		return err
	}
	return search(r, func(c *client.Session) (page searchPage, err error) {
		page.Marks = append([]string{}, r.conditions.Marks()...) // never null
		if page.Jobs, page.Next, err = c.Search(&r.conditions, r.limit, cursor); page.Next != "" {
			page.Next += ending
		}
		return page, aboutCursor(err)
	})
}

// addCondition makes a parameter one of the conditions, if it was given.
func (r *request) addCondition(key filter.Key, value string) error {
	if value == "" {
		return nil
	}
	if err := r.conditions.Set(key, value); err != nil {
		return fail(http.StatusBadRequest, "%s: %v", key, err)
	}
	return nil
}
