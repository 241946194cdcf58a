package web

import (
	"fmt"
	"net/http"
	"strings"

	"beanpole/internal/server"
)

// noRoom names the limit behind an OUT_OF_MEMORY, which is the protocol's word for all of
// them. The server counts its refusals by cause, so the limit is one whose count has risen.
func (r *request) noRoom(before *server.Overview) error {
	after, err := r.server.Overview(r.ctx)
	if err != nil {
		return err
	}
	rose := func(cause string) bool { return after.Refusals[cause] > before.Refusals[cause] }
	policy, _, err := r.server.Rules(r.ctx, r.tube)
	if err != nil {
		return err
	}
	var limits []string
	if rose("max_jobs") && policy != nil && policy.MaxJobs > 0 {
		limits = append(limits, fmt.Sprintf("the tube %s has its max_jobs of %d", r.tube, policy.MaxJobs))
	}
	if rose("max_bytes") && policy != nil && policy.MaxBytes > 0 {
		limits = append(limits, fmt.Sprintf("the tube %s would pass its max_bytes of %d", r.tube, policy.MaxBytes))
	}
	if rose("group_max_jobs") && policy != nil && policy.GroupMaxJobs > 0 {
		limits = append(limits, fmt.Sprintf("the job's group in %s has its group_max_jobs of %d", r.tube, policy.GroupMaxJobs))
	}
	if rose("memory") {
		limits = append(limits, fmt.Sprintf("the server is at its --max-memory of %d bytes", after.MaxMemory))
	}
	if rose("tubes") {
		limits = append(limits, "the server has as many tubes as it allows")
	}
	if rose("disk") || len(limits) == 0 { // a full disk is counted only for puts
		limits = append(limits, "the disk is full")
	}
	// Other clients may have been refused meanwhile.
	return fail(http.StatusInsufficientStorage, "there is no room: %s", strings.Join(limits, ", or "))
}
