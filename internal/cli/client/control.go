package client

import "beanpole/protocol"

// Reloaded is the outcome of a reload.
type Reloaded struct {
	Files  []string `json:"reloaded" yaml:"reloaded"`
	Errors []string `json:"errors"   yaml:"errors"`
}

// Upgraded is the outcome of a server's last upgrade in place, so far.
type Upgraded struct {
	State   protocol.UpgradeState `json:"state"   yaml:"state"`
	Version string                `json:"version" yaml:"version"` // of the program that answers
	Errors  []string              `json:"errors"  yaml:"errors"`
}

// Reload has the server read its files again.
func (c *Conn) Reload() (Reloaded, error) { return document[Reloaded](c, protocol.Reload) }

// BeginUpgrade does not wait for the outcome.
func (c *Conn) BeginUpgrade() (Upgraded, error) { return document[Upgraded](c, protocol.Upgrade) }

// LastUpgrade describes the upgrade that is under way, or else the last.
func (c *Conn) LastUpgrade() (Upgraded, error) {
	return document[Upgraded](c, protocol.DescribeUpgrade)
}
