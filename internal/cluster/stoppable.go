package cluster

import (
	"context"
	"io"
)

// These keep a long snapshot from holding up the node's exit.
type (
	stoppableReader struct {
		ctx context.Context
		io.Reader
	}
	stoppableWriter struct {
		ctx context.Context
		io.Writer
	}
)

func (r stoppableReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (w stoppableWriter) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}
