package payload

import (
	"bytes"
	"errors"
	"iter"
	"strings"
)

// separator stands between the values of a key. No value's text has a line break.
const separator = '\n'

// alternatives yields the paths that one such as "a.b|c.d" consists of.
func alternatives(path string) iter.Seq[string] { return strings.SplitSeq(path, "|") }

// AppendKey appends the key that some paths find in a body. Two keys are equal if each
// path finds the same value in both bodies, or none in both. Of a path's alternatives,
// the first that finds a value counts.
//
// A body has no key if no path finds a value. It also has none if any path leads only to
// something unreadable, since two encrypted jobs must not count as equal in that path.
// AppendKey then appends nothing.
func AppendKey(dst, body []byte, paths []string) (_ []byte, found bool) {
	f := finders.Get().(*finder)
	defer f.release()
	key, found, _ := f.appendKey(dst, body, paths)
	return key, found
}

// appendKey also reports whether the key is complete: every path has found a value, and
// has passed over no alternative that might have one.
func (f *finder) appendKey(dst, body []byte, paths []string) (_ []byte, found, complete bool) {
	key, complete := dst, true
	for i, path := range paths {
		if i > 0 {
			key = append(key, separator)
		}
		value, unreadable := f.findFirst(body, path)
		if value == nil && unreadable {
			return dst, false, false
		}
		key = appendValue(key, value)
		found, complete = found || value != nil, complete && value != nil && !unreadable
	}
	if !found {
		return dst, false, false
	}
	return key, true, complete
}

// findFirst returns the value of the first alternative that has one, or nil, and whether
// any before it has led to something unreadable.
func (f *finder) findFirst(body []byte, path string) (_ []byte, unreadable bool) {
	for one := range alternatives(path) {
		value, _, err := f.find(body, one)
		if err == nil {
			return value, unreadable
		}
		unreadable = unreadable || !isMissing(err)
	}
	return nil, unreadable
}

func isMissing(err error) bool {
	_, missing := errors.AsType[missingError](err)
	return missing
}

// appendValue appends what find has returned. A string that spells an integer loses its
// quotes, at any depth, since PHP passes an id now as 42 and now as "42".
func appendValue(dst, value []byte) []byte {
	for {
		start := bytes.IndexByte(value, '"')
		if start < 0 {
			return append(dst, value...)
		}
		end := start + 1
		for ; value[end] != '"'; end++ {
			if value[end] == '\\' {
				end++
			}
		}
		inside, rest := value[start+1:end], value[end+1:]
		if isName := bytes.HasPrefix(rest, []byte(":")); isName || !isInteger(inside) {
			dst = append(dst, value[:end+1]...)
		} else {
			dst = append(append(dst, value[:start]...), inside...)
		}
		value = rest
	}
}

// isInteger reports whether text is an integer in its one usual spelling, so not 007 or -0.
func isInteger(text []byte) bool {
	digits := bytes.TrimPrefix(text, []byte("-"))
	return len(digits) > 0 && digitBytes.span(digits) == len(digits) && (digits[0] != '0' || len(text) == 1)
}
