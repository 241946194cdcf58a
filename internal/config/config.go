// Package config reads the server's TOML file. To add a kind of section, write the
// function that reads it in a file of its own, and list it in the variable kinds.
package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sort"
	"strings"

	"beanpole/internal/config/rules"
)

// The limits of a file. A new tube is tried against every [[tube]].
const (
	maxBytes    = 1 << 20
	maxSections = 1000
	maxFaults   = 20 // shown at once
)

// kinds has the function that adds each kind of section to the rules.
var kinds = map[string]func(*reader, *section){
	"tube":       (*reader).addPolicy,
	"tube.group": (*reader).addNamedGroup,
	"pool":       (*reader).addPool,
	"access":     (*reader).addAccess,
	"schedule":   (*reader).addSchedule,
}

// A reader turns one file into rules.
type reader struct {
	maxJobSize int
	rules      rules.Set
	faults     []fault         // the first maxFaults, by line
	faultCount int             // of all
	keysListed map[string]bool // the kinds of section whose keys a fault has listed

	defaults      defaults
	matches       []value            // of the [[tube]] sections so far
	policyValues  []map[string]value // of each policy
	scheduleLines map[string]int
	poolLines     []poolLines // of each pool
	poolEntries   int         // of all
}

type fault struct {
	line  int
	cause string
}

// Load reads a file, for a server that takes bodies of up to maxJobSize bytes.
// An error has a line "PATH:LINE: cause" for each fault.
func Load(path string, maxJobSize int) (rules.Set, error) {
	file, err := Read(path, maxJobSize)
	return file.Set, err
}

// Read is Load, for a caller that explains the rules.
func Read(path string, maxJobSize int) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(data) > maxBytes {
		return File{}, fmt.Errorf("%s: the file is over the limit of %d bytes", path, maxBytes)
	}

	data = normalize(data)
	r := reader{maxJobSize: maxJobSize, scheduleLines: map[string]int{}, keysListed: map[string]bool{}}
	sections := r.sections(data)
	r.readDefaults(sections)
	for _, s := range sections {
		if s.kind != defaultsKind {
			kinds[s.kind](&r, s)
			s.refuseUnread()
		}
	}
	r.applyDefaults()
	r.refuseCircles()
	r.refuseNestedPools()
	if len(r.faults) == 0 {
		r.decode(data)
	}
	if len(r.faults) > 0 {
		return File{}, r.report(path)
	}
	return File{r.rules, r.origins()}, nil
}

func (r *reader) faultf(line int, format string, args ...any) {
	r.faultCount++
	if at := sort.Search(len(r.faults), func(i int) bool { return r.faults[i].line > line }); at < maxFaults {
		r.faults = slices.Insert(r.faults, at, fault{line, fmt.Sprintf(format, args...)})
		r.faults = r.faults[:min(len(r.faults), maxFaults)]
	}
}

func (r *reader) report(path string) error {
	var errs []error
	for _, f := range r.faults {
		errs = append(errs, fmt.Errorf("%s:%d: %s", path, f.line, f.cause))
	}
	if more := r.faultCount - maxFaults; more > 0 {
		errs = append(errs, fmt.Errorf("%s: and %d more", path, more))
	}
	return errors.Join(errs...)
}

func headings() string {
	return "[[" + strings.Join(slices.Sorted(maps.Keys(kinds)), "]] or [[") + "]] or [" + defaultsKind + "]"
}
