//go:build !linux

package handover

import (
	"errors"
	"io"
	"net"
	"os"
)

// Elsewhere than on Linux every connection is a stream, so none could be kept.
var errUnsupported = errors.New("an upgrade in place needs Linux")

// Signals is empty.
var Signals []os.Signal

// Keep keeps nothing.
func Keep(net.Listener) (descriptor int, err error) { return 0, nil }

// Open fails.
func (Listener) Open() (net.Listener, error) { return nil, errUnsupported }

// LockFile returns nil.
func (*Received) LockFile() *os.File { return nil }

// An Outgoing is never created.
type Outgoing struct{ io.WriteCloser }

// CreateDraft fails.
func CreateDraft() (*os.File, error) { return nil, errUnsupported }

// Create fails.
func Create(Manifest, *os.File) (*Outgoing, error) { return nil, errUnsupported }

// Exec fails.
func (*Outgoing) Exec(*Successor, []int) error { return errUnsupported }
