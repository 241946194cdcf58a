package client

import (
	"errors"
	"fmt"

	"beanpole/protocol"
)

// ErrPartOfPool is wrapped by Need's error if the client may not see all of a pool.
var ErrPartOfPool = errors.New("it takes a right to all tubes of the pool")

// Need returns the jobs that workers of a tube could reserve now, and those that are reserved.
// A pool has those of its members, and a tube that does not exist has none.
func (c *Conn) Need(tube string) (servable, reserved int, err error) {
	need, err := document[struct {
		Servable     *int `yaml:"current-jobs-servable"`
		Reserved     int  `yaml:"current-jobs-reserved"`
		PoolReserved int  `yaml:"pool-jobs-reserved"`
	}](c, protocol.DescribeTube, tube)
	switch {
	case IsNotFound(err):
		return 0, 0, nil
	case err != nil:
		return 0, 0, err
	case need.Servable == nil:
		return 0, 0, fmt.Errorf("%w %s", ErrPartOfPool, tube)
	}
	return *need.Servable, max(need.Reserved, need.PoolReserved), nil
}
