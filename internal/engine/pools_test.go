package engine_test

import (
	"bytes"
	"testing"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
	"beanpole/protocol"
	"beanpole/tube"
)

func TestPoolsWaitForTheThirdLevel(t *testing.T) {
	if level := engine.LevelOfRules(rules.Set{Pools: []tube.Pool{{Name: "all", Tubes: []string{"a"}}}}); level != engine.ThirdLevel {
		t.Errorf("pools need level %d", level)
	}
}

// A node may get a snapshot from one of an earlier release, which has the permits and no scopes.
func TestARestoredSessionHasTheScopeOfItsPermit(t *testing.T) {
	e := engine.New(nil, engine.LatestLevel, 0)
	s := engine.NewSession(engine.Origin{}, nil)
	e.Apply(engine.Input{Kind: engine.Connect, Session: s})
	do := func(cmd protocol.Command) { e.Apply(engine.Input{Kind: engine.Command, Session: s, Command: &cmd}) }
	do(protocol.Command{Verb: protocol.Use, Tube: []byte("secret")})
	do(protocol.Command{Verb: protocol.Put})

	state, snapshot := e.Snapshot()
	state.Sessions[0].Permit = &access.Permit{Grants: []access.Grant{{Match: tube.DefaultTube, Rights: access.Consume}}}
	var stored bytes.Buffer
	if err := snapshot.Write(&stored, func(step func()) error { step(); return nil }); err != nil {
		t.Fatal(err)
	}
	restored, err := e.Restore(state, nil, &stored)
	if err != nil {
		t.Fatal(err)
	}
	e.Install(restored)
	s = restored.Session(s.Client())
	e.SetRules(rules.Set{Pools: []tube.Pool{{Name: tube.DefaultTube, Tubes: []string{"secret"}}}}, 0)
	if do(protocol.Command{Verb: protocol.Reserve}); !s.Waiting() {
		t.Error("the session got a job that it may not consume")
	}
}
