package payload

import (
	"crypto/sha256"
	"errors"
)

// This file has the rules of feature levels 1 and 2, which a node follows until all of its
// cluster is upgraded. A key is only the values as they are written, of a JSON body. A path
// has no alternatives and enters no JSON array, and at level 1 no string.

var errJSONArray = errors.New("is a JSON array, which a path cannot enter")

func level2Identity(body []byte, paths []string, level int) Identity {
	if len(paths) == 0 {
		return Identity{Basis: WholeJob, Hash: sha256.Sum256(body)}
	}
	key, found := appendLevel2Key(make([]byte, 0, 1024), body, paths, level)
	if !found {
		return Identity{Basis: NoKey}
	}
	return Identity{Basis: Values, Hash: sha256.Sum256(key)}
}

func appendLevel2Key(dst, body []byte, paths []string, level int) (_ []byte, found bool) {
	f := finders.Get().(*finder)
	defer f.release()
	key := dst
	for i, path := range paths {
		if i > 0 {
			key = append(key, separator)
		}
		if value, err := f.findAtLevel2(body, path, level); err == nil {
			key, found = append(key, value...), true
		} else if !isMissing(err) {
			return dst, false
		}
	}
	if !found {
		return dst, false
	}
	return key, true
}

func (f *finder) findAtLevel2(body []byte, path string, level int) ([]byte, error) {
	value, c, ok := followJSON(body, cursor{path: path})
	switch {
	case !ok:
		return nil, errNotJSON
	case value[0] == 'n':
		return nil, errNull
	case c.done():
		return compactJSON(&f.compact, value), nil
	case value[0] == '[' && !isEmptyArray(value):
		return nil, errJSONArray
	case value[0] != '"' || c.at == 0 || level < 2:
		return nil, errNoMembers
	}
	value, _, err := f.findInString(value, c)
	return value, err
}

func level2Class(class []byte, framework Framework) []byte {
	if framework == Yii || framework == Backburner || framework == JSON {
		return nil
	}
	return class
}
