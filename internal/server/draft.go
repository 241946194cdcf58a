package server

import (
	"context"
	"io"

	"beanpole/tube"
)

// WriteDraft writes the jobs for an ExportState while the clients are served, so that their
// pause need not include that. The caller must call discard if the server goes on, even after an error.
func (s *Server) WriteDraft(ctx context.Context, w io.Writer) (draft *tube.Draft, discard func(), err error) {
	// A step is always waited for, since it shares memory with this goroutine.
	onLoop := func(step func()) error { return s.call(context.WithoutCancel(ctx), step) }
	if err := onLoop(func() { draft = s.engine.Draft() }); err != nil {
		return nil, func() {}, err
	}
	err = draft.Write(w, func(step func()) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return onLoop(step)
	})
	return draft, func() { s.transport.Post(draft.Discard) }, err
}
