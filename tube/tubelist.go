package tube

import "iter"

// tubeOrder links the tubes, oldest first.
type tubeOrder struct {
	end        [2]*tube
	lastSerial uint64
}

func (o *tubeOrder) add(t *tube) {
	o.lastSerial++
	t.serial, t.neighbours[before] = o.lastSerial, o.end[after]
	if last := o.end[after]; last != nil {
		last.neighbours[after] = t
	} else {
		o.end[before] = t
	}
	o.end[after] = t
}

// remove leaves the tube its link to the next, so that a TubeList can go on from it.
func (o *tubeOrder) remove(t *tube) {
	for side, neighbour := range t.neighbours {
		if neighbour != nil {
			neighbour.neighbours[1-side] = t.neighbours[1-side]
		} else {
			o.end[side] = t.neighbours[1-side]
		}
	}
	t.neighbours[before], t.dropped = nil, true
}

// A TubeList goes through the tubes, oldest first, while the scheduler keeps
// running. It gives each tube that exists throughout, and none that is newer.
type TubeList struct { //nolint:revive // A List would be taken for one of jobs.
	next       *tube
	lastSerial uint64
}

// ListTubes begins a list of the tubes.
func (s *Scheduler) ListTubes() TubeList { return s.tubes.created.list() }

func (o *tubeOrder) list() TubeList { return TubeList{o.end[before], o.lastSerial} }

// Next returns the name of the next tube, or false at the end.
func (l *TubeList) Next() (name string, ok bool) {
	if t := l.nextTube(); t != nil {
		return t.name, true
	}
	return "", false
}

func (l *TubeList) nextTube() *tube {
	for t := l.next; t != nil && t.serial <= l.lastSerial; t = l.next {
		if l.next = t.neighbours[after]; !t.dropped {
			return t
		}
	}
	return nil
}

// Tubes yields the name of every tube, oldest first.
func (s *Scheduler) Tubes() iter.Seq[string] {
	return func(yield func(string) bool) {
		list := s.ListTubes()
		for name, ok := list.Next(); ok && yield(name); {
			name, ok = list.Next()
		}
	}
}
