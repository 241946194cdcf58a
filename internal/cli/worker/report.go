package worker

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"beanpole/internal/cli/client"
)

const (
	keptErrors = 4096 // bytes of a command's standard error
	maxReason  = 500  // bytes of its last line
)

// introduce names the connection, and tells whether its server takes reports.
func introduce(s *client.Session) (reports bool, err error) {
	host, _ := os.Hostname() // the process alone will do
	err = s.Name(fmt.Sprintf("work %.100s:%d", host, os.Getpid()))
	if errors.Is(err, client.ErrUnsupported) || errors.As(err, new(client.Refusal)) {
		return false, nil
	}
	return err == nil, err
}

// An errorTail passes a command's standard error on, and keeps the end of it. Package exec
// could do the copying, but would cut off a child that the command leaves running.
type errorTail struct {
	pipe  *os.File // the command's end
	ended chan struct{}

	mu   sync.Mutex
	tail []byte
}

func newErrorTail() (*errorTail, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	t := &errorTail{pipe: w, ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		defer r.Close()
		_, _ = r.WriteTo(t) // it ends with the last process that has the pipe
	}()
	return t, nil
}

// Write never fails, or else the command would block.
func (t *errorTail) Write(p []byte) (int, error) {
	t.mu.Lock()
	t.tail = append(t.tail, p...)
	t.tail = t.tail[max(0, len(t.tail)-keptErrors):]
	t.mu.Unlock()
	_, _ = os.Stderr.Write(p)
	return len(p), nil
}

// finish follows the command's exit, and returns the end of what it wrote.
func (t *errorTail) finish() string {
	_ = t.pipe.Close()
	select {
	case <-t.ended:
	case <-time.After(childWait):
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.tail)
}

// failureText has the exit status and the last line of standard error as its reason.
func failureText(status, stderr string) string {
	stderr = strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(stderr, "\r\n", "\n"), "\uFFFD"))
	if stderr == "" {
		return status
	}
	last := strings.TrimSpace(stderr[strings.LastIndexByte(stderr, '\n')+1:])
	reason := strings.ToValidUTF8(last[:min(len(last), maxReason)], "")
	if reason == stderr {
		return status + ": " + reason
	}
	return status + ": " + reason + "\n" + stderr
}
