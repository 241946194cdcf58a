package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/wal"
)

const (
	maxMembers = 9
	maxAddress = 255

	defaultSnapshotFloor = 32 << 20
)

// Config describes a node.
type Config struct {
	Name string
	// Peers includes this node. The list is used only until the node is a member.
	Peers     []Peer
	Dir       wal.Dir
	Transport Transport
	Log       zerolog.Logger
	Timing    Timing

	// Version is the program's, for an operator to see.
	Version string
	// Level is the highest feature level that the program can run. Zero means 1.
	Level int

	// Seed, if set, writes the state that a new cluster starts from. It makes
	// this node the founder. If it is given files, the state must be at store.BodyFilesLevel
	// and have its bodies there. Otherwise it must be at the machine's level.
	Seed func(context.Context, io.Writer, *bodyfiles.Set) error
	// Formed, if set, is called at each start once the directory is a member's.
	Formed func() error
	// AdminFlags is appended to the commands that the node's log suggests.
	AdminFlags string
	// SnapshotFloor is the least weight of entries, in bytes, for which a snapshot
	// is taken. Zero means 32 MiB.
	SnapshotFloor int64
	// MemoryLimit is that of the whole process, or zero for none. It bounds the
	// entries that are on their way to other nodes; for the log, see LimitLog.
	MemoryLimit int64
	// Capacity returns the bytes that the files of Dir could take in all. If it is
	// nil, the node keeps no disk budget.
	Capacity func() (int64, error)
	// DiskFree returns the free bytes on that disk, for the node's report. It may be nil.
	DiskFree func() (int64, error)
	// Scheduler is nil outside a simulation.
	Scheduler Scheduler
}

// A Peer is a node as a user names it.
type Peer struct {
	Name    string `json:"name"`
	Address string `json:"address"`
}

func (p Peer) String() string { return p.Name + "=" + p.Address }

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	hostPattern = regexp.MustCompile(`^[A-Za-z0-9:][A-Za-z0-9._:%-]*$`)
)

// ParsePeer reads NAME=HOST:PORT.
func ParsePeer(text string) (Peer, error) {
	name, address, ok := strings.Cut(text, "=")
	if !ok {
		return Peer{}, fmt.Errorf("want NAME=HOST:PORT, not %q", text)
	}
	p := Peer{name, address}
	return p, p.check()
}

func (p Peer) check() error {
	if !namePattern.MatchString(p.Name) {
		return fmt.Errorf("%q is no name for a node: want up to 63 letters, digits, dots, dashes and underscores", p.Name)
	}
	host, port, err := net.SplitHostPort(p.Address)
	number, _ := strconv.ParseUint(port, 10, 32)
	switch {
	case err != nil || number == 0 || number > 65535 || len(p.Address) > maxAddress || !hostPattern.MatchString(host):
		return fmt.Errorf("want HOST:PORT for node %s, not %q", p.Name, p.Address)
	case net.ParseIP(host).IsUnspecified():
		return fmt.Errorf("node %s needs an address at which the others can reach it, not %s", p.Name, host)
	}
	return nil
}

// ParsePeers reads a list of peers that is separated by commas.
func ParsePeers(text string) (peers []Peer, err error) {
	for part := range strings.SplitSeq(text, ",") {
		p, err := ParsePeer(strings.TrimSpace(part))
		switch {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(peers, func(q Peer) bool { return q.Name == p.Name || q.Address == p.Address }):
			return nil, errors.New(p.String() + " repeats a name or an address")
		case len(peers) == maxMembers:
			return nil, fmt.Errorf("a cluster has at most %d nodes", maxMembers)
		}
		peers = append(peers, p)
	}
	return peers, nil
}
