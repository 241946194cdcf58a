package web

import (
	"cmp"
	"time"

	"beanpole/internal/cluster"
)

// A member is a node as the one that is asked has last heard from it. What is not known is null.
type member struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Self    bool   `json:"self"`
	Missing bool   `json:"missing"`
	Heard   *int64 `json:"heard"` // seconds ago
	Note    string `json:"note"`

	// These hold only while it answers.
	Role   string  `json:"role"`
	Leader string  `json:"leader"`
	Lag    *uint64 `json:"lag"`

	// These are from its last answer, however old.
	Version      string `json:"version"`
	Level        int    `json:"level"`
	DiskFree     *int64 `json:"disk_free"`
	DiskCapacity int64  `json:"disk_capacity"`
}

type members struct {
	Nodes []member `json:"nodes"`
	Level int      `json:"level"` // the cluster's
}

// ShowCluster gives the site a node's view of its cluster. It must come before Attach.
func (s *Site) ShowCluster(contacts func() []cluster.Contact) { s.contacts = contacts }

// nodeName is empty outside a cluster.
func (r *request) nodeName() (string, error) {
	o, err := r.server.Overview(r.ctx)
	if err != nil || o.Node == nil {
		return "", err
	}
	return o.Node.Name, nil
}

func getNodes(r *request) error {
	o, err := r.server.Overview(r.ctx)
	if err != nil {
		return err
	}
	if o.Node == nil || r.site.contacts == nil {
		return reply(r, members{Nodes: []member{}})
	}
	return reply(r, describeMembers(r.site.contacts(), o.Node.Name))
}

func describeMembers(contacts []cluster.Contact, self string) (all members) {
	var furthest uint64
	for _, c := range contacts {
		if c.Report != nil {
			furthest, all.Level = max(furthest, c.Report.Applied), max(all.Level, c.Report.ClusterLevel)
		}
	}
	for _, c := range contacts {
		m := member{Name: c.Name, Address: c.Address, Self: c.Name == self, Missing: c.Missing, Note: c.Problem, Role: "unknown"}
		r := cmp.Or(c.Report, &cluster.Report{})
		m.Version, m.Level, m.DiskFree, m.DiskCapacity = r.Version, r.Level, r.DiskFree, r.Capacity
		if c.Report != nil {
			m.Heard = new(int64(time.Since(c.Heard).Seconds()))
		}
		if c.Problem != "" {
			m.Role = "unreachable"
		} else if c.Report != nil {
			m.Role, m.Leader, m.Note, m.Lag = r.Role, r.Leader, r.Note, new(r.Lag)
			if r.Leader == "" { // nobody tells it what it lacks
				m.Lag = new(max(r.Lag, furthest-r.Applied))
			}
		}
		all.Nodes = append(all.Nodes, m)
	}
	return all
}
