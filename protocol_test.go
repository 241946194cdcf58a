package main

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"beanpole/internal/testbed"
)

// A target is what a conversation is held with.
type target struct {
	name  string
	start func(t *testing.T, s *script) service
	// bytewise has each byte of input read apart from the next.
	bytewise bool
	// promptHangUps promises that a closed connection is gone before any later
	// command runs. Without it, a client that closes waits for the server to.
	promptHangUps bool
}

var targets = []target{
	{name: "native", start: startNative, promptHangUps: hasEpoll},
	{name: "native-bytewise", start: startNative, promptHangUps: hasEpoll, bytewise: true},
	{name: "portable", start: startPortable},
	{name: "portable-bytewise", start: startPortableBytewise},
}

func TestConversations(t *testing.T) {
	for _, s := range scripts(t) {
		for _, with := range targets {
			t.Run(s.name+"/"+with.name, func(t *testing.T) { converse(t, s, with) })
		}
	}
}

func TestConversationsWithACluster(t *testing.T) {
	// Each waits for an election, so more run at once than t.Parallel would allow.
	var running sync.WaitGroup
	defer running.Wait()
	room := make(chan struct{}, 8)
	for _, s := range scripts(t) {
		for _, role := range []string{"leader", "follower"} {
			room <- struct{}{}
			running.Go(func() {
				defer func() { <-room }()
				t.Run(s.name+"/"+role, func(t *testing.T) { converse(t, s, target{start: through(role), promptHangUps: hasEpoll}) })
			})
		}
	}
}

// The real server vouches for the scripts: they hold its answers, not just ours.
func TestConversationsWithBeanstalkd(t *testing.T) {
	testbed.Program(t, "beanstalkd")
	for _, s := range scripts(t) {
		if !s.beanpoleOnly {
			t.Run(s.name, func(t *testing.T) { converse(t, s, target{start: startBeanstalkd}) })
		}
	}
}

func scripts(t *testing.T) (all []*script) {
	t.Helper()
	paths, err := filepath.Glob("testdata/conversations/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no conversations: %v", err)
	}
	for _, path := range paths {
		all = append(all, readScript(t, strings.TrimSuffix(filepath.Base(path), ".txt"), path))
	}
	return all
}
