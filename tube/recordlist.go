package tube

// A recordList links records in the order in which they were added.
type recordList struct {
	end [2]*tubeRecord
	len int
}

func (l *recordList) add(r *tubeRecord) {
	if r.neighbours[before] = l.end[after]; l.end[after] != nil {
		l.end[after].neighbours[after] = r
	} else {
		l.end[before] = r
	}
	l.end[after] = r
	l.len++
}

// remove does nothing to a record that is not in the list.
func (l *recordList) remove(r *tubeRecord) {
	if !l.has(r) {
		return
	}
	for side, neighbour := range r.neighbours {
		if neighbour != nil {
			neighbour.neighbours[1-side] = r.neighbours[1-side]
		} else {
			l.end[side] = r.neighbours[1-side]
		}
	}
	r.neighbours = [2]*tubeRecord{}
	l.len--
}

func (l *recordList) has(r *tubeRecord) bool {
	return r.neighbours[before] != nil || l.end[before] == r
}
