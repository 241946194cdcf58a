package web

import (
	"net/url"
	"strings"
	"testing"

	"beanpole/internal/cli/client"
)

func TestReleasingAndDisconnecting(t *testing.T) {
	f := start(t, "")
	c := f.use("default")
	c.Put(0, 0, 60, "x")
	f.want("POST jobs/1/release", 409, "only a reserved job")
	c.Expect("reserve", "RESERVED 1 1")
	f.want("POST jobs/1/release", 200, `{"count":1}`)
	c.Expect("reserve", "RESERVED 1 1")
	holder := c.Stats("describe-job 1")["holder"]
	f.want("POST jobs/1/release?holder="+holder+"0", 409, "another worker")
	f.want("POST jobs/1/release?holder="+holder, 200, `{"count":1}`)
	c.Expect("reserve", "RESERVED 1 1")
	f.want("DELETE connections/"+holder, 200, `{"disconnected":`+holder+`}`)
	f.want("DELETE connections/"+holder, 404, "there is no connection "+holder)
	f.want("GET jobs/1", 200, `"state":"ready"`)
}

func TestAGroupIsPausedByTheNameThatIsListed(t *testing.T) {
	f := start(t, groupRules)
	f.want("POST group/pause?tube=default&name=a", 409, "group_by")
	c := f.use("imports")
	for _, key := range []string{`42`, `"-"`, `" a  b "`, `"a\r\ndelete 1"`, `"a\u00a0"`, `"x` + strings.Repeat("😀", 50) + `"`} {
		id := c.Put(0, 0, 60, `{"k":`+key+`}`)
		group := "?tube=imports&name=" + url.QueryEscape(get[client.Job](f, "jobs/"+id).Group)
		f.want("POST group/pause"+group+"&seconds=1h", 200, `{"pause_left":3600}`)
		if got := get[client.Group](f, "group"+group); got.HeldBack != "group-paused" || got.Ready != 1 || got.Pause != 3600 || got.Concurrency != 1 {
			t.Errorf("the group of %s is %+v", key, got)
		}
		f.want("POST group/pause"+group+"&seconds=0", 200, `{"pause_left":0}`)
		f.want("GET group"+group, 200, `"held_back":"none"`)
	}
}
