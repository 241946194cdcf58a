package client

import (
	"cmp"
	"errors"
	"strconv"

	"beanpole/protocol"
)

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }

// Job describes one job.
func (c *Conn) Job(id uint64) (Job, error) {
	return document[Job](c, protocol.DescribeJob, decimal(id))
}

// Tube describes one tube.
func (c *Conn) Tube(name string) (Tube, error) {
	if err := CheckTube(name); err != nil {
		return Tube{}, err
	}
	return document[Tube](c, protocol.DescribeTube, name)
}

// tubes describes up to MaxPipelined tubes in one round trip. After a Refusal the connection can go on.
func (c *Conn) tubes(names []string, visit func(Tube)) (refusal error) {
	var commands []byte
	for _, name := range names {
		line, err := commandLine(protocol.DescribeTube, []string{name})
		if err != nil {
			return err
		}
		commands = append(append(commands, line...), protocol.CRLF...)
	}
	if _, err := c.w.Write(commands); err != nil {
		return err
	}
	for range names {
		tube, err := nextDocument[Tube](c, protocol.DescribeTube)
		switch {
		case err == nil:
			visit(tube)
		case !errors.As(err, new(Refusal)):
			return err
		case !errors.Is(err, ErrNotFound):
			refusal = cmp.Or(refusal, err)
		}
	}
	return refusal
}

// Connections returns a page of the connections with ids above the given one.
// A page may be short of the limit; only an empty one is the end.
func (c *Conn) Connections(limit int, after uint64) ([]Connection, error) {
	return document[[]Connection](c, protocol.ListConnections, strconv.Itoa(limit), decimal(after))
}

// Schedules returns all schedules.
func (c *Conn) Schedules() ([]Schedule, error) {
	return document[[]Schedule](c, protocol.ListSchedules)
}

// Move moves one job.
func (c *Conn) Move(id uint64, to string) error {
	if err := CheckTube(to); err != nil {
		return err
	}
	_, err := c.do(protocol.Moved, protocol.MoveJob, decimal(id), to)
	return err
}

// Return sends a dead letter back to the tube that it came from.
func (c *Conn) Return(id uint64) error {
	_, err := c.do(protocol.Moved, protocol.ReturnJob, decimal(id))
	return err
}

// ErrClusterDrains is the error for a node that has left its own drain mode, and still
// refuses puts.
var ErrClusterDrains = errors.New("this node's own drain mode is off, but the whole cluster is draining")

// Drain turns the refusal of puts on or off, for the server or node alone.
func (c *Conn) Drain(on bool) error {
	err := c.drain(protocol.Drain, on)
	if errors.Is(err, Refusal(protocol.Draining)) {
		return ErrClusterDrains
	}
	return err
}

// DrainCluster is Drain for all nodes. It leaves each node's own mode as it is.
func (c *Conn) DrainCluster(on bool) error { return c.drain(protocol.DrainCluster, on) }

func (c *Conn) drain(verb protocol.Verb, on bool) (err error) {
	if on {
		_, err = c.do(protocol.Draining, verb, "on")
	} else {
		_, err = c.do(protocol.Accepting, verb, "off")
	}
	return err
}
