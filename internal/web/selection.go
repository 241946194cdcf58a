package web

import (
	"context"
	"math"
	"net/http"
	"strings"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload/filter"
)

// The parameters of the calls that take a filter, and of those that also change its jobs.
var (
	filterParams = conditionParams()
	changeParams = filterParams + " dry_run counted"
)

func conditionParams() string {
	var names strings.Builder
	for _, key := range filter.Keys() {
		names.WriteString(" " + key.String())
	}
	return strings.ReplaceAll(names.String(), "-", "_")
}

func (r *request) selection() client.Selection {
	return client.Selection{Tube: r.tube, State: r.state, Filter: r.conditions}
}

// search is like ask, for a read that may take long. It ends if the browser disconnects.
func search[T any](r *request, f func(*client.Session) (T, error)) error {
	return ask(r, func(c *client.Session) (T, error) {
		defer context.AfterFunc(r.ctx, c.Close)()
		answer, err := f(c)
		if err != nil && r.ctx.Err() != nil {
			err = r.ctx.Err()
		}
		return answer, err
	})
}

func count(r *request, s client.Selection) error {
	return search(r, func(c *client.Session) (client.Tally, error) {
		if r.remember == "true" {
			return c.Remember(s)
		}
		return c.Count(s)
	})
}

func countJobs(r *request) error { return count(r, r.selection()) }

func countDependents(r *request) error {
	return search(r, func(c *client.Session) (client.DependentCount, error) { return c.CountDependents(r.selection()) })
}

// changeAll is like change, but in a dry run only counts the selection's jobs.
func changeAll(r *request, s client.Selection, f func(*client.Session) (int, error)) error {
	switch {
	case s.State == "reserved":
		return fail(http.StatusBadRequest, "state: reserved jobs belong to their workers")
	case r.dryRun == "true" && s.Filter.Value(filter.Counted) != "":
		return fail(http.StatusBadRequest, "counted: a dry run cannot take it")
	case r.dryRun == "true":
		return count(r, s)
	}
	return change(r, f)
}

func kickTube(r *request) error {
	if r.state != "buried" && r.state != "delayed" {
		return fail(http.StatusBadRequest, "state: only buried and delayed jobs can be kicked")
	}
	s := r.selection()
	return changeAll(r, s, func(c *client.Session) (int, error) { return c.KickAll(s, math.MaxInt32) })
}

func flushTube(r *request) error {
	s := r.selection()
	return changeAll(r, s, func(c *client.Session) (int, error) { return c.Flush(s) })
}

func moveTube(r *request) error {
	if r.state == client.Finished {
		return fail(http.StatusBadRequest, "state: finished jobs can only be read, erased or put again")
	}
	if r.to == r.tube {
		return fail(http.StatusBadRequest, "to: the jobs are already in %s", r.to)
	}
	s := r.selection()
	return changeAll(r, s, func(c *client.Session) (int, error) { return c.MoveAll(s, r.to) })
}

func returnTube(r *request) error {
	s := r.selection()
	return changeAll(r, s.Returnable(), func(c *client.Session) (int, error) { return c.ReturnAll(s) })
}
