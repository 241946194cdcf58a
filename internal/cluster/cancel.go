package cluster

import (
	"context"
	"io"
)

// A contextReader and a contextWriter fail once their context ends, so that a long
// snapshot does not delay the node's exit.
type (
	contextReader struct {
		ctx context.Context
		io.Reader
	}
	contextWriter struct {
		ctx context.Context
		io.Writer
	}
)

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (w contextWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}
