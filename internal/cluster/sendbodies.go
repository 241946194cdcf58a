package cluster

import (
	"fmt"
	"io"
)

// sendBodies answers a node that lacks some bodies. A node that is not in that one's cluster
// has none of them, whatever its own jobs' ids are.
func (n *Node) sendBodies(r request, w io.Writer) error {
	ids, err := decodeIDs(r.IDs)
	if err != nil {
		return fmt.Errorf("a request for bodies makes no sense: %w", err)
	}
	bodies := make([]Body, len(ids))
	if keeper := n.bodyKeeper(); keeper != nil && r.Cluster != 0 && r.Cluster == n.ClusterID() {
		if bodies, err = keeper.ReadBodies(ids); err != nil {
			return err
		}
	}
	return writeBodies(w, ids, bodies)
}
