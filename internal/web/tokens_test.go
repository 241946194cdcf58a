package web

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
	"beanpole/internal/web/tokens"
)

const (
	readerSecret, writerSecret = "the-readers-secret", "the-writers-secret"
	asReader, asWriter         = "Authorization: Bearer " + readerSecret, "Authorization: Bearer " + writerSecret
)

// startWithTokens has the dead letter 1 in the tube failed, and there the delayed job 2
// and the finished job 3. A worker holds job 4.
func startWithTokens(t *testing.T, password string) *fixture {
	t.Helper()
	store := tokens.NewStore(testbed.File(t, "tokens", "reader read-only "+readerSecret+"\nwriter read-write "+writerSecret), password)
	f := startSite(t, Config{Password: password, Tokens: store})
	f.check(store.Reload())
	f.attach(deadLetterRules+"[[tube]]\nmatch = 'failed'\nkeep_finished = '1h'\ngroup_by = 'k'\n", nil)
	f.deadLetter("private")
	c := f.use("failed")
	c.Put(0, 600, 60, "private")
	c.Expect("delete "+c.Put(0, 0, 60, "private"), "DELETED")
	worker := f.use("held")
	worker.Expect("reserve-job "+worker.Put(0, 0, 600, "private"), "RESERVED 4 7")
	return f
}

func TestTokensBesideThePassword(t *testing.T) {
	f := startWithTokens(t, "password")
	for header, want := range map[string]string{
		asReader:                                `"read_only":true,"token":"reader"`,
		basicAs("reader", readerSecret):         `"read_only":true,"token":"reader"`,
		"Authorization: bearer " + writerSecret: `"read_only":false,"token":"writer"`,
		basicAs("reader", "password"):           `"read_only":false,"token":""`,
	} {
		f.want("GET overview", 200, want, header)
	}
	f.want("GET /metrics", 200, "beanpole_jobs", asReader)
	f.want("GET overview", 401, "token", basicAs("writer", readerSecret))
	f.want("GET overview", 401, "token", "Authorization: Bearer password")

	f = startWithTokens(t, "")
	for _, header := range []string{"Accept: */*", basic(""), basicAs("", ""), "Authorization: Bearer", asReader + "x", basicAs("reader", "")} {
		f.want("GET overview", 401, "token", header)
	}
}

// usesOf returns calls of a route with its required parameters, of which one should succeed.
func usesOf(t *testing.T, r route) (calls []string) {
	values := map[string]string{"tube": "failed", "state": "delayed", "to": "other", "seconds": "60", "on": "true", "name": "-", "uuid": "none"}
	var query []string
	for param := range strings.FieldsSeq(r.params) {
		if name, required := strings.CutSuffix(param, "!"); required && values[name] == "" {
			t.Fatalf("%s needs a value for %s", r.path, name)
		} else if required {
			query = append(query, name+"="+values[name])
		}
	}
	for _, id := range []string{"1", "2", "3", "4"} {
		calls = append(calls, r.method+" "+strings.ReplaceAll(r.path, "{id}", id)+"?"+strings.Join(query, "&"))
	}
	return calls
}

var passingTime = regexp.MustCompile(`(time-left|rank|oldest): \d+`)

// state has all that a call could change.
func (f *fixture) state() string {
	c := testbed.Dial(f.t, f.addr)
	defer c.Close()
	_, jobs := c.Do("scan-jobs")
	_, groups := c.Do("list-groups failed")
	return passingTime.ReplaceAllString(jobs+groups, "") + c.Stats("stats")["draining"] + c.Stats("stats-tube failed")["pause"]
}

func TestAReadOnlyTokenChangesNothing(t *testing.T) {
	f := startWithTokens(t, "")
	before := f.state()
	for _, r := range routes {
		for _, call := range usesOf(t, r) {
			if r.method != http.MethodGet {
				f.want(call, 403, "the token reader is read-only", asReader)
			} else if got := f.do(call, "", asReader); got.status != http.StatusOK && got.status != http.StatusNotFound {
				t.Errorf("%s got %d %s", call, got.status, got.body)
			}
			if after, lines := f.state(), f.log.take(); after != before || len(lines) > 0 {
				t.Fatalf("%s has turned %s into %s, and logged %q", call, before, after, lines)
			}
		}
	}
}

func TestEveryChangeIsAuditedWithItsCaller(t *testing.T) {
	caller := regexp.MustCompile(`"peer":"127.0.0.1:\d+","via":"http","token":"writer"`)
	for _, r := range routes {
		if r.method == http.MethodGet {
			continue
		}
		f := startWithTokens(t, "")
		before := f.state()
		calls := usesOf(t, r)
		if r.path == "connections/{id}" {
			calls = []string{"DELETE connections/" + f.use("held").Stats("describe-job 4")["holder"]}
		}
		for _, call := range calls {
			if f.do(call, "", asWriter).status == http.StatusOK {
				break
			}
		}
		lines := f.log.take()
		if f.state() == before && r.path != "backup" { // which is audited although it only reads
			t.Errorf("%s %s changed nothing, so this test needs better parameters for it", r.method, r.path)
		} else if len(lines) != 1 || !caller.MatchString(lines[0]) || strings.Contains(lines[0], "private") {
			t.Errorf("%s %s logged %q", r.method, r.path, lines)
		}
	}
}

func TestADryRunIsNotAudited(t *testing.T) {
	f := startWithTokens(t, "")
	f.want("POST tube/flush?tube=failed&grep=private&dry_run=true", 200, `"count":2`, asWriter)
	f.want("POST tube/flush?tube=failed&grep=private", 200, `"count":2`, asWriter)
	if lines := f.log.take(); len(lines) != 1 || !strings.Contains(lines[0], `"filters":["grep"`) || strings.Contains(lines[0], "private") {
		t.Errorf("the audit has %q", lines)
	}
}

func TestTheHistoryNamesTheToken(t *testing.T) {
	store := tokens.NewStore(testbed.File(t, "tokens", "writer read-write "+writerSecret), "")
	f := startSite(t, Config{Tokens: store})
	f.check(store.Reload())
	f.attach("[[tube]]\nmatch = 'a'\nkeep_finished = '1h'\n", nil)
	f.want("POST jobs?tube=a", 200, `"id":1`, asWriter)
	if _, events := f.use("a").Do("job-history 1"); !regexp.MustCompile(`writer \(127.0.0.1:\d+ over HTTP\)`).MatchString(events) {
		t.Errorf("the history is %s", events)
	}
}
