package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"beanpole/internal/config/rules"
	"beanpole/tube"
)

// defaultsKind is the one section that a file has only once.
const defaultsKind = "defaults"

// needs has the keys that do nothing without another. As defaults, they apply only
// where that one is set.
var needs = map[string]string{
	"dead_letter":       "max_attempts",
	"expire_to":         "expire_after",
	"group_concurrency": "group_by",
	"group_rate":        "group_by",
	"group_max_jobs":    "group_by",
}

// losesJobs has the keys that remove, merge or refuse jobs. No default does that to a
// tube of failures, where each job is the last copy of one that someone must look at.
var losesJobs = []string{"max_attempts", "unique", "unique_by", "max_jobs", "max_bytes", "group_max_jobs", "expire_after"}

// defaults is what [defaults] gives to the [[tube]] sections. The result is plain
// policies, so nothing beyond this package knows of defaults.
type defaults struct {
	line    int
	values  map[string]value
	faulty  bool            // so the keys of a [[tube]] cannot be checked against each other
	targets map[string]bool // the tubes that some dead_letter or expire_to names
}

// readDefaults comes before all other sections, wherever it stands in the file.
func (r *reader) readDefaults(all []*section) {
	at := slices.IndexFunc(all, func(s *section) bool { return s.kind == defaultsKind })
	if at < 0 {
		return
	}
	s, faults := all[at], r.faultCount
	if s.has("match") {
		s.refuse("match", "[defaults] applies to every tube; write a [[tube]] for some of them")
		delete(s.values, "match")
	}
	s.switchOff()
	maps.DeleteFunc(s.values, func(key string, v value) bool { return v.isFalse() && isFlag(key) })
	var p tube.Policy
	s.readSettings(&p)
	s.known = slices.DeleteFunc(s.known, func(key string) bool { return key == "match" })
	s.refuseUnread()

	d := defaults{line: s.line, values: maps.Clone(s.values), targets: map[string]bool{}}
	for _, other := range all {
		for _, key := range []string{"dead_letter", "expire_to"} {
			if v := other.values[key]; v.kind == unstable.String {
				d.targets[v.text] = true
			}
		}
	}
	for key, needed := range needs {
		if !s.has(needed) && slices.ContainsFunc(all, func(other *section) bool { return other.has(needed) && !other.values[needed].isFalse() }) {
			delete(s.values, key) // it is there for that section
		}
	}
	if r.faultCount == faults {
		s.checkPolicy(&p)
	}
	if d.faulty = r.faultCount > faults; d.faulty {
		d.values = nil
	}
	r.defaults = d
}

func isFlag(name string) bool {
	return slices.ContainsFunc(slices.Collect(rules.Keys()), func(key *rules.Key) bool { return key.Name == name && key.Form == rules.Flag })
}

// switchOff removes the keys that are false and no flags, so that they count as left out.
func (s *section) switchOff() {
	for key := range rules.Keys() {
		if !s.values[key.Name].isFalse() || key.Form == rules.Flag || key.Name == "match" {
			continue
		}
		if key.Name == "keep_finished" { // left out, it would keep the server's usual history
			s.refuse(key.Name, `want a time, or "0s" to keep no history`)
		}
		delete(s.values, key.Name)
	}
}

// inherit adds the defaults for the keys that a [[tube]] does not name.
func (s *section) inherit(d defaults) {
	own, match := maps.Clone(s.values), s.values["match"].text
	s.switchOff()
	for key, v := range d.values {
		_, named := own[key]
		switch {
		case named:
		case key == "unique_by" && own["unique"].isFalse():
		case tube.KeepsFailures(match) && slices.Contains(losesJobs, key):
		// The scheduler spares such a tube from a pattern's expiry, but not from that of its name.
		case key == "expire_after" && d.targets[match]:
		case key == "dead_letter" && d.targets[match], key == "expire_to" && v.text == match:
		default:
			v.inherited = true
			s.values[key] = v
		}
	}
	maps.DeleteFunc(s.values, func(key string, v value) bool { return v.inherited && needs[key] != "" && !s.has(needs[key]) })
}

// explainDefault returns what to add to a key's fault if a default has a part in it.
func (s *section) explainDefault(key, cause string) string {
	if s.values[key].inherited {
		return fmt.Sprintf("; to do without this default, add %s = false to the [[tube]] on line %d", key, s.line)
	}
	for _, other := range slices.Sorted(maps.Keys(s.values)) {
		if v := s.values[other]; v.inherited && strings.Contains(cause, " "+other+" = ") {
			return fmt.Sprintf("; that is the default on line %d, which %s = false switches off", v.line, other)
		}
	}
	return ""
}

// spareFailures goes before a [[tube]] with a pattern, whose own keys it is given. For the
// tubes of failures among those that match, it adds policies without the defaults that lose jobs.
func (r *reader) spareFailures(own map[string]value) {
	if !slices.ContainsFunc(losesJobs, func(key string) bool { return r.defaults.values[key].line != 0 && own[key].line == 0 }) {
		return
	}
	for _, pattern := range tube.FailuresWithin(own["match"].text) {
		if r.covers(pattern) {
			continue
		}
		// Any fault is that of the [[tube]] itself, and is noted there.
		s := &section{reader: &reader{}, values: maps.Clone(own)}
		s.values["match"] = value{line: own["match"].line, kind: unstable.String, text: pattern}
		s.inherit(r.defaults)
		var p tube.Policy
		s.readSettings(&p)
		r.keepPolicy(p, s)
	}
}

// covers reports whether the policies so far leave no tube to a pattern.
func (r *reader) covers(pattern string) bool {
	return slices.ContainsFunc(r.rules.Policies, func(p tube.Policy) bool { return tube.Matches(p.Match, pattern) })
}

// applyDefaults follows the last [[tube]], and gives the defaults to all other tubes.
func (r *reader) applyDefaults() {
	d := r.defaults
	if len(d.values) == 0 || r.faultCount > 0 {
		return
	}
	if !r.covers("*") {
		r.addPolicy(&section{reader: r, kind: "tube", line: d.line, values: map[string]value{
			"match": {line: d.line, kind: unstable.String, text: "*"},
		}})
	}
	for _, name := range slices.Sorted(maps.Keys(d.targets)) {
		r.settleTarget(name)
	}
}

// settleTarget takes two defaults from a tube that jobs are sent to. A dead_letter could lead
// them round in a circle. A keep_finished would overrule the time that the tube takes from
// their senders, so a job's story would end early, or be kept against its own tube's wish.
func (r *reader) settleTarget(name string) {
	at := slices.IndexFunc(r.rules.Policies, func(p tube.Policy) bool { return tube.Matches(p.Match, name) })
	was, values := r.rules.Policies[at], r.policyValues[at]
	p := was
	if values["dead_letter"].inherited && p.DeadLetter != name { // there the scheduler buries
		p.DeadLetter = ""
	}
	if keep, set := append(tube.Retention{{Match: name}}, r.rules.Policies...).Of(name); set && values["keep_finished"].inherited {
		p.KeepFinished, p.KeepNothing = keep, keep == 0
	}
	switch {
	case p.Match == name:
		r.rules.Policies[at] = p
	case p.DeadLetter != was.DeadLetter || p.KeepFinished != was.KeepFinished:
		p.Match, p.ExpireAfter, p.ExpireTo = name, 0, "" // the pattern expired nothing here
		r.rules.Policies = slices.Insert(r.rules.Policies, at, p)
		r.policyValues = slices.Insert(r.policyValues, at, values)
	}
}
