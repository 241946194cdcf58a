package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"beanpole/internal/cli/client"
)

// A list describes each job of up to maxListedBody bytes, and the first larger ones
// that together fit in maxListedLarge.
const (
	maxListedBody  = 64 << 10
	maxListedLarge = 8 << 20
)

// rowBytes is about what a row of a list takes, with its JSON.
const rowBytes = 2 << 10

// A position is looked for among the first maxPosition jobs, positionStep at a time.
const (
	maxPosition  = 5000
	positionStep = 100
)

type jobRow struct {
	client.Job
	outline
}

type jobPage struct {
	Jobs []jobRow `json:"jobs"`
	Next string   `json:"next,omitempty"`
	// Position is the number of jobs before the first, if that was asked for and is known.
	Position *int `json:"position,omitempty"`
}

func getJobs(r *request) (err error) {
	var ending string
	if r.state == client.Finished { // the other states have one order on all nodes
		if r.cursor, ending, err = r.localCursor(); err != nil {
			return err
		}
	}
	return search(r, func(c *client.Session) (jobPage, error) {
		var page jobPage
		jobs, err := c.Find(r.selection(), r.limit+1, r.cursor)
		if err != nil {
			return page, aboutCursor(err)
		}
		for i := range jobs {
			jobs[i].Cursor += ending
		}
		if len(jobs) > r.limit {
			jobs, page.Next = jobs[:r.limit], jobs[r.limit-1].Cursor
		}
		if r.position == "true" && len(jobs) > 0 {
			if page.Position, err = r.positionOf(c, jobs[0].ID); err != nil {
				return page, err
			}
		}
		if err := addReasons(c, jobs); err != nil {
			return page, err
		}
		page.Jobs, err = r.rowsOf(c, jobs)
		return page, err
	})
}

// positionOf goes through the list from its start, since a cursor does not tell how many of the
// jobs before it have left. It returns nil if the job is too far down, or has gone.
func (r *request) positionOf(c *client.Session, id uint64) (position *int, err error) {
	if r.cursor == "" {
		return new(0), nil
	}
	if err := r.hold(positionStep * rowBytes); err != nil {
		return nil, err
	}
	for passed, cursor := 0, ""; passed < maxPosition; passed += positionStep {
		jobs, err := c.Find(r.selection(), positionStep, cursor)
		if i := slices.IndexFunc(jobs, func(job client.Job) bool { return job.ID == id }); i >= 0 {
			return new(passed + i), nil
		}
		if len(jobs) < positionStep {
			return nil, err
		}
		cursor = jobs[positionStep-1].Cursor
	}
	return position, nil
}

// rowsOf adds an outline of its body to each job for which there is memory just now.
func (r *request) rowsOf(c *client.Session, jobs []client.Job) ([]jobRow, error) {
	rows, room := make([]jobRow, len(jobs)), maxListedLarge
	pageBytes, largest := len(jobs)*rowBytes, 0
	if err := r.hold(pageBytes); err != nil {
		return nil, err
	}
	for i, job := range jobs {
		if rows[i].Job = job; job.Size > max(maxListedBody, room) || job.Damage != "" {
			continue
		}
		if job.Size > largest {
			if r.lease.Resize(r.ctx, int64(pageBytes+decodedCopies*job.Size), 0) != nil {
				continue
			}
			largest = job.Size
		}
		if job.Size > maxListedBody {
			room -= job.Size
		}
		switch body, err := r.bodyOf(c, job.ID); {
		case err == nil:
			rows[i].outline = outlineOf(body)
		case errors.Is(err, client.ErrDamaged):
			rows[i].Damage = client.Unreadable
		case !client.IsNotFound(err): // it may be done by now
			return nil, err
		}
	}
	return rows, r.hold(pageBytes)
}

func getJob(r *request) error {
	return ask(r, func(c *client.Session) (client.Job, error) { return c.Job(r.id) })
}

func getPreview(r *request) error {
	body, err := r.peek(decodedCopies)
	if err != nil {
		return err
	}
	return reply(r, previewOf(body))
}

func getBody(r *request) error {
	body, err := r.peek(1)
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/octet-stream")
	r.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="job-%d.bin"`, r.id))
	r.send(body)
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
		case r.holder != 0 && r.holder != job.Holder:
			return 0, fail(http.StatusConflict, "job %d has gone to another worker, so it was left alone", r.id)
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
