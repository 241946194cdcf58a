package client

import "beanpole/protocol"

// A Finding is something that needs an operator's attention. See docs/doctor.md.
type Finding struct {
	Kind       string `json:"kind"                 yaml:"kind"`
	Tube       string `json:"tube,omitempty"       yaml:"tube"`
	Node       string `json:"node,omitempty"       yaml:"node"`
	Job        uint64 `json:"job,omitempty"        yaml:"job"`
	Connection uint64 `json:"connection,omitempty" yaml:"connection"`
	Problem    string `json:"problem"              yaml:"problem"`
	Remedy     string `json:"remedy"               yaml:"remedy"`
	More       int    `json:"more,omitempty"       yaml:"more"` // findings of its kind that are left out
}

// Diagnose returns the server's findings, the most urgent first.
func (c *Conn) Diagnose() ([]Finding, error) { return document[[]Finding](c, protocol.Diagnose) }
