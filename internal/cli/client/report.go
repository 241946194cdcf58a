package client

import (
	"net/url"

	"beanpole/internal/payload"
	"beanpole/protocol"
)

// Name names the connection. A server that takes that also takes a Report.
func (c *Conn) Name(name string) error {
	return c.sendText(protocol.Named, protocol.NameConnection, "", name[:min(len(name), protocol.MaxName)])
}

// Report tells how the attempt at a job has ended. The text's first line is the reason.
func (c *Conn) Report(id uint64, outcome payload.Outcome, text string) error {
	arguments := " " + decimal(id) + " " + outcome.String()
	return c.sendText(protocol.Reported, protocol.ReportJob, arguments, text[:min(len(text), protocol.MaxReport)])
}

func (c *Conn) sendText(want protocol.Reply, verb protocol.Verb, arguments, text string) error {
	if text != "" {
		arguments += " " + url.PathEscape(text)
	}
	_, err := c.send(want, verb, verb.String()+arguments)
	return err
}
