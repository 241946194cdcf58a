package web

import (
	"errors"
	"fmt"
	"net/http"

	"beanpole/internal/client"
	"beanpole/protocol"
)

// A list describes each job of up to maxListedBody bytes, and the first larger ones
// that together fit in maxListedLarge.
const (
	maxListedBody  = 64 << 10
	maxListedLarge = 8 << 20
)

type jobRow struct {
	client.Job
	outline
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
		room := maxListedLarge
		for _, job := range jobs {
			row := jobRow{Job: job}
			if job.Size <= max(maxListedBody, room) && job.Damage == "" {
				if job.Size > maxListedBody {
					room -= job.Size
				}
				switch body, err := r.bodyOf(c, job.ID); {
				case err == nil:
					row.outline = outlineOf(body)
				case errors.Is(err, client.ErrDamaged):
					row.Damage = client.Unreadable
				case !client.IsNotFound(err): // it may be done by now
					return page, err
				}
			}
			page.Jobs = append(page.Jobs, row)
		}
		return page, nil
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

// changeJob makes a change unless the job has left the tube or the state that the call
// names. It tells a job that is missing from one that the change does not fit, which the
// protocol answers alike.
func changeJob(r *request, unfit string, f func(*client.Session) error) error {
	return change(r, func(c *client.Session) (int, error) {
		job, err := c.Job(r.id)
		switch {
		case err != nil:
			return 0, err
		case r.tube != "" && r.tube != job.Tube, r.state != "" && r.state != job.State:
			return 0, fail(http.StatusConflict, "job %d is now %s in %s, so it was left alone", r.id, job.State, job.Tube)
		case r.to == job.Tube:
			return 0, fail(http.StatusConflict, "job %d is already in %s", r.id, job.Tube)
		}
		if err := f(c); !client.IsNotFound(err) {
			return 1, err
		}
		if job, err = c.Job(r.id); err != nil {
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
