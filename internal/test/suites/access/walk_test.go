package access_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
	"beanpole/protocol"
)

// roles gives each certificate's name its rule. The commands all aim at the
// tubes that match mine*.
var roles = map[string]string{
	"producer":  rule(named("producer"), "mine*", "produce"),
	"consumer":  rule(named("consumer"), "mine*", "consume"),
	"manager":   rule(named("manager"), "mine*", "administer"),
	"operator":  rule(named("operator"), "*", "administer"),
	"neighbour": rule(named("neighbour"), "other*", "produce", "consume", "administer"),
	"observer":  rule(named("observer"), "mine*", "observe"),
	"overseer":  rule(named("overseer"), "*", "observe"),
	"stranger":  "",
}

const (
	managers = "manager operator"
	removers = "consumer " + managers
	lookers  = "observer overseer " + removers
	owners   = "producer " + lookers
	known    = "neighbour " + owners
	all      = "stranger " + known
)

// rights has a use of each command, and the roles that may run it. ID stands
// for a ready job in the tube mine, which the client uses and has tried to watch.
var rights = map[protocol.Verb]struct{ arguments, roles string }{
	protocol.Put:                {"0 0 60 1\r\nx", "producer"},
	protocol.Use:                {"mine", all},
	protocol.Reserve:            {"", "consumer"},
	protocol.ReserveWithTimeout: {"0", "consumer"},
	protocol.ReserveJob:         {"ID", "consumer"},
	protocol.Delete:             {"ID", removers},
	protocol.Release:            {"ID 0 0", "consumer"},
	protocol.Bury:               {"ID 0", "consumer"},
	protocol.Touch:              {"ID", "consumer"},
	protocol.Watch:              {"mine", "consumer"},
	protocol.Ignore:             {"mine", all},
	protocol.Peek:               {"ID", lookers},
	protocol.PeekReady:          {"", lookers},
	protocol.PeekDelayed:        {"", lookers},
	protocol.PeekBuried:         {"", lookers},
	protocol.Kick:               {"1", managers},
	protocol.KickJob:            {"ID", managers},
	protocol.Stats:              {"", known},
	protocol.StatsJob:           {"ID", owners},
	protocol.StatsTube:          {"mine", owners},
	protocol.ListTubes:          {"", known},
	protocol.ListTubeUsed:       {"", all},
	protocol.ListTubesWatched:   {"", all},
	protocol.PauseTube:          {"mine 0", managers},
	protocol.Quit:               {"", all},
	protocol.Help:               {"", all},
	protocol.ListJobs:           {"mine ready", lookers},
	protocol.ListGroups:         {"mine", lookers},
	protocol.DescribeGroup:      {"mine a", lookers},
	protocol.DescribeJob:        {"ID", owners},
	protocol.DescribeTube:       {"mine", owners},
	protocol.FlushTube:          {"mine", managers},
	protocol.MoveJob:            {"ID mine2", managers},
	protocol.MoveJobs:           {"mine ready mine2", managers},
	protocol.ReturnJob:          {"ID", managers},
	protocol.ReturnJobs:         {"mine", "operator"},
	protocol.ListConnections:    {"", "operator observer overseer"},
	protocol.ListSchedules:      {"", known},
	protocol.DrainCluster:       {"off", "operator"},
	protocol.Drain:              {"off", "operator"},
	protocol.ScanJobs:           {"", "operator overseer"},
	protocol.KickJobs:           {"mine buried 1", managers},
	protocol.FindJobs:           {"mine ready grep=job", lookers},
	protocol.CountJobs:          {"mine grep=job", lookers},
	protocol.FlushMatching:      {"mine grep=job", managers},
	protocol.KickMatching:       {"mine buried 1 grep=job", managers},
	protocol.MoveMatching:       {"mine ready mine2 grep=job", managers},
	protocol.ReturnMatching:     {"mine grep=job", "operator"},
	protocol.JobHistory:         {"ID", lookers},
	protocol.DescribeFinished:   {"ID", lookers},
	protocol.PeekFinished:       {"ID", lookers},
	protocol.ListClasses:        {"mine", lookers},
	protocol.SetPause:           {"mine 0", managers},
	protocol.AllowLargePut:      {"", managers},
	protocol.ScanTubes:          {"", known},
	protocol.NameConnection:     {"web-1", all},
	protocol.ReportJob:          {"ID failed", "consumer"},
	protocol.MarkPutAgain:       {"ID", "producer"},
	protocol.SearchJobs:         {"", known},
	protocol.JobStory:           {"ID", lookers},
	protocol.ListFailures:       {"", known},
	protocol.ReleaseJob:         {"ID", managers},
	protocol.Disconnect:         {"0", "operator"},
	protocol.PauseGroup:         {"mine 0 a", managers},
	protocol.Backup:             {"", "operator"},
	protocol.Diagnose:           {"", "operator"},
	protocol.Reload:             {"", "operator"},
	protocol.Upgrade:            {"", "operator"},
	protocol.DescribeUpgrade:    {"", "operator"},
}

func TestEveryCommandUnderEveryRole(t *testing.T) {
	t.Parallel()
	config := root
	for _, section := range roles {
		config += section
	}
	// An upgrade closes TLS connections, so it comes last.
	verbs := slices.DeleteFunc(slices.Collect(protocol.Verbs()), func(v protocol.Verb) bool { return v == protocol.Upgrade })
	verbs = append(verbs, protocol.Upgrade)
	for role := range roles {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			s := start(t, config)
			keeper := s.as("root")
			keeper.Expect("use mine", "USING mine")
			for _, verb := range verbs {
				entry, ok := rights[verb]
				if !ok {
					t.Fatalf("%s has no rule: give it a guard in the server, and a row here and in docs/security.md", verb)
				}
				id := keeper.Put(0, 0, 60, "job")
				command := strings.TrimSpace(verb.String() + " " + strings.ReplaceAll(entry.arguments, "ID", id))
				c := s.as(role)
				c.Expect("use mine", "USING mine")
				if verb == protocol.Reserve || verb == protocol.ReserveWithTimeout || verb == protocol.Ignore {
					c.Do("watch mine") // not for all, since the log takes only so many denials at once
				}
				reply := answer(c, verb, command)

				if reply == "BAD_FORMAT" || reply == "UNKNOWN_COMMAND" || (reply != denied) != slices.Contains(strings.Fields(entry.roles), role) {
					t.Errorf("%q got %q; it is for: %s", command, reply, entry.roles)
				}
				if reply == denied {
					s.AwaitLog("command=" + verb.String() + " ")
					if job := keeper.Stats("stats-job " + id); job["tube"] != "mine" || job["state"] != "ready" {
						t.Errorf("%q was denied, but left the job as %v", command, job)
					}
				}
				_ = c.Close()
			}
		})
	}
}

// answer returns the first line of the reply, or the word closed.
func answer(c *testbed.Client, verb protocol.Verb, command string) string {
	if verb != protocol.Quit {
		line, _ := c.Do(command)
		return line
	}
	c.Send(command + "\r\n")
	reply := make([]byte, len(denied))
	n, _ := c.Read(reply)
	return cmp.Or(string(reply[:n]), "closed")
}
