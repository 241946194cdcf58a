package client

import "beanpole/protocol"

// ReleaseJob takes a reserved job from its worker, and makes it ready.
func (c *Conn) ReleaseJob(id uint64) error {
	_, err := c.do(protocol.Released, protocol.ReleaseJob, decimal(id))
	return err
}

// Disconnect closes another connection, and makes its jobs ready.
func (c *Conn) Disconnect(id uint64) error {
	_, err := c.do(protocol.Disconnected, protocol.Disconnect, decimal(id))
	return err
}
