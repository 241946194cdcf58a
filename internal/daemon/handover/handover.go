// Package handover replaces the running program with another in the same process,
// and passes it open descriptors and a file of state. It knows nothing of what the
// state means. It works on Linux only.
//
// The file is in memory, and an environment variable names its descriptor. It
// starts with a line of JSON, the Manifest, and the rest is the caller's. So is a
// second file, the draft, which the manifest names.
package handover

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
)

// Version numbers the format of all that is handed over, the caller's part too. It
// must rise when an older program would misread that, as it would after a new
// feature level. A program takes over every version up to its own.
const Version = 2

const (
	fileVariable  = "BEANPOLE_HANDOVER"
	checkVariable = "BEANPOLE_HANDOVER_CHECK"
)

// A Manifest lists the descriptors that the process keeps for its own use.
type Manifest struct {
	Version   int
	Program   string // the path at which the next upgrade looks
	Lock      int    // the descriptor of the data directory's lock; zero for none
	Listeners []Listener
	Draft     int             `json:",omitempty"` // the descriptor of the draft; from version 2 on
	Process   json.RawMessage `json:",omitempty"` // the caller's; from version 2 on
}

// A Listener is a listening socket.
type Listener struct {
	Role       Role
	Descriptor int
	OwnsFile   bool // it is a unix socket whose file is removed at the end
}

// A Role is what a listener is for.
type Role string

// The roles.
const (
	Plain Role = "plain"
	TLS   Role = "tls"
	HTTP  Role = "http"
)

// Received is what the previous program of this process has handed over.
type Received struct {
	Manifest
	// State is the caller's part, and Drafted its draft, or nil.
	State   *bufio.Reader
	Drafted io.Reader
	files   []*os.File
}

// Close frees the memory of the State and the draft. That takes a while, so it does not wait.
func (r *Received) Close() {
	for _, file := range r.files {
		go file.Close()
	}
	r.files = nil
}

// Underway reports whether there is a handover to Receive.
func Underway() bool { return os.Getenv(fileVariable) != "" }

// Receive returns what was handed over, or nil if the process has just started.
func Receive() (*Received, error) {
	text, ok := os.LookupEnv(fileVariable)
	if !ok {
		return nil, nil
	}
	descriptor, err := strconv.Atoi(text)
	if err != nil || os.Unsetenv(fileVariable) != nil {
		return nil, fmt.Errorf("%s is for beanpole's own use, and must not be set", fileVariable)
	}
	file := os.NewFile(uintptr(descriptor), "the handover")
	received, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read what was handed over: %w", err)
	}
	if received.files = append(received.files, file); received.Draft != 0 {
		draft := os.NewFile(uintptr(received.Draft), "the draft of the handover")
		received.Drafted, received.files = draft, append(received.files, draft)
	}
	return received, nil
}

// Read reads the manifest at the start of a handover.
func Read(from io.Reader) (*Received, error) {
	r := &Received{State: bufio.NewReaderSize(from, 64<<10)}
	line, err := r.State.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(line, &r.Manifest); err != nil {
		return nil, err
	}
	return r, checkVersion(r.Version)
}

func checkVersion(version int) error {
	if version < 1 || version > Version {
		return fmt.Errorf("the state has version %d, and this program knows only those up to %d", version, Version)
	}
	return nil
}
