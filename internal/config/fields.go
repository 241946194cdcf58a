package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// maxFields bounds the work that a put takes: each field is looked for on its own.
const maxFields = 8

// fields reads a key that names one field of a job's body, or a list of them.
func (s *section) fields(key string) (paths []string) {
	add := func(path string) error {
		switch {
		case slices.Contains(strings.Split(path, "."), ""):
			return fmt.Errorf(`%.60q is not a field's name, such as "id" or "data.command"`, path)
		case slices.Contains(paths, path):
			return fmt.Errorf("%.60q is listed twice", path)
		case len(paths) == maxFields:
			return fmt.Errorf("the list has more than %d fields", maxFields)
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
