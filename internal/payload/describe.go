package payload

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Readable returns a key from AppendKey as one line of printable text. Its values have
// commas between them, and a missing one is a dash. A string keeps its quotes only
// where it could be taken for something else, as "true" could.
func Readable(key []byte) string { return string(appendReadable(nil, key)) }

func appendReadable(dst, key []byte) []byte {
	for more := true; more; {
		var value []byte
		value, key, more = bytes.Cut(key, []byte{separator})
		switch {
		case len(value) == 0:
			dst = append(dst, '-')
		case isWord(value):
			dst = append(dst, value...)
		case value[0] != '"':
			dst = append(dst, printable(value)...)
		case needsNoQuotes(value[1 : len(value)-1]):
			dst = append(dst, value[1:len(value)-1]...)
		default:
			dst = append(dst, readableString(appendUnescaped(nil, value[1:len(value)-1]))...)
		}
		if more {
			dst = append(dst, ", "...)
		}
	}
	return dst
}

// isWord reports whether text is visible ASCII, without commas, quotes or escapes.
func isWord(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b <= ' ' || b > '~' || b == ',' || b == '"' || b == '\\' })
}

// needsNoQuotes is true of most strings that readableString would leave as they are.
func needsNoQuotes(text []byte) bool {
	_, _, isJSON := followJSON(text, cursor{at: 1})
	return len(text) > 0 && string(text) != "-" && !isJSON && isWord(text)
}

func readableString(text []byte) string {
	s := string(text)
	if s == "" || s == "-" || json.Valid(text) || strings.ContainsAny(s, `,"`) || strings.TrimSpace(s) != s || printable(text) != s {
		return strconv.Quote(s)
	}
	return s
}

// printable escapes control characters, and bytes that are not UTF-8.
func printable(text []byte) string {
	var out []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if char := text[:size]; r != utf8.RuneError && strconv.IsPrint(r) {
			out = append(out, char...)
		} else {
			out = append(out, strings.Trim(strconv.Quote(string(char)), `"`)...)
		}
		text = text[size:]
	}
	return string(out)
}

// Try returns the readable value at a path. Its error says where the path, or each of its
// alternatives, stops and why.
func Try(body []byte, path string) (string, error) {
	var f finder
	var faults []string
	for one := range alternatives(path) {
		value, stop, err := f.find(body, one)
		if err == nil {
			return Readable(appendValue(nil, value)), nil
		}
		if fault := f.explain(body, stop, err); !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return "", errors.New(strings.Join(faults, "; and "))
}

func (f *finder) explain(body []byte, stop stop, err error) string {
	place := "the body"
	if stop.at > 0 {
		place = printable([]byte(stop.path[:stop.at-1]))
	}
	switch {
	case errors.Is(err, errNotJSON):
		return fmt.Sprintf("%s %v: %s", place, err, syntaxFault(body))
	case errors.Is(err, errNoMember):
		name, _ := stop.next()
		return fmt.Sprintf("%s %v %q; %s", place, err, name, listNames(f.namesAt(stop)))
	}
	return fmt.Sprintf("%s %v", place, err)
}

// syntaxFault says what is wrong with a body that is not JSON.
func syntaxFault(body []byte) string {
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(body, []byte(mark)) {
			return "it begins with a byte order mark; save it as UTF-8 without one"
		}
	}
	return fmt.Sprint(json.Unmarshal(body, new(json.RawMessage)))
}

// namesAt returns the names with which a path could have gone on.
func (f *finder) namesAt(s stop) (names []string) {
	if s.object != nil && s.object[0] == '[' {
		var elements []json.RawMessage
		_ = json.Unmarshal(s.object, &elements) // the whole body is valid
		for i := range elements {
			names = append(names, strconv.Itoa(i))
		}
		return names
	}
	if s.object != nil {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(s.object, &fields) // the whole body is valid
		return slices.Sorted(maps.Keys(fields))
	}
	nodes := f.document.nodes
	for at := s.node + 1; at < nodes[s.node].end; at = nodes[at].end {
		names = append(names, string(nodes[at].name))
	}
	return names
}

func listNames(names []string) string {
	const shown = 20
	if len(names) == 0 {
		return "it is empty"
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return "it has " + printable([]byte(strings.Join(names, ", ")))
}
