// Package diagnosis knows which signs of trouble are worth an operator's time, and what to do
// about each. It is given plain facts, and knows nothing of the engine that gathers them.
package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"beanpole/tube"
)

// A Kind names a sort of finding. Scripts rely on these names, which docs/doctor.md lists.
type Kind string

// The kinds.
const (
	NodeMissing Kind = "node-missing"
	FileDiffers Kind = "file-differs"
	DiskLow     Kind = "disk-low"
	MemoryLow   Kind = "memory-low"
	NoWorker    Kind = "no-worker"
	Overrun     Kind = "overrun"
	LongHold    Kind = "long-hold"
	NoKey       Kind = "no-key"
	PoolPolicy  Kind = "pool-policy"
	Polling     Kind = "polling"
)

// kinds has the most urgent first.
var kinds = []Kind{NodeMissing, FileDiffers, DiskLow, MemoryLow, NoWorker, Overrun, LongHold, NoKey, PoolPolicy, Polling}

// MaxOfKind is how many findings of one kind a report has.
const MaxOfKind = 20

// A Finding is one thing that needs attention.
type Finding struct {
	Kind            Kind
	Tube, Node      string // either may be empty
	Job, Connection uint64 // either may be zero
	Problem, Remedy string
	// More counts the findings of its kind that the report leaves out. Only the last has it.
	More int
}

// A Sign is a finding whose text has yet to be written, since most of a great many are left out.
type Sign interface {
	rank() rank
	finding() Finding
}

// A rank orders the signs of a kind, the greatest size first. It does not depend on the order in
// which they were found, so all nodes keep the same.
type rank struct {
	kind Kind
	size int64
	name string
}

func byRank(a, b Sign) int {
	x, y := a.rank(), b.rank()
	return cmp.Or(cmp.Compare(y.size, x.size), cmp.Compare(x.name, y.name))
}

// A Report keeps the greatest signs of each kind. Its zero value is empty.
type Report struct {
	kept  map[Kind][]Sign
	total map[Kind]int
}

// Add takes a sign.
func (r *Report) Add(sign Sign) {
	if r.kept == nil {
		r.kept, r.total = map[Kind][]Sign{}, map[Kind]int{}
	}
	kind := sign.rank().kind
	r.total[kind]++
	if i, _ := slices.BinarySearchFunc(r.kept[kind], sign, byRank); i < MaxOfKind {
		signs := slices.Insert(r.kept[kind], i, sign)
		r.kept[kind] = signs[:min(len(signs), MaxOfKind)]
	}
}

// Findings returns them with the most urgent first.
func (r *Report) Findings() (all []Finding) {
	for _, kind := range kinds {
		for _, sign := range r.kept[kind] {
			f := sign.finding()
			f.Kind = kind
			all = append(all, f)
		}
		if more := r.total[kind] - len(r.kept[kind]); more > 0 {
			all[len(all)-1].More = more
		}
	}
	return all
}

func span(t tube.Time) time.Duration {
	if t < 10*tube.Second {
		return time.Duration(t).Round(time.Millisecond)
	}
	return time.Duration(t).Round(time.Second)
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

func ofClass(class string) string {
	if class == "" {
		return ""
	}
	return " (" + class + ")"
}
