package history

import (
	"context"
	"errors"
	"io/fs"

	"beanpole/internal/payload"
	"beanpole/internal/storage/codec"
)

// stateName is the file with the position, which must outlast the events: a replay would
// otherwise bring erased jobs back. After Close, it also has the reports that were waiting.
const stateName = "state"

func (w *writer) saveState(reports []byte) error {
	if w.position == 0 && len(reports) == 0 {
		w.saved = 0
		return w.files.removeFile(stateName)
	}
	data := append(little.AppendUint64([]byte(header), w.position), reports...)
	err := w.files.writeAt(w.files.dir.Create, stateName, appendChecksum(data, 0), 0, true)
	if err == nil {
		w.saved = w.position
	}
	return err
}

// waitingReports encodes the reports on jobs that the history has. Other tubes keep nothing.
func (w *writer) waitingReports() (data []byte) {
	for id, n := range w.waiting {
		want := selection{lanes: 1 << stepLane, id: id}
		if newMerge(w.files.view(want), want).next(context.Background()) {
			data = codec.AppendBytes(codec.AppendNumbers(data, id, uint64(n.outcome)), n.reason)
		}
	}
	return data
}

func (w *writer) loadState() (position uint64) {
	data, err := readFile(w.files.dir, stateName)
	if errors.Is(err, fs.ErrNotExist) || w.files.faults.note(err) != nil {
		return 0
	}
	data, ok := cutChecksum(data)
	if !ok || len(data) < len(header)+8 || string(data[:len(header)]) != header {
		_ = w.files.faults.note(damaged(stateName))
		_ = w.files.removeFile(stateName)
		return 0
	}
	w.position = little.Uint64(data[len(header):])
	w.saved = w.position
	for in := codec.NewReader(data[len(header)+8:]); in.Len() > 0; {
		id, outcome := in.Number(), payload.Outcome(in.Number())
		w.wait(id, note{outcome: outcome, reason: in.Bytes()})
	}
	if len(w.waiting) > 0 {
		_ = w.saveState(nil) // so that the reasons leave the file
	}
	return w.position
}
