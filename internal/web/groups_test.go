package web

import (
	"net/url"
	"testing"

	"beanpole/internal/cli/client"
)

const groupRules = `
[[tube]]
match = "imports"
group_by = "k"
group_concurrency = 1
expire_after = "1h"
`

// These names come through YAML, a command line of the protocol, a query string and JSON.
func TestAGroupsNameStaysText(t *testing.T) {
	f := start(t, groupRules)
	c := f.use("imports")
	for key, name := range map[string]string{
		`42`: `42`, `"42"`: `42`, `1e3`: `1e3`, `true`: `true`, `"no"`: `no`, `"~"`: `~`, `"-"`: `"-"`,
		`"a: b # c"`: `a: b # c`, `"*x &y"`: `*x &y`, `"<b>é😀"`: `<b>é😀`, `" a  b "`: `" a  b "`, `"x HTTP/1.1"`: `x HTTP/1.1`,
		`"a\r\ndelete 1"`: `"a\r\ndelete 1"`, `"\u202e\u001b"`: `"\u202e\x1b"`,
	} {
		id := c.Put(0, 0, 60, `{"k":`+key+`}`)
		listed := get[map[string][]client.Group](f, "groups?tube=imports")["groups"]
		if len(listed) != 1 || listed[0].Name != name {
			t.Errorf("the key %s is listed as %+v", key, listed)
		}
		if got := get[client.Group](f, "group?tube=imports&name="+url.QueryEscape(name)); got.Name != name || got.Ready != 1 {
			t.Errorf("the group %s is %+v", name, got)
		}
		if got := get[client.Job](f, "jobs/"+id).Group; got != name {
			t.Errorf("the job with the key %s is in the group %s", key, got)
		}
		c.Expect("delete "+id, "DELETED")
	}
	f.want("GET groups?tube=imports", 200, `{"groups":[]}`)
}

func TestGroupsAreListedByBacklog(t *testing.T) {
	f := start(t, groupRules)
	c := f.use("imports")
	for _, body := range []string{`{"k":1}`, `{"k":1}`, `{"k":2}`, `{"k":2}`, `{"k":2}`, `no key`, `no key`} {
		c.Put(0, 0, 60, body)
	}
	c.Expect("reserve", "RESERVED 1 7")
	if got := get[map[string][]client.Group](f, "groups?tube=imports&limit=2")["groups"]; len(got) != 2 || got[0].Name != "2" || got[1].Name != "-" {
		t.Errorf("the first two groups are %+v", got)
	}
	f.want("GET group?tube=imports&name=1", 200, `"ready":1,"reserved":1,`)
	f.want("GET group?tube=imports&name=1", 200, `"held_back":"group-concurrency"`)
	f.want("GET tube?tube=imports", 200, `"groups":3,"keyless_jobs":2,"keyless_puts":2`)
	f.want("GET jobs/1", 200, `"group":"1","expires_in":35`)
	f.want("GET /metrics", 200, `beanpole_tube_groups{tube="imports"} 3`)

	f.want("GET groups?tube=none", 404, "there is no tube")
	f.want("GET group?tube=imports&name=3", 404, "has no job in the group")
	f.want("GET group?tube=imports&name=1%0D%0Adelete%202", 400, "name: the name")
}
