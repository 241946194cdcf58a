package config

import (
	"errors"

	"github.com/pelletier/go-toml/v2/unstable"

	"beanpole/tube"
)

// keepFinished reads how long a tube's history is kept.
func (s *section) keepFinished(p *tube.Policy) {
	s.read("keep_finished", func(v value) (err error) {
		if v.kind != unstable.String {
			return errors.New(`want a time with its unit, in quotes, as in "1h" or "2d"`)
		}
		if p.KeepFinished, err = parseSpan(v.text); err == nil && p.KeepFinished < tube.Second {
			return errors.New("want at least 1s; leave the key out to keep no history")
		}
		return err
	})
}
