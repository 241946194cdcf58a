package cluster

import (
	"context"

	"beanpole/internal/cluster/bodyfiles"
)

// fetchBodies asks the other members for some bodies.
func (n *Node) fetchBodies(_ context.Context, refs []bodyfiles.Ref) []Body {
	return make([]Body, len(refs))
}
