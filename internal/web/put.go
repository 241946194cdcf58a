package web

import (
	"errors"
	"net/http"

	"beanpole/internal/cli/client"
)

// This file has the calls that add a job.

// An added is the answer to such a call.
type added struct {
	ID   uint64 `json:"id"`
	Tube string `json:"tube,omitempty"` // if the call need not name it
	// Duplicate is set if a unique tube has answered with a job that was there before.
	Duplicate bool `json:"duplicate,omitempty"`
	// Repeated is set if an earlier call with the same key has done the work.
	Repeated bool `json:"repeated,omitempty"`
}

func putJob(r *request) error {
	o, err := r.server.Overview(r.ctx)
	if err != nil {
		return err
	}
	body, err := r.receive(o.MaxJobSize)
	if err != nil {
		return err
	}
	return r.add(body, func(c *client.Session) (job added, err error) {
		if err := c.Use(r.tube); err != nil {
			return job, err
		}
		job.ID, err = c.Put(body, r.priority, r.delay, r.ttr)
		return job, err
	})
}

func putAgain(r *request) error {
	return r.add(nil, func(c *client.Session) (job added, err error) {
		job.ID, job.Tube, err = c.PutAgain(r.id, client.Again{To: r.to, Delay: r.delay, Force: r.force == "true"})
		if errors.Is(err, client.ErrInBatch) {
			err = fail(http.StatusConflict, "job %d: %v, or else force=true", r.id, err)
		}
		return job, err
	})
}

// add runs a put, at most once for the request's key, and answers with its job.
func (r *request) add(body []byte, put func(*client.Session) (added, error)) error {
	job, err := r.site.puts.once(r.http, body, func() (job added, err error) {
		err = r.withSession(func(c *client.Session) error {
			before, err := r.server.Overview(r.ctx)
			if err != nil {
				return err
			}
			job, err = put(c)
			job.Duplicate = job.ID <= before.LastID // ids only grow
			return err
		})
		return job, err
	})
	if err != nil {
		return err
	}
	return reply(r, job)
}
