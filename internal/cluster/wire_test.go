package cluster

import (
	"encoding/json"
	"testing"

	"beanpole/internal/cluster/store"
)

// Nodes of different releases read each other's JSON.
func TestRequestsAndRepliesKeepTheirJSON(t *testing.T) {
	peer := Peer{"a", "a:1"}
	report := &Report{
		Cluster: 1, ID: 2, Name: "a", Role: "leader", Term: 3, Leader: "b", Last: 4, Applied: 5, Lag: 6,
		Roster: store.Roster{Version: 7, Members: []store.Member{{ID: 2, Name: "a", Address: "a:1", Learner: true}}},
		Peers:  []Peer{peer}, Seeded: true, Note: "n", Version: "v", Level: 8, ClusterLevel: 9, Capacity: 10,
	}
	expectJSON(t, request{Op: opProbeNodes, Peer: peer, Forwarded: true}, `{"op":"survey","name":"a","address":"a:1","forwarded":true}`)
	expectJSON(t, request{Op: opBodies, Cluster: 1, IDs: "Ag=="}, `{"op":"bodies","name":"","address":"","forwarded":false,"cluster":"1","ids":"Ag=="}`)
	expectJSON(t, reply{Refusal: "r", Pending: "p", Report: report}, `{"refusal":"r","pending":"p","report":{`+
		`"cluster":"1","id":"2","name":"a","role":"leader","term":3,"leader":"b","last":4,"applied":5,"lag":6,`+
		`"roster":{"version":7,"members":[{"id":"2","name":"a","address":"a:1","learner":true}]},`+
		`"peers":[{"name":"a","address":"a:1"}],"seeded":true,"waiting":"n","version":"v","level":8,"cluster_level":9,"capacity":10}}`)
	expectJSON(t, reply{Probes: &Probes{"b", []Probe{{Peer: peer, Report: new(Report), Problem: "p"}}}},
		`{"survey":{"from":"b","nodes":[{"name":"a","address":"a:1","report":{`+
			`"cluster":"0","id":"0","name":"","role":"","term":0,"leader":"","last":0,"applied":0,"lag":0},"problem":"p"}]}}`)
}

func expectJSON[T request | reply](t *testing.T, message T, want string) {
	t.Helper()
	if got, err := json.Marshal(message); err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}
