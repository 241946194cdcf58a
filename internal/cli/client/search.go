package client

import (
	"errors"
	"fmt"
	"strconv"

	"beanpole/internal/payload/filter"
	"beanpole/protocol"
)

// A Found is a job that a search of all tubes has found. Its Time is that of its put, or of its end.
type Found struct {
	Job     `yaml:",inline"`
	Class   string `json:"class,omitempty" yaml:"class"`
	Summary string `json:"summary,omitempty" yaml:"summary"` // of its body
	Match   string `json:"match,omitempty"   yaml:"match"`   // the part that met the filter
}

// Search returns what one page of a search of all tubes has found, which may be nothing, and
// the cursor of the next page. That is empty for the first page, and after the last. A job that
// was found in the queue may come again on a later page.
func (c *Conn) Search(f *filter.Filter, limit int, cursor string) (jobs []Found, next string, err error) {
	line, err := commandLine(protocol.SearchJobs, []string{strconv.Itoa(limit), cursor})
	if err != nil {
		return nil, "", err
	}
	if !f.IsEmpty() {
		line += " " + f.String()
	}
	digits, err := c.send(protocol.OK, protocol.SearchJobs, line)
	if errors.Is(err, Refusal(protocol.BadFormat)) && c.lacks(protocol.ReportJob, err) { // which came with this verb
		err = ErrUnsupported
	}
	if err != nil {
		return nil, "", err
	}
	size, err := strconv.Atoi(digits)
	if err != nil {
		return nil, "", fmt.Errorf("the reply's size: %w", err)
	}
	jobs, err = readDocument[[]Found](c, size)
	if last := len(jobs) - 1; last >= 0 && jobs[last].ID == 0 {
		jobs, next = jobs[:last], jobs[last].Cursor
	}
	return jobs, next, err
}
