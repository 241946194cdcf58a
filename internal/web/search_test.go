package web

import (
	"slices"
	"testing"
)

func TestASearchOfAllTubes(t *testing.T) {
	f := start(t, "[[tube]]\nmatch = 'kept'\nkeep_finished = '1h'")
	c := f.use("kept")
	c.Put(0, 0, 60, `{"order":4711,"to":"ada"}`)
	c.Put(0, 0, 60, `{"order":47110}`)
	c.Expect("delete 1", "DELETED")
	f.use("plain").Put(0, 0, 60, `{"parent":{"order":"4711"}}`)

	var ids []uint64
	for path, pages := "search?word=4711&limit=1", 0; pages < 5; pages++ {
		page := get[searchPage](f, path)
		for _, job := range page.Jobs {
			if ids = append(ids, job.ID); job.Match != "order: 4711" || !slices.Equal(page.Marks, []string{"4711"}) {
				t.Errorf("job %d has matched with %q, to be marked at %q", job.ID, job.Match, page.Marks)
			}
		}
		if path = "search?word=4711&limit=1&cursor=" + page.Next; page.Next == "" {
			break
		}
	}
	if !slices.Equal(ids, []uint64{3, 1}) {
		t.Errorf("found the jobs %v", ids)
	}
	f.want("GET search?where=order=4711&where=to=ada&tube=kept&state=finished", 200, `{"jobs":[{"id":1,`)
	f.want("GET search?where=order=4711&tube=kept&state=ready", 200, `{"jobs":[],"marks":["4711"]}`)
	f.want("GET search?where=order", 400, "where: want PATH=VALUE")
	f.want("GET search?cursor=9c9", 400, "cursor: want")
	f.want("POST tube/flush?tube=kept&outcome=failed", 400, "needs the state finished")
	f.want("POST tube/flush?tube=kept&where=order=4711", 200, `"count":0`)
}
