package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"beanpole/internal/cli/client"
)

var connectionOrders = map[string]order[client.Connection]{
	"id":       by(func(c *client.Connection) uint64 { return c.ID }),
	"address":  by(func(c *client.Connection) string { return c.Address }),
	"reserved": by(func(c *client.Connection) int { return c.Reserved }),
	"held":     by(longestHeld),
}

// longestHeld puts a connection without a job before one that has just got one.
func longestHeld(c *client.Connection) int64 {
	if len(c.Held) == 0 {
		return -1
	}
	return int64(slices.Max(c.Held))
}

// connectionHas reports whether a text in lower case is a part of the address, name, node or a
// tube of a connection, or is # and the id of a job that it holds.
func connectionHas(c *client.Connection, text string) bool {
	has := func(name string) bool { return strings.Contains(strings.ToLower(name), text) }
	if id, isID := strings.CutPrefix(text, "#"); isID {
		job, err := strconv.ParseUint(id, 10, 64)
		return err == nil && slices.Contains(c.Jobs, job)
	}
	return has(c.Address) || has(c.Name) || has(c.Node) || c.Producer && has(c.Using) || c.Worker && slices.ContainsFunc(c.Watching, has)
}

type connectionPage struct {
	Connections []client.Connection `json:"connections"`
	Matched     int                 `json:"matched"`
	Next        uint64              `json:"next,omitempty"`
}

func getConnections(r *request) error {
	chosen, err := chosenOrder(&r.params, connectionOrders, "id")
	if err != nil {
		return err
	}
	compare := func(a, b client.Connection) int { return cmp.Or(chosen(&a, &b), cmp.Compare(a.ID, b.ID)) }
	filter := strings.ToLower(r.filter)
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
			more = slices.DeleteFunc(more, func(c client.Connection) bool { return isOurs(c) || !connectionHas(&c, filter) })
			page.Matched += len(more)
			first = append(first, more...)
			slices.SortFunc(first, compare)
			first = first[:min(len(first), r.offset+r.limit)]
		}
		page.Connections = first[min(r.offset, len(first)):]
		if page.Matched > len(first) && r.sort == "id" && r.order == "asc" {
			page.Next = first[len(first)-1].ID
		}
		return page, nil
	})
}

func isOurs(c client.Connection) bool { return c.Address == "internal" }
