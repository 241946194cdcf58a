package client

import (
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"beanpole/protocol"
)

// This file reads what protocol.Document writes: one map, or a list of maps, with a key
// on each line. With a parser for all of YAML, a dump or a long list of jobs takes four to
// five times the CPU.

func document[T any](c *Conn, verb protocol.Verb, args ...string) (value T, err error) {
	size, err := c.count(protocol.OK, verb, args...)
	if err != nil {
		return value, err
	}
	return readDocument[T](c, size)
}

// nextDocument reads the reply to a command that was sent earlier.
func nextDocument[T any](c *Conn, verb protocol.Verb) (value T, err error) {
	digits, err := c.reply(protocol.OK, verb)
	if err != nil {
		return value, err
	}
	size, err := strconv.Atoi(digits)
	if err != nil {
		return value, err
	}
	return readDocument[T](c, size)
}

// readDocument reads a struct, or a slice of structs. Keys that they lack are left out.
func readDocument[T any](c *Conn, size int) (value T, err error) {
	if size < 0 || size > math.MaxInt32 {
		return value, fmt.Errorf("the reply claims %d bytes", size)
	}
	text := make([]byte, size+len(protocol.CRLF))
	if _, err := io.ReadFull(c.r, text); err != nil {
		return value, fmt.Errorf("the reply is cut short: %w", err)
	}
	return value, decode(string(text), reflect.ValueOf(&value).Elem())
}

func decode(text string, whole reflect.Value) error {
	entry, entryType := whole, whole.Type()
	isList := whole.Kind() == reflect.Slice
	if isList {
		entryType = entryType.Elem()
		whole.Set(reflect.MakeSlice(whole.Type(), 0, strings.Count(text, "\n- ")))
	}
	fields := fieldsOf(entryType)
	var expected []field // by position: an entry mostly has the keys of the one before
	position := 0
	for line := range strings.Lines(text) {
		line, starts := strings.CutPrefix(strings.TrimSpace(line), "- ")
		key, value, ok := strings.Cut(line, ": ")
		if !ok {
			continue // the document's start or end, or an empty list
		}
		if starts && isList {
			whole.Grow(1)
			whole.SetLen(whole.Len() + 1)
			entry, position = whole.Index(whole.Len()-1), 0
		}
		if entry.Kind() != reflect.Struct || starts && !isList {
			return fmt.Errorf("the reply has the wrong shape at %.60q", line)
		}
		if position == len(expected) {
			expected = append(expected, field{key, fields.byKey[key]})
		} else if expected[position].key != key {
			expected[position] = field{key, fields.byKey[key]}
		}
		if err := fields.set(entry, expected[position], value); err != nil {
			return fmt.Errorf("the reply's %s: %w", key, err)
		}
		position++
	}
	return nil
}

// fields finds a struct's fields by their yaml tags. A tag that ends in * is for a map,
// which gets the keys with that prefix.
type fields struct {
	byKey    map[string][]int
	prefix   string
	prefixed []int
}

// A field is a key, and its path in the struct if it has one.
type field struct {
	key  string
	path []int
}

var knownFields sync.Map // of fields, by reflect.Type

func fieldsOf(t reflect.Type) *fields {
	if known, ok := knownFields.Load(t); ok {
		return known.(*fields)
	}
	f := &fields{byKey: map[string][]int{}}
	for _, field := range reflect.VisibleFields(t) {
		key := field.Tag.Get("yaml")
		if prefix, ok := strings.CutSuffix(key, "*"); ok {
			f.prefix, f.prefixed = prefix, field.Index
		} else if key != "" && !field.Anonymous {
			f.byKey[key] = field.Index
		}
	}
	knownFields.Store(t, f)
	return f
}

func (f *fields) set(entry reflect.Value, to field, value string) error {
	if to.path != nil {
		for _, i := range to.path {
			entry = pointedTo(entry).Field(i)
		}
		return setValue(pointedTo(entry), value)
	}
	if key, ok := strings.CutPrefix(to.key, f.prefix); ok && f.prefixed != nil {
		values := entry.FieldByIndex(f.prefixed).Addr().Interface().(*map[string]string)
		if *values == nil {
			*values = map[string]string{}
		}
		text, err := unquote(value)
		(*values)[key] = text
		return err
	}
	return nil
}

// pointedTo follows a pointer, and allocates its value if it is nil.
func pointedTo(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return reflect.Indirect(v)
}

func setValue(v reflect.Value, text string) error {
	switch kind := v.Kind(); {
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return err
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, 64)
		v.SetFloat(x)
		return err
	case kind == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err
	case kind == reflect.Slice:
		return setList(v, text)
	}
	text, err := unquote(text)
	v.SetString(text)
	return err
}

// setList reads a list in brackets, whose items are numbers or quoted strings.
func setList(list reflect.Value, text string) error {
	list.Set(reflect.MakeSlice(list.Type(), 0, 0))
	for rest := strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"); rest != ""; {
		item, err := strconv.QuotedPrefix(rest)
		if err != nil {
			item, _, _ = strings.Cut(rest, ", ")
		}
		rest = strings.TrimPrefix(rest[len(item):], ", ")
		list.Set(reflect.Append(list, reflect.Zero(list.Type().Elem())))
		if err := setValue(list.Index(list.Len()-1), item); err != nil {
			return err
		}
	}
	return nil
}

func unquote(value string) (string, error) {
	if strings.HasPrefix(value, `"`) {
		return strconv.Unquote(value)
	}
	return value, nil
}
