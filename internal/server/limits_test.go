package server

import (
	"context"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/internal/testbed"
)

func TestNoCommandMakesATubeTooMany(t *testing.T) {
	var log strings.Builder
	s, err := New(t.Context(), Config{MaxJobSize: 1, Log: zerolog.New(&log)})
	if err != nil {
		t.Fatal(err)
	}
	s.maxTubes = 3
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx) }()
	socket, err := s.Dial()
	if err != nil {
		t.Fatal(err)
	}

	c := testbed.NewClient(t, socket)
	c.Expect("watch a", "WATCHING 2")
	c.Expect("use b", "USING b")
	c.Put(0, 0, 60, "x")
	for _, command := range []string{"use new", "watch new", "move-job 1 new", "move-jobs b ready new"} {
		c.Expect(command, "OUT_OF_MEMORY")
	}
	c.Expect("list-tube-used", "USING b")
	c.Expect("watch b", "WATCHING 3")
	c.Expect("ignore a", "WATCHING 2")
	c.Expect("use new", "USING new")

	if overview, err := s.Overview(ctx); err != nil || overview.Refusals["tubes"] != 4 {
		t.Errorf("got %+v (%v), want 4 refusals", overview, err)
	}
	stop()
	if err := <-served; err != nil || !strings.Contains(log.String(), "refusing new tubes") {
		t.Errorf("the server ended with %v, and logged %s", err, &log)
	}
}
