package client

import (
	"cmp"
	"fmt"
	"strconv"

	"beanpole/protocol"
)

// A Group is the jobs of a tube that have the same key.
type Group struct {
	Name     string `json:"name"      yaml:"name"`
	Ready    int    `json:"ready"     yaml:"ready"`
	Reserved int    `json:"reserved"  yaml:"reserved"`
	Delayed  int    `json:"delayed"   yaml:"delayed"`
	Buried   int    `json:"buried"    yaml:"buried"`
	Oldest   uint64 `json:"oldest"    yaml:"oldest"`    // the longest wait of a ready job
	HeldBack string `json:"held_back" yaml:"held-back"` // see docs/protocol.md

	Pause     uint32 `json:"pause,omitempty"      yaml:"pause"` // of the group itself
	PauseLeft uint64 `json:"pause_left,omitempty" yaml:"pause-time-left"`
	// These are its own limits, or else those of all groups.
	Concurrency int    `json:"concurrency,omitempty" yaml:"limit-concurrency"`
	Rate        string `json:"rate,omitempty"        yaml:"limit-rate"`
	MaxJobs     int    `json:"max_jobs,omitempty"    yaml:"limit-max-jobs"`
}

// CheckGroup returns an error if no group could have a name.
func CheckGroup(name string) error {
	if protocol.ValidGroup(name) {
		return nil
	}
	return fmt.Errorf("the name %.130q is %w: a group has 1 to %d bytes of printable text, with no space at either end",
		name, ErrArgument, protocol.MaxGroupName)
}

// Groups returns those of a tube's groups that have the longest backlogs.
func (c *Conn) Groups(tube string, limit int) ([]Group, error) {
	if err := CheckTube(tube); err != nil {
		return nil, err
	}
	return document[[]Group](c, protocol.ListGroups, tube, strconv.Itoa(limit))
}

// Group describes one group. It is not found if it has neither a job nor a pause.
func (c *Conn) Group(tube, name string) (Group, error) {
	if err := cmp.Or(CheckTube(tube), CheckGroup(name)); err != nil {
		return Group{}, err
	}
	// The name may have spaces, so it is no argument for do.
	rest, err := c.send(protocol.OK, protocol.DescribeGroup, fmt.Sprintf("%s %s %s", protocol.DescribeGroup, tube, name))
	if err != nil {
		return Group{}, err
	}
	size, err := strconv.Atoi(rest)
	if err != nil {
		return Group{}, err
	}
	return readDocument[Group](c, size)
}

// PauseGroup holds one group's jobs back for some seconds; zero resumes it. The error is
// ErrNotFound if no policy gives the tube group_by.
func (c *Conn) PauseGroup(tube, name string, seconds uint32) error {
	if err := cmp.Or(CheckTube(tube), CheckGroup(name)); err != nil {
		return err
	}
	_, err := c.send(protocol.Paused, protocol.PauseGroup, fmt.Sprintf("%s %s %d %s", protocol.PauseGroup, tube, seconds, name))
	return err
}
