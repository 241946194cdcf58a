package config

import (
	"math"

	"beanpole/internal/config/rules"
	"beanpole/tube"
)

// readSettings sets the keys of a policy that the section names, each as a whole, and
// leaves the others as they are.
func (s *section) readSettings(p *tube.Policy) {
	for key := range rules.Keys() {
		s.readSetting(key, p)
	}
}

func (s *section) readSetting(key *rules.Key, p *tube.Policy) {
	switch key.Form {
	case rules.Flag:
		s.flag(key.Name, rules.Field[bool](key, p))
	case rules.Count:
		s.readCount(key, p)
	case rules.Size:
		s.size(key.Name, rules.Field[int64](key, p))
	case rules.Time:
		span := rules.Field[tube.Time](key, p)
		s.span(key.Name, span)
		if isZero := rules.Field[bool](key, p); isZero != nil && s.isValid(key.Name) {
			*isZero = *span == 0
		}
	case rules.Times:
		var spans []tube.Time
		s.texts(key.Name, func(text string) error {
			span, err := parseSpan(text)
			spans = append(spans, span)
			*rules.Field[[]tube.Time](key, p) = spans
			return err
		})
	case rules.Rate:
		s.text(key.Name, func(text string) (err error) {
			*rules.Field[int](key, p), *rules.Field[tube.Time](key, p), err = parseRate(text)
			return err
		})
	case rules.Tube:
		s.readName(key, p, checkTube)
	case rules.Pattern:
		s.readName(key, p, checkPattern)
	case rules.Paths:
		s.readPaths(key, p)
	case rules.Groups: // see addNamedGroup
	}
}

func (s *section) readCount(key *rules.Key, p *tube.Policy) {
	if small := rules.Field[uint16](key, p); small != nil {
		number(s, key.Name, small, 1, math.MaxUint16)
	} else {
		number(s, key.Name, rules.Field[int](key, p), 1, math.MaxInt32)
	}
}

func (s *section) readName(key *rules.Key, p *tube.Policy, check func(string) error) {
	s.text(key.Name, func(name string) error {
		*rules.Field[string](key, p) = name
		return check(name)
	})
}

func (s *section) readPaths(key *rules.Key, p *tube.Policy) {
	paths := s.fields(key.Name)
	if len(paths) == 0 {
		return
	}
	if first := rules.Field[string](key, p); first != nil {
		*first, paths = paths[0], paths[1:]
	}
	*rules.Field[[]string](key, p) = append([]string(nil), paths...)
}
