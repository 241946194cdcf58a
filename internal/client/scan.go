package client

import (
	"strconv"

	"beanpole/protocol"
)

// A Sighting is a job as a scan found it.
type Sighting struct {
	ID       uint64 `yaml:"id"`
	Tube     string `yaml:"tube"`
	State    string `yaml:"state"`
	Priority uint32 `yaml:"pri"`
	TTR      uint32 `yaml:"ttr"`
	TimeLeft uint32 `yaml:"time-left"`
	// Rank orders a tube's buried jobs by their burial, and its others by age.
	Rank  uint64 `yaml:"rank"`
	Place uint64 `yaml:"place"`
}

// Scan returns a page of all jobs. The place is zero for the first page, and
// otherwise that of the last job seen. Only an empty page is the end. A job
// that exists from start to end comes at least once.
func (c *Conn) Scan(limit int, place uint64) ([]Sighting, error) {
	return document[[]Sighting](c, protocol.ScanJobs, strconv.Itoa(limit), decimal(place))
}
