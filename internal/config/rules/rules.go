// Package rules holds what a config file tells a server, as plain data: the
// tubes' policies, the pools, the schedules and the access rules.
package rules

import (
	"beanpole/internal/config/access"
	"beanpole/internal/config/schedule"
	"beanpole/tube"
)

// A Set is all the rules that are in force at one time. Whoever is given one may
// keep it, so it must not be changed afterwards.
type Set struct {
	Policies  []tube.Policy
	Pools     []tube.Pool `json:",omitempty"`
	Schedules []schedule.Schedule
	Access    []access.Rule
}
