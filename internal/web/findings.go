package web

import "beanpole/internal/cli/client"

func getFindings(r *request) error {
	return ask(r, func(c *client.Session) (map[string][]client.Finding, error) {
		findings, err := c.Diagnose()
		return map[string][]client.Finding{"findings": findings}, err
	})
}
