package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// These bound the work that a put takes: each path is looked for on its own.
const (
	maxFields = 8
	maxPaths  = 16 // counting each alternative
)

// fields reads a key that names one field of a job's body, or a list of them. A field may
// have alternative paths, as in "a.b|c.d".
func (s *section) fields(key string) (paths []string) {
	count := 0
	add := func(text string) error {
		alternatives, err := splitField(text)
		path := strings.Join(alternatives, "|")
		switch count += len(alternatives); {
		case err != nil:
			return err
		case slices.Contains(paths, path):
			return fmt.Errorf("%.60q is listed twice", path)
		case len(paths) == maxFields:
			return fmt.Errorf("the list has more than %d fields", maxFields)
		case count > maxPaths:
			return fmt.Errorf("with the alternatives, there are more than %d paths", maxPaths)
		}
		paths = append(paths, path)
		return nil
	}
	if s.values[key].kind == unstable.Array {
		s.texts(key, add)
	} else {
		s.text(key, add)
	}
	return paths
}

// splitField returns a field's alternatives, without the white space around them.
func splitField(text string) ([]string, error) {
	alternatives := strings.Split(text, "|")
	for i, path := range alternatives {
		if len(alternatives) > 1 {
			alternatives[i] = strings.TrimSpace(path)
		}
		if slices.Contains(strings.Split(alternatives[i], "."), "") {
			return nil, fmt.Errorf(`%.60q is not a field's name, such as "id", "data.command" or "user.id|userId"`, text)
		}
	}
	return alternatives, nil
}
