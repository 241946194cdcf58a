package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"beanpole/internal/config/units"
	"beanpole/tube"
)

// A section is a [[heading]] and its keys. The methods that read a key do
// nothing if it is absent, and note a fault if its value will not do.
type section struct {
	*reader
	kind   string
	line   int
	values map[string]value
	known  []string // the keys that have been asked for
	valid  []string // those of them that are present, and whose values will do
}

func (s *section) has(key string) bool { return s.values[key].line != 0 }

func (s *section) isValid(key string) bool { return slices.Contains(s.valid, key) }

func (s *section) require(keys ...string) {
	for _, key := range keys {
		if !s.has(key) {
			s.faultf(s.line, "this [[%s]] lacks %s", s.kind, key)
		}
	}
}

// refuse notes a fault of a key that is present.
func (s *section) refuse(key, cause string) {
	s.faultf(s.values[key].line, "%s: %s%s", key, cause, s.explainDefault(key, cause))
}

func (s *section) heading() string {
	if s.kind == defaultsKind {
		return "[" + s.kind + "]"
	}
	return "[[" + s.kind + "]]"
}

// refuseUnread lists the known keys once in a file, which keeps the report short.
func (s *section) refuseUnread() {
	byLine := func(a, b string) int { return cmp.Compare(s.values[a].line, s.values[b].line) }
	for _, key := range slices.SortedFunc(maps.Keys(s.values), byLine) {
		switch {
		case slices.Contains(s.known, key):
		case s.keysListed[s.kind]:
			s.faultf(s.values[key].line, "unknown key %.60q in %s", key, s.heading())
		default:
			s.keysListed[s.kind] = true
			s.faultf(s.values[key].line, "unknown key %.60q: %s has %s", key, s.heading(), strings.Join(s.known, ", "))
		}
	}
}

func (s *section) read(key string, use func(value) error) {
	s.known = append(s.known, key)
	if v, ok := s.values[key]; ok {
		if err := use(v); err != nil {
			s.refuse(key, err.Error())
		} else {
			s.valid = append(s.valid, key)
		}
	}
}

func (s *section) text(key string, use func(string) error) {
	s.read(key, func(v value) error {
		if v.kind != unstable.String {
			return errors.New("want a string in quotes")
		}
		return use(v.text)
	})
}

// texts reads an array of strings, one by one.
func (s *section) texts(key string, use func(string) error) {
	s.read(key, func(v value) error {
		if len(v.items) == 0 || slices.ContainsFunc(v.items, func(item value) bool { return item.kind != unstable.String }) {
			return errors.New(`want one or more strings in brackets, as in ["…", "…"]`)
		}
		for _, item := range v.items {
			if err := use(item.text); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *section) flag(key string, to *bool) {
	s.read(key, func(v value) error {
		if v.kind != unstable.Bool {
			return errors.New("want true or false, without quotes")
		}
		*to = v.text == "true"
		return nil
	})
}

// seconds reads a time of at least a second: a number, or a string such as "1h".
func (s *section) seconds(key string, to *uint32) {
	if s.values[key].kind != unstable.String {
		number(s, key, to, 1, math.MaxUint32)
		return
	}
	s.text(key, func(text string) (err error) {
		if *to, err = units.ParseSeconds(text); err != nil || *to == 0 {
			return fmt.Errorf(`%.60q is not a time of 1 to %d whole seconds, such as "90s" or "1d"`, text, uint32(math.MaxUint32))
		}
		return nil
	})
}

// span reads a length of time, which must have its unit.
func (s *section) span(key string, to *tube.Time) {
	s.read(key, func(v value) (err error) {
		if v.kind != unstable.String {
			return errors.New(`want a time with its unit, in quotes, as in "90s" or "2d"`)
		}
		*to, err = parseSpan(v.text)
		return err
	})
}

// size reads a number of bytes, or a text with a unit.
func (s *section) size(key string, to *int64) {
	s.read(key, func(v value) error {
		text := v.text
		if n, err := strconv.ParseInt(text, 0, 64); v.kind == unstable.Integer && err == nil {
			text = strconv.FormatInt(n, 10) // TOML also allows 1_000 and 0x400
		}
		n, ok := units.ParseSize(text)
		if !ok || n < 1 || v.kind != unstable.Integer && v.kind != unstable.String {
			return errors.New(`want a size from 1 byte to 1PiB, such as "500MB" or "2GiB"`)
		}
		*to = n
		return nil
	})
}

func number[N int | uint16 | uint32](s *section, key string, to *N, least, most N) {
	s.read(key, func(v value) error {
		n, err := strconv.ParseInt(v.text, 0, 64)
		if v.kind != unstable.Integer || err != nil || n < int64(least) || n > int64(most) {
			return fmt.Errorf("want a whole number from %d to %d, without quotes", least, most)
		}
		*to = N(n)
		return nil
	})
}
