// Package filter picks jobs by what their bodies say, and by what the queue knows of them.
//
// The nodes of a cluster each read a filter's text and must pick the same jobs. A change
// to what is read or matched, here or in the packages used here, needs a new feature level.
package filter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"beanpole/internal/config/units"
	"beanpole/internal/payload"
	"beanpole/protocol"
	"beanpole/tube"
)

// A Key names a kind of condition.
type Key uint8

// The keys.
const (
	Grep      Key = iota // the body or the row has this text
	Class                // the job is of this class
	Origin               // it came from this tube, or with AnyOrigin from any
	OlderThan            // it was put at least this long ago
	Group                // it is in this group
	UpToID               // its id is at most this

	// From here on, a cluster must be at payload.Level.
	Where   // its body has a value under a path; there may be several
	Since   // it was put, or has finished, at most this long ago
	Outcome // it has finished in this way
	UUID    // it belongs to this story

	// From here on, they are for a search of all tubes.
	Tube  // it is in this tube
	State // it is in this state
	ID    // it has this id
	Word  // it has this as a whole value anywhere

	// These name a count, whose jobs only the engine knows. Matching passes over them.
	Remember // the count is to be remembered under this name
	Counted  // it was among the jobs of that count
)

const (
	// AnyOrigin is no tube's name, and stands for all.
	AnyOrigin = "*"
	// FinishedState is the state of the jobs that only the history has.
	FinishedState = "finished"

	maxWheres = 8
	// maxText leaves room in a command's line for two tubes.
	maxText = 3600
)

var names = [...]string{
	Grep: "grep", Class: "class", Origin: "origin", OlderThan: "older-than", Group: "group", UpToID: "up-to-id",
	Where: "where", Since: "since", Outcome: "outcome", UUID: "uuid", Tube: "tube", State: "state", ID: "id", Word: "word",
	Remember: "remember", Counted: "counted",
}

// The longest values, in bytes.
var maxSizes = [len(names)]int{
	Grep: 512, Class: 256, Origin: protocol.MaxTubeName, OlderThan: 32, Group: 120, UpToID: 20,
	Where: 512, Since: 32, Outcome: 32, UUID: payload.MaxStory, Tube: protocol.MaxTubeName, State: 32, ID: 20, Word: 512,
	Remember: 64, Counted: 64,
}

var states = []string{tube.Ready.String(), tube.Reserved.String(), tube.Delayed.String(), tube.Buried.String(), FinishedState}

// String returns the key's name on the wire and on the command line.
func (k Key) String() string { return names[k] }

// Keys returns the keys that suit a command on one tube.
func Keys() (all []Key) {
	for key := range Tube {
		all = append(all, key)
	}
	return all
}

// Named returns the key with a name.
func Named(name string) (_ Key, ok bool) {
	i := slices.Index(names[:], name)
	return Key(i), i >= 0
}

// A Filter is conditions that a job must all meet. Its zero value has none. Matching changes
// nothing, so goroutines may share one, and a copy may be given further conditions.
type Filter struct {
	values [len(names)]string // as given; empty for no condition. Of Where it has the last.
	wheres []where

	phrase      payload.Phrase
	summary     *payload.SummaryPhrase
	class       className
	word        word
	age, since  tube.Time
	id, lastID  uint64
	outcome     payload.Outcome
	story       []byte
	acrossTubes bool
}

type where struct {
	*payload.Where
	text string
}

// Set adds a condition. It refuses an empty value and a second one, since to pass over
// either would pick more jobs than were meant. Its errors repeat nothing of the value.
func (f *Filter) Set(key Key, value string) error {
	switch {
	case f.values[key] != "" && key != Where:
		return errors.New("given more than once")
	case value == "":
		return errors.New("must not be empty")
	case len(value) > maxSizes[key]:
		return fmt.Errorf("want at most %d bytes", maxSizes[key])
	}
	with := *f
	if err := with.prepare(key, value); err != nil {
		return err
	}
	if with.values[key] = value; len(with.String()) > maxText {
		return fmt.Errorf("the conditions together take more than %d bytes, once they are percent-encoded", maxText)
	}
	*f = with
	return nil
}

func (f *Filter) prepare(key Key, value string) (err error) {
	switch key {
	case Grep:
		f.phrase, f.summary = payload.NewPhrase(value), payload.NewSummaryPhrase(value)
	case Class:
		f.class, err = parseClassName(value)
	case Origin:
		err = want(value == AnyOrigin || protocol.ValidTube([]byte(value)), "a tube's name, or * for any")
	case OlderThan:
		f.age, err = parseAge(value)
	case Since:
		f.since, err = parseAge(value)
	case UpToID:
		f.lastID, err = parseID(value)
	case ID:
		f.id, err = parseID(value)
	case Where:
		err = f.addWhere(value)
	case Outcome:
		var ok bool
		f.outcome, ok = payload.ParseOutcome(value)
		err = want(ok, "succeeded, failed, retried or deleted")
	case UUID:
		f.story = []byte(storyOf(value))
		err = want(len(f.story) > 0, "a job's uuid")
	case Tube:
		err = want(protocol.ValidTube([]byte(value)), "a tube's name")
	case State:
		err = want(slices.Contains(states, value), "one of "+strings.Join(states, ", "))
		if _, isOutcome := payload.ParseOutcome(value); isOutcome {
			err = fmt.Errorf("%w; for %s jobs, use the condition outcome", err, value)
		}
	case Word:
		f.word, err = parseWord(value)
	case Group, Remember, Counted:
	}
	return err
}

func want(ok bool, what string) error {
	if ok {
		return nil
	}
	return errors.New("want " + what)
}

func parseAge(text string) (tube.Time, error) {
	seconds, err := units.ParseSeconds(text)
	return tube.Time(seconds) * tube.Second, want(err == nil, "whole seconds, as in 90, 1h30m or 2d")
}

func parseID(text string) (uint64, error) {
	id, err := strconv.ParseUint(text, 10, 64)
	return id, want(err == nil, "a job's id")
}

// addWhere allows spaces around the equals sign. A value that begins or ends with one needs quotes.
func (f *Filter) addWhere(text string) error {
	path, value, _ := strings.Cut(text, "=")
	path, value = strings.TrimSpace(path), strings.TrimSpace(value)
	switch {
	case value == "":
		return errors.New(`want PATH=VALUE, as in orderId=4711; the empty string is ""`)
	case value[0] == '=', strings.TrimRight(path, "!<>~") != path:
		return errors.New("want PATH=VALUE, which is the only comparison; a value that begins with = needs quotes")
	case len(f.wheres) == maxWheres:
		return fmt.Errorf("given more than %d times", maxWheres)
	}
	w, err := payload.NewWhere(path, value)
	f.wheres = append(slices.Clip(f.wheres), where{w, text})
	return err
}

// LimitTo leaves out the jobs with ids above the given one.
func (f *Filter) LimitTo(id uint64) {
	if f.values[UpToID] == "" || id < f.lastID {
		f.values[UpToID], f.lastID = strconv.FormatUint(id, 10), id
	}
}

// AcrossTubes tells that rows show their tube and state, so that Grep finds those too. It
// would otherwise take every job of a tube whose name has the text.
func (f *Filter) AcrossTubes() { f.acrossTubes = true }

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

// NewCondition returns the name of a condition that needs payload.Level, if there is one.
func (f *Filter) NewCondition() (name string, ok bool) {
	for key := Where; int(key) < len(names); key++ {
		if f.values[key] != "" {
			return names[key], true
		}
	}
	return "", false
}

// TakesLive reports whether MatchHead could be true.
func (f *Filter) TakesLive() bool { return f.values[Outcome] == "" && f.values[State] != FinishedState }

// TakesFinished reports whether a finished job could match.
func (f *Filter) TakesFinished() bool {
	return f.values[State] == "" || f.values[State] == FinishedState
}

// CheckState refuses conditions that no job in a state can meet. Empty is any but finished.
func (f *Filter) CheckState(state string) error {
	given := f.values[State]
	switch {
	case f.values[Outcome] != "" && state != FinishedState:
		return errors.New("outcome: only finished jobs have one, so it needs the state finished")
	case f.values[Remember]+f.values[Counted] != "" && state == FinishedState:
		return errors.New("state: a count of finished jobs cannot be remembered")
	case given != "" && given != state && (state != "" || given == FinishedState):
		return errors.New("state: the command is for jobs in another one")
	}
	return nil
}

// NamedID returns the id of the one job that the filter asks for, or that its word may stand for.
func (f *Filter) NamedID() (id uint64, only bool) {
	if f.values[ID] != "" {
		return f.id, true
	}
	return f.word.id, false
}

// NamedStory returns the key of the story that the filter asks for, or that its word may stand for.
func (f *Filter) NamedStory() []byte {
	if f.story != nil {
		return f.story
	}
	return f.word.story
}
