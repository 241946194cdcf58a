// Package filter picks jobs by their body, class, origin, group, age and id.
//
// The nodes of a cluster each read a filter's text and must pick the same jobs. A change
// to what is read or matched, here or in the packages used here, needs a new feature level.
package filter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"beanpole/internal/config/units"
	"beanpole/internal/payload"
	"beanpole/protocol"
	"beanpole/tube"
)

// A Key names a kind of condition.
type Key uint8

// The keys.
const (
	Grep      Key = iota // the body has this text
	Class                // the job is of this class
	Origin               // it came from this tube, or with AnyOrigin from any
	OlderThan            // it was put at least this long ago
	Group                // it is in this group
	UpToID               // its id is at most this
)

// AnyOrigin is no tube's name, and stands for all.
const AnyOrigin = "*"

var names = [...]string{Grep: "grep", Class: "class", Origin: "origin", OlderThan: "older-than", Group: "group", UpToID: "up-to-id"}

// The longest values, in bytes. With all of them, a command still fits in its line.
var maxSizes = [len(names)]int{Grep: 512, Class: 256, Origin: protocol.MaxTubeName, OlderThan: 32, Group: 120, UpToID: 20}

// String returns the key's name on the wire and on the command line.
func (k Key) String() string { return names[k] }

// Keys returns all the keys.
func Keys() (all []Key) {
	for key := range names {
		all = append(all, Key(key))
	}
	return all
}

// Named returns the key with a name.
func Named(name string) (_ Key, ok bool) {
	i := slices.Index(names[:], name)
	return Key(i), i >= 0
}

// A Filter is conditions that a job must all meet. Its zero value has none.
type Filter struct {
	values [len(names)]string // as given; empty for no condition

	phrase payload.Phrase
	class  className
	age    tube.Time
	lastID uint64
}

// Set adds a condition. It refuses an empty value and a second one, since to pass over
// either would pick more jobs than were meant. Its errors repeat nothing of the value.
func (f *Filter) Set(key Key, value string) error {
	switch {
	case f.values[key] != "":
		return errors.New("given more than once")
	case value == "":
		return errors.New("must not be empty")
	case len(value) > maxSizes[key]:
		return fmt.Errorf("want at most %d bytes", maxSizes[key])
	}
	err := f.prepare(key, value)
	if err == nil {
		f.values[key] = value
	}
	return err
}

func (f *Filter) prepare(key Key, value string) (err error) {
	switch key {
	case Grep:
		f.phrase = payload.NewPhrase(value)
	case Class:
		f.class, err = parseClassName(value)
	case Origin:
		if value != AnyOrigin && !protocol.ValidTube([]byte(value)) {
			return errors.New("want a tube's name, or * for any")
		}
	case OlderThan:
		seconds, err := units.ParseSeconds(value)
		if err != nil {
			return errors.New("want whole seconds, as in 90, 1h30m or 2d")
		}
		f.age = tube.Time(seconds) * tube.Second
	case UpToID:
		if f.lastID, err = strconv.ParseUint(value, 10, 64); err != nil {
			return errors.New("want a job's id")
		}
	case Group:
	}
	return err
}

// LimitTo leaves out the jobs with ids above the given one.
func (f *Filter) LimitTo(id uint64) {
	if f.values[UpToID] == "" || id < f.lastID {
		f.values[UpToID], f.lastID = strconv.FormatUint(id, 10), id
	}
}

// Value returns the value of a condition, which is empty if there is none.
func (f *Filter) Value(key Key) string { return f.values[key] }

// Names returns the names of the filter's conditions.
func (f *Filter) Names() (given []string) {
	for key, value := range f.values {
		if value != "" {
			given = append(given, names[key])
		}
	}
	return given
}

// IsEmpty reports whether the filter has no condition, and so matches every job.
func (f *Filter) IsEmpty() bool { return f.values == [len(names)]string{} }

// MatchHead reports whether a job meets the conditions that need no body. Its age counts up to now.
func (f *Filter) MatchHead(job *tube.Job, now tube.Time) bool {
	origin, group := f.values[Origin], f.values[Group]
	return (origin == "" || origin == job.Origin || origin == AnyOrigin && job.Origin != "") &&
		(group == "" || group == job.Group) &&
		(f.values[OlderThan] == "" || now-job.Created >= f.age) &&
		(f.values[UpToID] == "" || job.ID <= f.lastID)
}

// ReadsBody reports whether MatchBody could be false.
func (f *Filter) ReadsBody() bool { return f.values[Grep] != "" || f.values[Class] != "" }

// MatchBody reports whether a body meets the other conditions, as they are read at a feature
// level. Its cost is in proportion to the body's size.
func (f *Filter) MatchBody(body []byte, level int) bool {
	return (f.values[Grep] == "" || f.phrase.In(body)) && (f.values[Class] == "" || f.class.isOf(body, level))
}
