package limits_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// Each tube has all the limits, but can meet only one.
const threeLimits = `
[[tube]]
match = "few"
group_by = "k"
max_jobs = 1
max_bytes = 1000
group_max_jobs = 100

[[tube]]
match = "small"
group_by = "k"
max_jobs = 100
max_bytes = 10
group_max_jobs = 100

[[tube]]
match = "grouped"
group_by = "k"
max_jobs = 100
max_bytes = 1000
group_max_jobs = 1
`

// post returns the status and the answer of a call, or the error.
func post(site, call, body string) string {
	response, err := http.Post("http://"+site+"/api/v1/"+call, "", strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body) // a part fails the comparison
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(answer)))
}

func noRoom(cause string) string { return `507 {"error":"there is no room: ` + cause + `"}` }

func TestCallsThatAreRefusedAtOnceEachLearnTheirOwnCause(t *testing.T) {
	t.Parallel()
	config := testbed.File(t, "c.toml", threeLimits)
	t.Run("server", func(t *testing.T) { refuseAtOnce(t, start(t, "--config", config).site) })
	t.Run("follower", func(t *testing.T) {
		c, sites := testbed.NewCluster(t, 3, "--config", config), map[*testbed.Node]string{}
		for _, n := range c.Nodes {
			sites[n] = "127.0.0.1:" + testbed.FreePort(t)
			n.Start("--http", sites[n])
		}
		c.Start()
		follower := c.Nodes[0].Leader().Others()[0]
		testbed.Eventually(t, "the policies", func() bool {
			client := follower.Dial()
			defer func() { _ = client.Close() }()
			line, _ := client.Do("stats-tube few")
			return line != "NOT_FOUND"
		})
		refuseAtOnce(t, sites[follower])
	})
}

func refuseAtOnce(t *testing.T, site string) {
	for tube, cause := range map[string]string{
		"few":     "the tube few has its max_jobs of 1",
		"small":   "the tube small would pass its max_bytes of 10",
		"grouped": "the job's group in grouped has its group_max_jobs of 1",
	} {
		t.Run(tube, func(t *testing.T) {
			t.Parallel()
			post(site, "jobs?tube="+tube, `{"k":1}`)
			for range 50 {
				if got := post(site, "jobs?tube="+tube, `{"k":1}`); got != noRoom(cause) {
					t.Fatalf("got %s", got)
				}
			}
		})
	}
}

func TestACallLearnsThatTheHostIsFull(t *testing.T) {
	t.Parallel()
	fill := func(t *testing.T, s *server, cause string) {
		t.Helper()
		got := "200"
		for i := 0; i < 2000 && strings.HasPrefix(got, "200"); i++ {
			got = post(s.site, "jobs?tube=a", strings.Repeat("x", 60_000))
		}
		if got != noRoom(cause) {
			t.Errorf("got %s", got)
		}
	}
	t.Run("memory", func(t *testing.T) {
		fill(t, start(t, "--max-memory", "16MB"), "the server is at its --max-memory of 16000000 bytes")
	})
	t.Run("disk", func(t *testing.T) {
		site := "127.0.0.1:" + testbed.FreePort(t)
		s := testbed.Start(t, "-b", testbed.SmallDisk(t, 4<<20), "-s", "262144", "--http", site)
		fill(t, &server{Server: s, site: site}, "the disk is full")
	})
}
