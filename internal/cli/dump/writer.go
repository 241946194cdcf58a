package dump

import (
	"bufio"
	"encoding/json"
	"io"
	"math"
	"sync"

	"beanpole/internal/cli/client"
)

// A recordWriter writes one batch of jobs while its caller fetches the next.
// Nothing else of it may be used between start and wait.
type recordWriter struct {
	buffer  *bufio.Writer
	encoder *json.Encoder
	writing sync.WaitGroup
	written int
	err     error
}

func newRecordWriter(out io.Writer) *recordWriter {
	w := &recordWriter{buffer: bufio.NewWriterSize(out, 256<<10)}
	w.encoder = json.NewEncoder(w.buffer)
	w.encoder.SetEscapeHTML(false)
	return w
}

func (w *recordWriter) start(jobs []client.ScannedJob, bodies [][]byte) {
	w.writing.Go(func() {
		for i, body := range bodies {
			if body == nil {
				continue // it is damaged, or was deleted after the scan
			}
			if w.err = w.encoder.Encode(newRecord(jobs[i], body)); w.err != nil {
				return
			}
			w.written++
		}
	})
}

func (w *recordWriter) wait() error {
	w.writing.Wait()
	return w.err
}

func newRecord(job client.ScannedJob, body []byte) record {
	r := record{ID: job.ID, Tube: job.Tube, State: job.State, Priority: job.Priority, TTR: job.TTR, Body: NewBody(body)}
	switch job.State {
	case "reserved":
		r.State = "ready"
	case "delayed":
		// The server rounds down, and no job may run early.
		r.Delay = min(job.TimeLeft, math.MaxUint32-1) + 1
	}
	return r
}
