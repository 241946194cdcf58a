package config

import (
	"errors"
	"fmt"

	"beanpole/internal/config/access"
)

func (r *reader) addAccess(s *section) {
	var rule access.Rule
	s.require("match", "allow")
	s.text("network", func(text string) (err error) {
		rule.Network, err = access.ParseNetwork(text)
		return err
	})
	s.flag("unix", &rule.Unix)
	s.text("certificate", func(name string) error {
		if rule.Certificate = name; name == "" {
			return errors.New("want a certificate's common name or one of its DNS names")
		}
		return nil
	})
	s.text("match", func(pattern string) error {
		rule.Match = pattern
		return checkPattern(pattern)
	})
	s.texts("allow", func(name string) error {
		if rule.Rights |= access.Named(name); access.Named(name) == 0 {
			return fmt.Errorf("%.60q is not a right: want %s", name, access.Any)
		}
		return nil
	})

	switch {
	case !s.has("network") && !s.has("certificate") && !rule.Unix:
		s.faultf(s.line, "this [[access]] names no clients: give network, certificate or unix = true")
	case rule.Unix && s.has("network"):
		s.refuse("unix", "no client is both on the unix socket and in a network; write two sections")
	case rule.Unix && s.has("certificate"):
		s.refuse("unix", "no client on the unix socket has a certificate; write two sections")
	}
	r.rules.Access = append(r.rules.Access, rule)
}
