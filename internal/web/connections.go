package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"beanpole/internal/cli/client"
	"beanpole/internal/cli/supervisor"
)

var connectionOrders = map[string]order[client.Connection]{
	"id":       by(func(c *client.Connection) uint64 { return c.ID }),
	"address":  by(func(c *client.Connection) string { return c.Address }),
	"reserved": by(func(c *client.Connection) int { return c.Reserved }),
	"held":     by(longestHeld),
	"state":    by(urgency),
}

// longestHeld puts a connection without a job before one that has just got one.
func longestHeld(c *client.Connection) int64 {
	if len(c.Held) == 0 {
		return -1
	}
	return int64(slices.Max(c.Held))
}

// urgency ranks a connection that has lost a job over one that works, and that over an idle worker.
func urgency(c *client.Connection) int {
	return slices.Index([]bool{c.LostJob != 0, c.Reserved > 0, c.Worker, true}, true)
}

// connectionFilter reads the filter, which is one of these:
//   - # and the id of a job that the connection holds or has lost
//   - tube: and the whole name of a tube that it works on, perhaps through a pool
//   - a part of a text that its row shows: its name, its address, its node or a tube
func connectionFilter(r *request) (func(*client.Connection) bool, error) {
	if id, isID := strings.CutPrefix(r.filter, "#"); isID {
		job, err := strconv.ParseUint(id, 10, 64)
		return func(c *client.Connection) bool {
			return err == nil && job != 0 && (c.LostJob == job || slices.Contains(c.Jobs, job))
		}, nil
	}
	if name, isTube := strings.CutPrefix(r.filter, "tube:"); isTube {
		name = strings.TrimSpace(name)
		t, err := r.server.Tube(r.ctx, name)
		serves := func(watched string) bool { return watched == name || t != nil && slices.Contains(t.Pools, watched) }
		return func(c *client.Connection) bool { return c.Worker && slices.ContainsFunc(c.Watching, serves) }, err
	}
	text := strings.ToLower(r.filter)
	has := func(shown string) bool { return strings.Contains(strings.ToLower(shown), text) }
	return func(c *client.Connection) bool {
		name := c.Name
		if supervisor.SizeOf(name) != nil {
			name = "supervisor"
		}
		return has(c.Address) || has(name) || has(c.Node) || c.Producer && has(c.Using) || c.Worker && slices.ContainsFunc(c.Watching, has)
	}, nil
}

type connectionRow struct {
	client.Connection
	Supervisor *supervisor.Size `json:"supervisor,omitempty"`
}

type connectionPage struct {
	Connections []connectionRow `json:"connections"`
	Matched     int             `json:"matched"`
	Lost        int             `json:"lost,omitempty"` // those with a lost job, whether or not they match
	Next        uint64          `json:"next,omitempty"`
}

func getConnections(r *request) error {
	chosen, err := chosenOrder(&r.params, connectionOrders, "id")
	if err != nil {
		return err
	}
	compare := func(a, b client.Connection) int { return cmp.Or(chosen(&a, &b), cmp.Compare(a.ID, b.ID)) }
	matches, err := connectionFilter(r)
	if err != nil {
		return err
	}
	return search(r, func(c *client.Session) (page connectionPage, err error) {
		first := []client.Connection{}
		for after := r.after; ; {
			more, err := c.Connections(maxPage, after)
			if err != nil {
				return page, err
			} else if len(more) == 0 {
				break
			}
			after = more[len(more)-1].ID
			for i := range more {
				if more[i].LostJob != 0 {
					page.Lost++
				}
			}
			more = slices.DeleteFunc(more, func(c client.Connection) bool { return isOurs(c) || !matches(&c) })
			page.Matched += len(more)
			first = append(first, more...)
			slices.SortFunc(first, compare)
			first = first[:min(len(first), r.offset+r.limit)]
		}
		page.Connections = []connectionRow{}
		for _, c := range first[min(r.offset, len(first)):] {
			page.Connections = append(page.Connections, connectionRow{c, supervisor.SizeOf(c.Name)})
		}
		if page.Matched > len(first) && r.sort == "id" && r.order == "asc" {
			page.Next = first[len(first)-1].ID
		}
		return page, nil
	})
}

func isOurs(c client.Connection) bool { return c.Address == "internal" }
