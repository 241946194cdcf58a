package diagnosis

import (
	"cmp"
	"fmt"
)

const (
	lowDisk     = 256 << 20
	fullPercent = 85 // of --max-memory
)

// A Host is the state of a process, and of the other nodes as it sees them.
type Host struct {
	Node              string // empty outside a cluster
	Memory, MaxMemory int64
	// DiskFree is nil without a data directory. It may be slow, and any goroutine may call it.
	DiskFree func() (int64, error)
	// Missing has the nodes that do not answer, and Differing those whose rules are not in force.
	Missing, Differing []string
}

type hostSign Finding

func (s hostSign) rank() rank       { return rank{kind: s.Kind, name: s.Node} }
func (s hostSign) finding() Finding { return Finding(s) }

// Check adds the host's signs to a report.
func (h *Host) Check(r *Report) {
	for _, node := range h.Missing {
		r.Add(hostSign{
			Kind: NodeMissing, Node: node,
			Problem: fmt.Sprintf("The node %s does not answer, so the cluster can bear one failure less.", node),
			Remedy:  fmt.Sprintf("Start it, or mend its network. If it is gone for good, run `beanpole cluster remove %s` and add another.", node),
		})
	}
	for _, node := range h.Differing {
		r.Add(hostSign{
			Kind: FileDiffers, Node: node,
			Problem: fmt.Sprintf("The config file of the node %s is not the one in force, and a reload there would put it in force on all nodes.", node),
			Remedy:  fmt.Sprintf("Copy the right file to %s, and then run `beanpole reload` there.", node),
		})
	}
	who := cmp.Or(h.Node, "the server")
	if h.MaxMemory > 0 && h.Memory >= h.MaxMemory/100*fullPercent {
		r.Add(hostSign{
			Kind: MemoryLow, Node: h.Node,
			Problem: fmt.Sprintf("The memory of %s is at %d%% of its limit, at which puts are refused.", who, h.Memory*100/h.MaxMemory),
			Remedy:  "Find the backlog with `beanpole tubes` and add workers, or raise --max-memory.",
		})
	}
	if h.DiskFree == nil {
		return
	}
	if free, err := h.DiskFree(); err == nil && free < lowDisk {
		r.Add(hostSign{
			Kind: DiskLow, Node: h.Node,
			Problem: fmt.Sprintf("The disk of %s has %d MiB left, and puts are refused once it is full.", who, free>>20),
			Remedy:  "Make room on it, or find the backlog with `beanpole tubes` and add workers. The policy max_bytes bounds a tube.",
		})
	}
}
