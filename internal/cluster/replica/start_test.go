package replica

import (
	"testing"

	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/protocol"
	"beanpole/tube"
)

var levelTwoRules = rules.Set{Policies: []tube.Policy{{Match: "*", MaxJobs: 1, UniqueBy: "a", UniqueByAlso: []string{"b"}}}}

func TestANewClustersFirstCommandsWaitForItsRules(t *testing.T) {
	l := startLeader(t, levelTwoRules, nil, 2, 2)
	l.Submit(engine.Input{Kind: engine.Command, Session: l.session, Command: &protocol.Command{Verb: protocol.Put}})
	l.expect(protocol.Command{Verb: protocol.Put}, "INSERTED 1\r\nOUT_OF_MEMORY")
}

func TestCommandsDoNotWaitForRulesThatCannotComeIntoForce(t *testing.T) {
	l := startLeader(t, levelTwoRules, nil, 2, 1)
	l.settle()
	l.expect(protocol.Command{Verb: protocol.Put}, "INSERTED 1")

	// Its access rules may have changed, and those need no level.
	if err := l.SetRules(levelTwoRules); err != nil {
		t.Errorf("a reload with the same policies gave %v", err)
	}
}
