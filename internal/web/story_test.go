package web

import (
	"testing"

	"beanpole/internal/cli/client"
)

func TestTheStoryAndTheFailuresOfJobs(t *testing.T) {
	const uuid = "81c31e2a-e0df-4e42-bb18-4d5aebc635c0"
	f := start(t, "[[tube]]\nmatch = 'kept'\nkeep_finished = '1h'")
	c := f.use("kept")
	c.Put(0, 0, 60, `{"uuid":"`+uuid+`","displayName":"Ship","job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"batchId":"b"}}`)
	c.Expect("name-connection <web>", "NAMED")
	c.Do("reserve")
	c.Expect("report-job 1 failed <b>late%0A#0 main", "REPORTED")
	c.Expect("delete 1", "DELETED")
	f.want("GET connections?filter=WEB", 200, `"name":"\u003cweb\u003e"`)
	f.want("GET tube?tube=kept", 200, `"failed":1,"retried":0`)
	f.want("GET overview", 200, `"failed":1,"retried":0`)
	f.want("GET failures?class=Ship&since=1h", 200, `{"class":"Ship","reason":"\u003cb\u003elate","failed":1,"retried":0,`)
	f.want("GET failures?tube=other", 200, `{"failures":[]}`)
	f.want("GET failures?outcome=deleted", 400, "want failed or retried")

	f.want("POST finished/1/put-again", 409, "force=true")
	f.want("POST finished/1/put-again?force=true", 200, `"id":2`)
	for _, path := range []string{"jobs/1/story", "jobs/2/story", "story?uuid=" + uuid} {
		events := get[map[string][]client.Event](f, path)["events"]
		if len(events) != 4 || events[2].Trace != "#0 main" || events[3].Job != 2 || events[3].From != 1 {
			t.Errorf("%s has %+v", path, events)
		}
	}
	f.want("GET jobs/9/story", 404, "no event of job 9")
	f.want("GET story?uuid=a%20b", 400, "uuid")
}
