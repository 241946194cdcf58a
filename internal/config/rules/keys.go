package rules

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"beanpole/tube"
)

// A Key is a key of a [[tube]]. The fields of tube.Policy declare the keys, with these tags:
//
//	key    the key's name; several fields, each of another type, may share a key
//	form   its Form, on the key's first field
//	after  the key that it follows in lists, if not the one that is declared before it
//	level  the feature level that the field needs once it is set, if not the first
type Key struct {
	Name   string
	Form   Form
	fields []field
}

type field struct{ index, level int }

// A Form is a way to write a key's value.
type Form string

// The forms, and the types of their fields.
const (
	Flag    Form = "flag"    // bool
	Count   Form = "count"   // int or uint16
	Size    Form = "size"    // int64
	Time    Form = "time"    // tube.Time, and optionally a bool that is set for zero
	Times   Form = "times"   // []tube.Time
	Rate    Form = "rate"    // int and tube.Time
	Tube    Form = "tube"    // string
	Pattern Form = "pattern" // string
	Paths   Form = "paths"   // []string, and optionally a string that takes the first path
	Groups  Form = "groups"  // tube.NamedGroups, which sections of their own set
)

// alternativesLevel is the feature level of a path with alternatives, as in "a|b".
const alternativesLevel = 3

var keys = declaredKeys()

// Keys yields the keys of a policy, in the order in which they are shown.
func Keys() iter.Seq[*Key] { return slices.Values(keys) }

// declaredKeys panics at a mistaken tag, so no program with one passes a test.
func declaredKeys() (all []*Key) {
	find := func(name string) int { return slices.IndexFunc(all, func(k *Key) bool { return k.Name == name }) }
	follows := map[*Key]string{}
	for f := range reflect.TypeFor[tube.Policy]().Fields() {
		name := f.Tag.Get("key")
		level, err := strconv.Atoi(cmp.Or(f.Tag.Get("level"), "1"))
		if name == "" || err != nil {
			panic(fmt.Sprintf("Policy.%s lacks a key, or its level is no number", f.Name))
		}
		if find(name) < 0 {
			all = append(all, &Key{Name: name, Form: Form(f.Tag.Get("form"))})
		}
		key := all[find(name)]
		key.fields = append(key.fields, field{f.Index[0], level})
		follows[key] = cmp.Or(follows[key], f.Tag.Get("after"))
	}
	for _, key := range slices.Clone(all) {
		if follows[key] == "" {
			continue
		}
		all = slices.DeleteFunc(all, func(k *Key) bool { return k == key })
		at := find(follows[key])
		if at < 0 {
			panic(fmt.Sprintf("%s is to come after %s, which is no key", key.Name, follows[key]))
		}
		all = slices.Insert(all, at+1, key)
	}
	return all
}

// Field returns the key's field of type T in a policy, or nil if it has none of that type.
func Field[T any](key *Key, p *tube.Policy) *T {
	for _, f := range key.fields {
		if pointer, ok := reflect.TypeAssert[*T](f.in(p).Addr()); ok {
			return pointer
		}
	}
	return nil
}

func (f field) in(p *tube.Policy) reflect.Value { return reflect.ValueOf(p).Elem().Field(f.index) }

func (f field) isSet(p *tube.Policy) bool {
	value := f.in(p)
	if value.Kind() == reflect.Slice {
		return value.Len() > 0
	}
	return !value.IsZero()
}

func (k *Key) isSet(p *tube.Policy) bool {
	return slices.ContainsFunc(k.fields, func(f field) bool { return f.isSet(p) })
}

func (k *Key) paths(p *tube.Policy) []string {
	paths := *Field[[]string](k, p)
	if first := Field[string](k, p); first != nil {
		return append([]string{*first}, paths...)
	}
	return paths
}

// LevelOf returns the lowest feature level at which a policy can be in force.
func LevelOf(p *tube.Policy) int {
	level := 1
	for _, key := range keys {
		for _, f := range key.fields {
			if f.isSet(p) {
				level = max(level, f.level)
			}
		}
		if key.Form == Paths && slices.ContainsFunc(key.paths(p), hasAlternatives) {
			level = max(level, alternativesLevel)
		}
	}
	return level
}

func hasAlternatives(path string) bool { return strings.Contains(path, "|") }
