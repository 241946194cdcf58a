package web

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestAKeyAddsOneJob(t *testing.T) {
	f := start(t, "")
	const key = "Idempotency-Key: k"
	var tries sync.WaitGroup
	for range 8 {
		tries.Go(func() { f.want("POST jobs?tube=a", 200, `{"id":1`, key) })
	}
	tries.Wait()
	f.want("POST jobs?tube=a", 200, `{"id":1,"repeated":true}`, key)
	f.want("POST jobs?tube=b", 422, "has added job 1", key)

	// A refusal does not use a key up.
	f.queue.Drain(true)
	f.want("POST jobs?tube=a", 503, "draining", key+"2")
	f.queue.Drain(false)
	f.want("POST jobs?tube=a", 200, `{"id":2}`, key+"2")

	for i := range rememberedPuts {
		f.site.puts.withKey(digest{byte(i), byte(i >> 8), 1})
	}
	if len(f.site.puts.byKey) != rememberedPuts {
		t.Errorf("%d keys are kept", len(f.site.puts.byKey))
	}
	f.want("POST jobs?tube=a", 200, `{"id":3}`, key)
}

func TestARefusedPutNamesTheLimit(t *testing.T) {
	f := start(t, `
[[tube]]
match = "few"
max_jobs = 1
keep_finished = "1h"

[[tube]]
match = "small"
max_bytes = 10

[[tube]]
match = "grouped"
group_by = "k"
group_max_jobs = 1
`)
	c := f.use("few")
	c.Expect("delete "+c.Put(0, 0, 60, "done"), "DELETED")
	for tube, limit := range map[string]string{
		"few":     "the tube few has its max_jobs of 1",
		"small":   "the tube small would pass its max_bytes of 10",
		"grouped": "the job's group in grouped has its group_max_jobs of 1",
	} {
		f.do("POST jobs?tube="+tube, `{"k":1}`)
		if got := f.do("POST jobs?tube="+tube, `{"k":1}`); got.status != 507 || !strings.Contains(got.body, fmt.Sprintf(`no room: %s"`, limit)) {
			t.Errorf("%s got %d %s", tube, got.status, got.body)
		}
	}
	f.want("POST finished/1/put-again", 507, "few has its max_jobs")
}

func TestAChangeLeavesAJobThatHasMovedOn(t *testing.T) {
	f := start(t, "")
	c := f.use("a")
	c.Put(0, 0, 60, "job")
	f.want("DELETE jobs/1?tube=a&state=buried", 409, "job 1 is now ready in a")
	f.want("DELETE jobs/1?tube=b&state=ready", 409, "job 1 is now ready in a")

	// Nor does the delete of its last job end a tube's pause.
	c.Expect("pause-tube a 600", "PAUSED")
	c.Expect("use default", "USING default")
	c.Expect("watch default", "WATCHING 2")
	c.Expect("ignore a", "WATCHING 1")
	f.want("DELETE jobs/1?tube=a&state=ready", 200, `"count":1`)
	f.want("GET tube?tube=a", 200, `"held_back":"paused"`)
}
