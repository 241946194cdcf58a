package tube

import (
	"fmt"
	"reflect"
)

// CheckCopies begins to copy the tubes as a snapshot does, unless one is running. It returns
// a check that such a snapshot would get each tube as it is now, whatever has happened since.
func (s *Scheduler) CheckCopies() (check func() error) {
	ts := s.tubes
	if s.store.snapshot != nil {
		return func() error { return nil }
	}
	unnumbered := func(m tubeImage) tubeImage {
		if m.Rules != nil {
			m.Rules.Named = 0 // it depends on the order of copying
		}
		return m
	}
	want, named := map[uint64]tubeImage{}, newNamedGroupTable()
	for _, t := range ts.byName {
		want[t.serial] = unnumbered(t.image(&ts.pools, &named))
	}
	c := ts.beginCopies()
	return func() error {
		if ts.copier != c { // a snapshot has taken its place
			return nil
		}
		ts.copier = nil
		for more := true; more; {
			var copies []tubeImage
			copies, more = c.step(nil)
			for _, m := range copies {
				if !reflect.DeepEqual(unnumbered(m), want[m.Serial]) {
					return fmt.Errorf("a snapshot would get the tube %+v, not %+v", m, want[m.Serial])
				}
				delete(want, m.Serial)
			}
		}
		if len(want) > 0 {
			return fmt.Errorf("a snapshot would miss the tubes %v", want)
		}
		return nil
	}
}
