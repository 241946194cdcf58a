package web

import (
	"net/url"
	"slices"
	"testing"

	"beanpole/internal/cli/client"
)

func TestTheHistoryOfJobs(t *testing.T) {
	f := start(t, "[[tube]]\nmatch = 'kept'\nkeep_finished = '1h'")
	c := f.use("kept")
	for _, body := range []string{`{"job":"x","displayName":"Ship"}`, "two", "\xff\r\n"} {
		c.Put(7, 0, 60, body)
	}
	c.Expect("reserve", "RESERVED 1 32")
	c.Expect("delete 1", "DELETED")
	f.want("GET finished/2", 404, "the history has no finished job 2")
	f.want("POST tube/flush?tube=kept", 200, `"count":2`)
	f.want("GET overview", 200, `"deletes":3,"flushed":2`)
	f.want("GET tube?tube=kept", 200, `"flushed":2,"keep_finished":3600`)

	events := get[map[string][]client.Event](f, "jobs/1/history")["events"]
	if len(events) != 3 || events[2].Event != "delete" || events[2].Client != c.LocalAddr().String() || events[2].Ran == nil {
		t.Errorf("the events are %+v", events)
	}
	first := get[jobPage](f, "jobs?tube=kept&state=finished&limit=2")
	second := get[jobPage](f, "jobs?tube=kept&state=finished&limit=2&cursor="+url.QueryEscape(first.Next))
	if jobs := slices.Concat(first.Jobs, second.Jobs); len(jobs) != 3 || second.Next != "" ||
		jobs[0].ID != 3 || jobs[1].Event != "flush" || jobs[1].Excerpt != "two" || jobs[2].Class != "Ship" {
		t.Errorf("the finished jobs are %+v", jobs)
	}
	f.want("GET tube/count?tube=kept&state=finished&grep=two", 200, `"count":1`)
	f.want("GET tube/classes?tube=kept", 200, `{"class":"Ship","waiting":0,"ready":0,"reserved":0,"delayed":0,"buried":0,"finished":1,`)
	f.want("GET finished/1/preview", 200, `"class":"Ship"`)
	f.want("GET finished/3/body", 200, "\xff\r\n")
	f.want("POST finished/3/put-again?to=plain&delay=1h", 200, `{"id":4,"tube":"plain"}`)
	f.want("GET jobs/4", 200, `"state":"delayed","priority":7`)

	f.want("GET jobs/1", 404, "there is no job 1")
	f.want("GET jobs/4/history", 404, "keeps no history")
	f.want("GET jobs?tube=kept&state=finished&cursor=2c1", 400, "cursor")
	f.want("POST tube/move?tube=kept&state=finished&to=plain", 400, "finished jobs can only be read")
	f.want("POST tube/flush?tube=kept&state=finished&grep=two", 200, `"count":1`)
	f.want("GET finished/2", 404, "the history has no finished job 2")
	f.want("POST tube/flush?tube=kept&state=finished", 200, `"count":2`)
}
