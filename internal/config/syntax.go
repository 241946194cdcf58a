package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A value is what a key is set to. It comes from the syntax tree, since the
// decoder does not tell the line of a value that it accepts.
type value struct {
	line  int
	kind  unstable.Kind
	text  string  // of a string, without quotes or escapes; of others, as written
	items []value // of an array

	inherited bool // from [defaults], where its line is
}

func (v value) isFalse() bool { return v.kind == unstable.Bool && v.text == "false" }

// normalize makes a body of several lines the same whichever editor saved it.
func normalize(data []byte) []byte {
	return slices.Clip(bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\uFEFF")), []byte("\r\n"), []byte("\n")))
}

// sections cuts a file into those of its sections that are of a known kind.
func (r *reader) sections(data []byte) (all []*section) {
	if before, _, found := bytes.Cut(data, []byte{0}); found {
		r.faultf(1+bytes.Count(before, []byte("\n")), "the file has zero bytes, as UTF-16 does: save it as UTF-8")
		return nil
	}
	var p unstable.Parser
	var current *section
	line, counted := 1, uint32(0)
	for p.Reset(data); p.NextExpression(); {
		node := p.Expression()
		name, offset := keyOf(node)
		line, counted = line+bytes.Count(data[counted:offset], []byte("\n")), offset
		if node.Kind == unstable.KeyValue {
			switch {
			case current == nil:
				r.faultf(line, "%.60q must come under %s", name, headings())
			case current.has(name):
				r.faultf(line, "not valid TOML: key %.60q is already defined on line %d", name, current.values[name].line)
			default:
				current.values[name] = valueOf(node.Value(), line)
			}
			continue
		}
		current = &section{reader: r, kind: name, line: line, values: map[string]value{}}
		switch {
		case name == defaultsKind && node.Kind != unstable.Table:
			r.faultf(line, "write [%s], with one pair of brackets", name)
		case name == defaultsKind && slices.ContainsFunc(all, func(s *section) bool { return s.kind == name }):
			r.faultf(line, "the file already has [%s]: put these keys there", name)
		case name != defaultsKind && kinds[name] == nil:
			r.faultf(line, "unknown section %.60q: want %s", name, headings())
		case name != defaultsKind && node.Kind != unstable.ArrayTable:
			r.faultf(line, "write [[%s]], with two pairs of brackets", name)
		case len(all) == maxSections:
			r.faultf(line, "the file is over the limit of %d sections", maxSections)
			return nil
		default:
			all = append(all, current)
		}
	}
	if err, ok := errors.AsType[*unstable.ParserError](p.Error()); ok {
		at := p.Shape(p.Range(err.Highlight)).Start
		r.refuseSyntax(data, at.Line, at.Column, err.Message)
		return nil
	}
	return all
}

// decode finds what the parser lets pass and TOML forbids. The decoder compares each
// key with those before it, so it must see only a file without other faults, whose
// keys are all known and therefore few.
func (r *reader) decode(data []byte) {
	err := toml.Unmarshal(data, new(map[string]any))
	if err == nil {
		return
	}
	line, column := 1, 1
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column = located.Position()
	}
	r.refuseSyntax(data, line, column, strings.TrimPrefix(err.Error(), "toml: "))
}

func (r *reader) refuseSyntax(data []byte, line, column int, cause string) {
	text := strings.Split(string(data), "\n")[line-1]
	// Of a pasted curly quote or no-break space, the library names only the first byte.
	if c, size := utf8.DecodeRuneInString(text[min(column-1, len(text)):]); size > 1 {
		cause = fmt.Sprintf("unexpected character %#U", c)
	}
	r.faultf(line, "not valid TOML: %.200s, in %.80q", cause, text)
}

func keyOf(node *unstable.Node) (name string, offset uint32) {
	var parts []string
	for key := node.Key(); key.Next(); {
		parts, offset = append(parts, string(key.Node().Data)), key.Node().Raw.Offset
	}
	return strings.Join(parts, "."), offset
}

func valueOf(node *unstable.Node, line int) value {
	v := value{line: line, kind: node.Kind, text: string(node.Data)}
	for items := node.Children(); node.Kind == unstable.Array && items.Next(); {
		v.items = append(v.items, valueOf(items.Node(), line))
	}
	return v
}
