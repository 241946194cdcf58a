package bench_test

import (
	"bytes"
	"context"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/internal/test/testbed"
)

func dialer(s *testbed.Server) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", s.Addr) }
}

func expectStats(t *testing.T, c *testbed.Client, want map[string]string) {
	t.Helper()
	stats := c.Stats("stats")
	for key, value := range want {
		if stats[key] != value {
			t.Errorf("%s is %s, want %s", key, stats[key], value)
		}
	}
}

func TestTheServerCountsWhatTheResultSays(t *testing.T) {
	loads := map[string]bench.Config{
		"plain":     {Connections: 4, Pipeline: 1, BodySize: 256},
		"empty":     {Connections: 2, Pipeline: 8},
		"deep":      {Connections: 1, Pipeline: 10_000, BodySize: 100},
		"large":     {Connections: 2, Pipeline: 64, BodySize: 65535},
		"reconnect": {Connections: 2, Pipeline: 1, BodySize: 10, Reconnect: true},
	}
	servers := map[string]func(testing.TB, ...string) *testbed.Server{"beanpole": testbed.Start, "beanstalkd": testbed.Beanstalkd}
	for program, start := range servers {
		for name, load := range loads {
			t.Run(program+"/"+name, func(t *testing.T) {
				s := start(t)
				c := s.Dial()
				bystander := c.Put(0, 0, 60, "not the benchmark's")
				load.Dial, load.Duration = dialer(s), 30*time.Millisecond
				result, err := bench.Run(t.Context(), load)
				if err != nil {
					t.Fatal(err)
				}
				if l := result.Latency; result.Jobs == 0 || result.Interrupted || l.P50 > l.P99 || l.P99 > l.Max {
					t.Errorf("the result is %+v", result)
				}
				expectStats(t, c, map[string]string{
					"cmd-delete": strconv.FormatUint(result.Jobs, 10), "total-jobs": strconv.FormatUint(result.Jobs+1, 10),
					"current-jobs-ready": "1", "current-jobs-reserved": "0",
				})
				if reserves := c.Stats("stats-job " + bystander)["reserves"]; reserves != "0" {
					t.Errorf("a job of another tube was reserved %s times", reserves)
				}
				if n, _ := strconv.ParseUint(c.Stats("stats")["total-connections"], 10, 64); load.Reconnect && n < result.Jobs {
					t.Errorf("%d connections put %d jobs", n, result.Jobs)
				}
			})
		}
	}
}

// A liar changes the replies that it reads.
type liar struct {
	net.Conn
	lie func(replies []byte)
}

func (l liar) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	l.lie(p[:n])
	return n, err
}

func overwrite(from, to string) func([]byte) {
	return func(p []byte) { copy(p, bytes.ReplaceAll(p, []byte(from), []byte(to))) }
}

func TestAWrongReplyFailsTheRunAndLeavesNoJob(t *testing.T) {
	for want, lie := range map[string]func([]byte){
		`answered "DRAINING 1" where INSERTED`: overwrite("INSERTED", "DRAINING"),
		"do not have the ids":                  overwrite("INSERTED 1\r", "INSERTED 7\r"),
		"is not of that size":                  overwrite("RESERVED 1 50\r", "RESERVED 1 40\r"),
		"job 1 came back with another body": func(p []byte) {
			if body, ok := bytes.CutPrefix(p, []byte("RESERVED 1 50\r\n")); ok {
				body[0]++
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := testbed.Start(t)
			_, err := bench.Run(t.Context(), bench.Config{
				Connections: 1, Pipeline: 4, BodySize: 50, Duration: time.Millisecond,
				Dial: func(ctx context.Context) (net.Conn, error) {
					conn, err := dialer(s)(ctx)
					return liar{conn, lie}, err
				},
			})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("the error is %v", err)
			}
			expectStats(t, s.Dial(), map[string]string{"current-jobs-ready": "0", "current-jobs-reserved": "0"})
		})
	}
}
