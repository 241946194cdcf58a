package tube

import (
	"cmp"
	"encoding/gob"
	"slices"
)

// tubeStep is how many tubes a snapshot visits in one step.
const tubeStep = 1024

// A tubeCopier takes a snapshot's copies of the tubes, a step at a time, while the scheduler
// keeps running. A tube that may be about to change is copied before that.
type tubeCopier struct {
	number uint32 // counts the scheduler's snapshots; see tube.copiedBy
	rest   TubeList
	pools  poolSet // as they were
	named  namedGroupTable
	copies []tubeImage // taken since the last step, in no order
}

func (ts *tubeSet) beginCopies() *tubeCopier {
	ts.copiers++
	ts.copier = &tubeCopier{number: ts.copiers, rest: ts.created.list(), pools: ts.pools, named: newNamedGroupTable()}
	return ts.copier
}

// copyForSnapshot must be called before any change to what a tubeImage has, so that a running
// snapshot gets the tube as it was. tubeOf and tubeNamed call it for the tubes that they return.
func (ts *tubeSet) copyForSnapshot(t *tube) {
	if ts.copier != nil {
		ts.copier.maybeCopy(t)
	}
}

func (c *tubeCopier) maybeCopy(t *tube) {
	if t.copiedBy != c.number && t.serial <= c.rest.lastSerial && t.view == nil && !t.dropped {
		t.copiedBy, c.copies = c.number, append(c.copies, t.image(&c.pools, &c.named))
	}
}

// step returns the next copies, and reports whether more follow. It reuses the array of spare.
func (c *tubeCopier) step(spare []tubeImage) (copies []tubeImage, more bool) {
	more = true
	for n := 0; n < tubeStep && more; n++ {
		t := c.rest.nextTube()
		if more = t != nil; more {
			c.maybeCopy(t)
		}
	}
	copies, c.copies = c.copies, spare[:0]
	return copies, more
}

// memory estimates the bytes of the copies. It is zero for nil.
func (c *tubeCopier) memory() int64 {
	const perCopy = 400
	if c == nil {
		return 0
	}
	return int64(len(c.copies)) * perCopy
}

func (t *tube) image(pools *poolSet, named *namedGroupTable) tubeImage {
	// Times are only ever appended to recentReserves, so the slice needs no copy.
	return tubeImage{t.name, t.stats, t.resumeAt, t.keepsPause, t.recentReserves, t.overdraft, t.rulesImage(named), pools.membershipImages(t), t.serial}
}

// writeImage writes the tubes in images of their own, so that their copies never
// take much memory, and then the snapshot's image, with the last of them.
func (n *Snapshot) writeImage(out *gob.Encoder, run func(step func()) error) error {
	var (
		m      = *n.image
		copies []tubeImage
	)
	for more := true; more; {
		if err := run(func() {
			if copies, more = n.tubes.step(copies); !more {
				n.s.tubes.copier = nil
			}
		}); err != nil {
			return err
		}
		if n.oneImage || !more {
			m.Tubes = append(m.Tubes, copies...)
		} else if err := out.Encode(&image{Tubes: copies, More: true}); err != nil {
			return err
		}
	}
	sortOldestFirst(m.Tubes)
	m.NamedGroups = n.tubes.named.lists
	return out.Encode(&m)
}

// readImage reads what writeImage wrote, as one image.
func readImage(in *gob.Decoder) (*image, error) {
	var parts [][]tubeImage
	for {
		m := new(image)
		if err := in.Decode(m); err != nil {
			return nil, err
		}
		if parts = append(parts, m.Tubes); !m.More {
			m.Tubes = slices.Concat(parts...)
			sortOldestFirst(m.Tubes)
			return m, nil
		}
	}
}

// sortOldestFirst keeps the order of tubes from a release that stored no Serial.
func sortOldestFirst(tubes []tubeImage) {
	if len(tubes) > 0 && tubes[0].Serial != 0 {
		slices.SortFunc(tubes, func(a, b tubeImage) int { return cmp.Compare(a.Serial, b.Serial) })
	}
}
