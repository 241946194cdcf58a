package history

import "beanpole/internal/payload"

// A writer turns the buffer's records into those of the files.
type writer struct {
	files    *files
	sequence uint64 // the last that was given out
	position uint64 // of the last batch
	saved    uint64 // the position in the state file

	routes  routes
	pending [laneCount][]byte
	scratch []byte

	waiting      map[uint64]note // the reports on attempts that have not ended, by job
	waitingBytes int
	erasing      idSet // no note may bring these jobs back
}

func (w *writer) write(b batch) {
	if w.position = b.position; len(b.data) == 0 {
		return
	}
	w.routes.use(w.files.rules.Load())
	var notes map[int][]note
	if b.hasNotes || len(w.waiting) > 0 {
		notes = w.assignNotes(b.data)
	}
	i := -1
	for r := range records(b.data) {
		if i++; r.kind() >= reportKind {
			continue
		}
		w.sequence++
		little.PutUint64(r[sequenceAt:], w.sequence)
		var f findings
		body := r[r.findingsStart():]
		if len(body) > 0 {
			w.readBody(r, body, &f)
		}
		for _, n := range notes[i] {
			n.apply(r, &f)
		}
		w.add(r, &f, body)
	}
	w.flush()
	if w.position != w.saved {
		_ = w.saveState(nil) // which has been counted, and is tried again
	}
}

func (w *writer) readBody(r record, body []byte, f *findings) {
	w.scratch = payload.AppendStory(w.scratch[:0], body)
	story := len(w.scratch)
	if isOutcome(r.kind()) {
		var framework payload.Framework
		w.scratch, framework = payload.AppendClass(w.scratch, body)
		r[flagsAt] |= bitIf(framework == payload.Symfony && r.has(endsFlag) && payload.IsFailedMessage(body), failureFlag)
	}
	f.story, f.class = w.scratch[:story], w.scratch[story:min(len(w.scratch), story+MaxClass+1)]
}

// add puts an event in its lanes. The body counts if the record has the flag.
func (w *writer) add(r record, f *findings, body []byte) {
	switch keep := w.routes.of(r); {
	case keep.Events <= 0:
	case r.has(failureFlag):
		w.addTo(failureLane, r, f, body, r.has(bodyFlag))
	case !isOutcome(r.kind()):
		w.addTo(stepLane, r, f, nil, false)
	default:
		w.addTo(outcomeLane, r, f, nil, false)
		if r.has(bodyFlag) && keep.Bodies > 0 {
			f.reason = nil // the other copy has it
			w.addTo(bodyLane, r, f, body, true)
		}
	}
}

func (w *writer) addTo(l lane, r record, f *findings, body []byte, hasBody bool) {
	if w.pending[l] = appendStored(w.pending[l], r, f, body, hasBody); len(w.pending[l]) >= w.files.writeSize() {
		w.flush()
	}
}

// flush writes all lanes together, and the bodies last, so that a crash leaves none without its event.
func (w *writer) flush() {
	for l, data := range w.pending {
		if len(data) > 0 && w.files.append(lane(l), data) != nil && lane(l) != bodyLane {
			for range records(data) {
				w.files.faults.dropped.Add(1)
			}
		}
		w.pending[l] = data[:0]
	}
}

func (w *writer) shrink() { w.pending, w.scratch, w.files.blocks = [laneCount][]byte{}, nil, nil }

func (w *writer) memory() int64 {
	n := w.waitingBytes + cap(w.scratch)
	for _, data := range w.pending {
		n += cap(data)
	}
	return int64(n)
}
