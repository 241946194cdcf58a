package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"beanpole/internal/client"
	"beanpole/protocol"
)

// maxListedBody is the largest body that is fetched to describe a job in a list.
const maxListedBody = 64 << 10

type jobRow struct {
	client.Job
	Class   string `json:"class,omitempty"`
	Excerpt string `json:"excerpt,omitempty"`
}

type jobPage struct {
	Jobs []jobRow `json:"jobs"`
	Next string   `json:"next,omitempty"`
}

func getJobs(r *request) error {
	return search(r, func(c *client.Session) (jobPage, error) {
		page := jobPage{Jobs: []jobRow{}}
		jobs, err := c.Find(r.selection(), r.limit+1, r.cursor)
		if errors.Is(err, client.ErrArgument) || errors.Is(err, client.Refusal(protocol.BadFormat)) {
			return page, fail(http.StatusBadRequest, "cursor: want the value of next from an earlier page")
		} else if err != nil {
			return page, err
		}
		if len(jobs) > r.limit {
			jobs, page.Next = jobs[:r.limit], jobs[r.limit-1].Cursor
		}
		for _, job := range jobs {
			row := jobRow{Job: job}
			if job.Size <= maxListedBody && job.Damage == "" {
				body, err := r.bodyOf(c, job.ID)
				if errors.Is(err, client.ErrDamaged) {
					row.Damage = client.Unreadable
				} else if err != nil && !client.IsNotFound(err) { // it may be done by now
					return page, err
				}
				_, row.Class = classOf(body)
				row.Excerpt = excerpt(body)
			}
			page.Jobs = append(page.Jobs, row)
		}
		return page, nil
	})
}

func putJob(r *request) error {
	o, err := r.server.Overview(r.ctx)
	if err != nil {
		return err
	}
	tooBig := fail(http.StatusRequestEntityTooLarge, "the body is over the server's limit of %d bytes", o.MaxJobSize)
	if r.http.ContentLength > int64(o.MaxJobSize) {
		return tooBig
	}
	body, err := io.ReadAll(http.MaxBytesReader(r.w, r.http.Body, int64(o.MaxJobSize)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooBig
	} else if err != nil {
		return fail(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	return ask(r, func(c *client.Session) (map[string]uint64, error) {
		if err := c.Use(r.tube); err != nil {
			return nil, err
		}
		id, err := c.Put(body, r.priority, r.delay, r.ttr)
		return map[string]uint64{"id": id}, err
	})
}

func getJob(r *request) error {
	return ask(r, func(c *client.Session) (client.Job, error) { return c.Job(r.id) })
}

func (r *request) peek() (body []byte, err error) {
	err = r.withSession(func(c *client.Session) error { body, err = r.bodyOf(c, r.id); return err })
	return body, err
}

func getPreview(r *request) error {
	body, err := r.peek()
	if err != nil {
		return err
	}
	return reply(r, previewOf(body))
}

func getBody(r *request) error {
	body, err := r.peek()
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/octet-stream")
	r.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="job-%d.bin"`, r.id))
	_, _ = r.w.Write(body) // the client may have gone
	return nil
}

// changeJob tells a job that is missing from one that the change does not fit,
// which the protocol answers alike.
func changeJob(r *request, unfit string, f func(*client.Session) error) error {
	return change(r, func(c *client.Session) (int, error) {
		if err := f(c); !client.IsNotFound(err) {
			return 1, err
		}
		job, err := c.Job(r.id)
		if err != nil {
			return 0, err
		}
		return 0, fail(http.StatusConflict, "job %d is %s: %s", r.id, job.State, unfit)
	})
}

func deleteJob(r *request) error {
	return changeJob(r, "only its worker can delete it", func(c *client.Session) error { return c.Standard.Delete(r.id) })
}

func kickJob(r *request) error {
	return changeJob(r, "only buried and delayed jobs can be kicked", func(c *client.Session) error { return c.Standard.KickJob(r.id) })
}

func moveJob(r *request) error {
	return changeJob(r, "it cannot move while a worker holds it", func(c *client.Session) error { return c.Move(r.id, r.to) })
}

func returnJob(r *request) error {
	return changeJob(r, "only a dead letter that no worker holds can be sent back", func(c *client.Session) error { return c.Return(r.id) })
}
