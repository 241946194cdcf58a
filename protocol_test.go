package main

import (
	"sync"
	"testing"

	"beanpole/internal/test/conversation"
	"beanpole/internal/test/testbed"
)

// These tests cover the whole protocol over real sockets. Their cases are the
// scripts in internal/test/conversation/scripts.

func TestConversations(t *testing.T) {
	for _, script := range conversation.Scripts(t) {
		for _, target := range conversation.Singles {
			t.Run(script.Name+"/"+target.Name, func(t *testing.T) { script.Run(t, target) })
		}
	}
}

func TestConversationsWithACluster(t *testing.T) {
	// Each waits for an election, so more run at once than t.Parallel would allow.
	var running sync.WaitGroup
	defer running.Wait()
	room := make(chan struct{}, 8)
	for _, script := range conversation.Scripts(t) {
		for _, target := range conversation.Clusters {
			room <- struct{}{}
			running.Go(func() {
				defer func() { <-room }()
				t.Run(script.Name+"/"+target.Name, func(t *testing.T) { script.Run(t, target) })
			})
		}
	}
}

// The real server vouches for the scripts: they hold its answers, not just ours.
func TestConversationsWithBeanstalkd(t *testing.T) {
	testbed.Program(t, "beanstalkd")
	for _, script := range conversation.Scripts(t) {
		if !script.BeanpoleOnly {
			t.Run(script.Name, func(t *testing.T) { script.Run(t, conversation.Beanstalkd) })
		}
	}
}
