package cluster

import (
	"testing"
	"time"
)

func TestAnOrderIsAuditedOnceHoweverOftenItIsRepeated(t *testing.T) {
	orders := auditedOrders{pending: map[request]time.Time{}}
	done, waiting, refused := reply{}, reply{Pending: "there is no leader"}, refuse("no")
	for i, step := range []struct {
		answer reply
		isNew  bool
	}{
		{refused, false}, {waiting, false}, {refused, false},
		{waiting, false}, {uncommitted, true}, {waiting, false}, {uncommitted, false}, {done, false},
		{waiting, false}, {done, true},
	} {
		if got := orders.isNew(request{Op: opRemove}, step.answer); got != step.isNew {
			t.Errorf("answer %d, %+v, is audited: %t", i, step.answer, got)
		}
	}
}
