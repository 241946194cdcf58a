package client

import "beanpole/protocol"

// AllowLargePut lets the next command be a put as large as a worker's, so that a job which
// has grown past the server's -z can be stored again.
func (c *Conn) AllowLargePut() error {
	_, err := c.do(protocol.Accepting, protocol.AllowLargePut)
	return err
}
