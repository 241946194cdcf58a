package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"beanpole/internal/cli/client"
	"beanpole/internal/test/testbed"
)

func TestAJobsLife(t *testing.T) {
	f := start(t, "")
	const body = "\x00\xff\r\ndelete 1\r\n"
	if got := f.do("POST jobs?tube=a&priority=7&delay=600&ttr=9", body); got.body != `{"id":1}`+"\n" {
		t.Fatalf("put got %v", got)
	}
	if job := get[client.Job](f, "jobs/1"); job.State != "delayed" || job.Priority != 7 || job.Delay != 600 || job.TTR != 9 {
		t.Errorf("the job is %+v", job)
	}
	if got := f.do("GET jobs/1/body", "").body; got != body {
		t.Errorf("the body is %q", got)
	}
	f.want("POST jobs/1/kick", 200, `"count":1`)
	f.want("POST jobs/1/kick", 409, "job 1 is ready")
	f.want("POST jobs/1/return", 409, "only a dead letter")
	f.want("POST jobs/1/move?to=b", 200, `"count":1`)

	c := f.use("b")
	c.Expect("reserve", "RESERVED 1 "+strconv.Itoa(len(body)))
	f.want("DELETE jobs/1", 409, "job 1 is reserved")
	f.want("POST jobs/1/move?to=a", 409, "job 1 is reserved")
	c.Expect("bury 1 0", "BURIED")
	f.want("DELETE jobs/1", 200, `"count":1`)
	for _, call := range []string{"GET jobs/1", "GET jobs/1/body", "GET jobs/1/preview", "DELETE jobs/1", "POST jobs/1/kick"} {
		f.want(call, 404, "there is no job 1")
	}
}

func TestEveryTubeNameWorksInEveryCall(t *testing.T) {
	f := start(t, "")
	for i, name := range oddNames {
		tube, id := "tube="+url.QueryEscape(name), strconv.Itoa(i+1)
		f.want("POST jobs?delay=600&"+tube, 200, `"id":`+id)
		f.want("POST tube/pause?seconds=600&"+tube, 200, "")
		if got := get[tubeRow](f, "tube?"+tube); got.Name != name || got.Delayed != 1 || got.HeldBack != "paused" {
			t.Errorf("%s is %+v", name, got)
		}
		f.want("POST tube/kick?state=delayed&"+tube, 200, `"count":1`)
		f.want("POST tube/move?state=ready&to=aside&"+tube, 200, `"count":1`)
		f.want("POST jobs/"+id+"/move?to="+url.QueryEscape(name), 200, `"count":1`)
		f.want("GET jobs?state=ready&"+tube, 200, fmt.Sprintf(`"id":%s,"tube":%q`, id, name))
		f.want("GET /metrics", 200, fmt.Sprintf(`beanpole_tube_jobs{state="ready",tube=%q} 1`, name))
		f.want("POST tube/flush?"+tube, 200, `"count":1`)
	}
}

func TestBadRequestsNameTheirFaultAndChangeNothing(t *testing.T) {
	f := start(t, "")
	f.use("a").Put(0, 0, 60, "kept")
	for call, fault := range map[string]string{
		"POST tube/flush":                           "tube: missing",
		"POST tube/flush?tube=a&stat=buried":        `no parameter \"stat\"`,
		"POST tube/flush?tube=a&state=":             "state: want one of",
		"POST tube/flush?tube=a&state=BURIED":       "state: want one of",
		"POST tube/flush?tube=a&state=reserved":     "belong to their workers",
		"POST tube/flush?tube=a&tube=b":             "more than once",
		"POST tube/flush?tube=a&grep=":              "grep: must not be empty",
		"POST tube/flush?tube=a&group":              "group: must not be empty",
		"POST tube/flush?tube=a&older_than=soon":    "older_than: want whole seconds",
		"POST tube/flush?tube=a&dry_run=1":          "dry_run: want one of",
		"POST tube/flush?tube=a;b":                  "percent-encode",
		"POST tube/flush?tube=a+buried":             "tube: the name",
		"POST tube/flush?tube=b%0D%0Adelete%201":    "tube: the name",
		"POST tube/kick?tube=a&state=ready":         "only buried and delayed",
		"POST tube/pause?tube=a&seconds=4294967296": "seconds: want a whole number",
		"POST jobs/1/move?to=-b":                    "to: the name",
		"POST jobs?tube=a&ttr=0":                    "ttr: want a whole number",
		"DELETE jobs/0":                             "the job's id",
		"DELETE jobs/1x":                            "the job's id",
		"GET tubes?limit=1001":                      "limit: want a whole number",
		"GET tubes?sort=size":                       "sort: want one of",
		"GET jobs?tube=a&state=ready&cursor=what":   "cursor",

		"GET jobs?tube=a&state=ready&cursor=1c1%0D%0Adelete%201":          "cursor",
		"GET jobs?tube=a&state=ready&cursor=" + strings.Repeat("1", 2000): "cursor",
	} {
		f.want(call, 400, fault)
	}
	if got := f.do("POST tube/flush?tube=a", `{"state":"buried"}`); got.status != http.StatusBadRequest {
		t.Errorf("a flush with a body got %v", got)
	}
	for _, call := range []string{"GET tube?tube=b", "GET jobs?tube=b&state=ready", "POST tube/flush?tube=b", "POST tube/pause?tube=b&seconds=0"} {
		f.want(call, 404, "there is no tube")
	}
	f.want("GET tube?tube=a", 200, `"ready":1,`)
}

func TestAChangeKeepsToTheJobsThatWereCounted(t *testing.T) {
	f := start(t, "")
	c := f.use("a")
	for _, body := range []string{laravelJob, symfonyJob, laravelJob, "Zoë", laravelJob} {
		c.Put(0, 0, 60, body)
	}
	query := "tube=a&class=Mail&grep=" + url.QueryEscape(`"Zoë";`)
	first := get[jobPage](f, "jobs?state=ready&limit=2&"+query)
	rest := get[jobPage](f, "jobs?state=ready&limit=2&cursor="+first.Next+"&"+query)
	if len(first.Jobs) != 2 || first.Jobs[1].ID != 3 || len(rest.Jobs) != 1 || rest.Jobs[0].ID != 5 || rest.Next != "" {
		t.Errorf("the pages are %+v and %+v", first, rest)
	}
	const tally = `{"count":3,"up_to_id":5,"sample":[1,3,5]}`
	f.want("GET tube/count?"+query, 200, tally)
	f.want("POST tube/flush?dry_run=true&"+query, 200, tally)
	f.want("POST tube/move?dry_run=true&state=ready&to=b&"+query, 200, tally)
	f.want("POST tube/return?dry_run=true&"+query, 200, `{"count":0,"up_to_id":0,"sample":[]}`)

	c.Put(0, 0, 60, laravelJob)
	c.Put(0, 600, 60, laravelJob)
	c.Put(0, 600, 60, symfonyJob)
	f.want("POST tube/flush?up_to_id=0&"+query, 200, `{"count":0}`)
	f.want("POST tube/flush?up_to_id=5&"+query, 200, `{"count":3}`)
	f.want("POST tube/kick?state=delayed&"+query, 200, `{"count":1}`)
	f.want("POST tube/move?state=ready&to=b&"+query, 200, `{"count":2}`)
	f.want("GET tube/count?tube=a", 200, `{"count":3,"up_to_id":8,"sample":[8,2,4]}`)
}

func TestChangesToATubeKeepToTheirState(t *testing.T) {
	f := start(t, "")
	c := f.use("a")
	for _, delay := range []int{0, 0, 0, 600, 600} {
		c.Put(0, delay, 60, "job")
	}
	c.Do("reserve")
	c.Expect("bury 1 0", "BURIED")
	c.Do("reserve")
	f.want("POST tube/kick?tube=a&state=delayed", 200, `"count":2`)
	f.want("GET tube?tube=a", 200, `"ready":3,"reserved":1,"delayed":0,"buried":1`)
	c.Put(0, 600, 60, "job")
	c.Put(0, 600, 60, "job")
	f.want("POST tube/kick?tube=a&state=buried", 200, `"count":1`)
	f.want("POST tube/kick?tube=a&state=buried", 200, `"count":0`)
	f.want("GET tube?tube=a", 200, `"ready":4,"reserved":1,"delayed":2,"buried":0`)
	f.want("POST tube/flush?tube=a&state=delayed", 200, `"count":2`)
	f.want("POST tube/flush?tube=a", 200, `"count":4`)
	f.want("GET tube?tube=a", 200, `"ready":0,"reserved":1,"delayed":0,"buried":0`)
}

func TestTubesSortFilterAndPage(t *testing.T) {
	f := start(t, "")
	for name, jobs := range map[string]int{"Mail": 1, "mail-bulk": 3, "sms": 2, "video": 2} {
		c := f.use(name)
		for range jobs {
			c.Put(0, 0, 60, "job")
		}
	}
	for query, want := range map[string]string{
		"":                                       "Mail default mail-bulk sms video of 5",
		"filter=MAIL":                            "Mail mail-bulk of 2",
		"sort=ready&order=desc&limit=2":          "mail-bulk sms of 5",
		"sort=ready&order=desc&limit=2&offset=2": "video Mail of 5",
		"offset=9":                               "of 5",
	} {
		page, got := get[tubePage](f, "tubes?"+query), ""
		for _, row := range page.Tubes {
			got += row.Name + " "
		}
		if got += fmt.Sprint("of ", page.Matched); got != want {
			t.Errorf("%q gives %s, want %s", query, got, want)
		}
	}
}

func TestAHundredThousandTubes(t *testing.T) {
	f := start(t, "")
	c := f.use("default")
	for batch := range 100 {
		var commands strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&commands, "use t%d\r\nput 0 0 60 0\r\n\r\n", 1000*batch+i)
		}
		c.Send(commands.String())
		for range 2000 {
			c.Reply()
		}
	}
	c.Put(0, 0, 60, "a second job in the last")
	f.want("GET tubes?sort=ready&order=desc&limit=1", 200, `"name":"t99999"`)
	f.want("GET tubes?filter=t&limit=1", 200, `"matched":100001`)
	f.want("GET /metrics", 200, "\nbeanpole_tubes_omitted 99501\n")
	if series := strings.Count(f.do("GET /metrics", "").body, "\nbeanpole_tube_"); series != 500*17 {
		t.Errorf("tubes have %d series", series)
	}
}

func TestJobsPageInTheOrderOfService(t *testing.T) {
	f := start(t, "")
	c := f.use("a")
	for _, priority := range []int{5, 1, 5, 0} {
		c.Put(priority, 0, 60, "job")
	}
	first := get[jobPage](f, "jobs?tube=a&state=ready&limit=2")
	c.Expect("delete 2", "DELETED") // the job that the cursor names
	second := get[jobPage](f, "jobs?tube=a&state=ready&limit=2&cursor="+first.Next)
	var ids []uint64
	for _, job := range append(first.Jobs, second.Jobs...) {
		ids = append(ids, job.ID)
	}
	if !slices.Equal(ids, []uint64{4, 2, 1, 3}) || second.Next != "" {
		t.Errorf("the pages hold %v, and end with the cursor %q", ids, second.Next)
	}
}

func TestConnectionsPageAndLeaveOutTheSite(t *testing.T) {
	f := start(t, "")
	f.want("GET connections", 200, `{"connections":[],"matched":0}`)
	worker := f.use("a")
	worker.Put(0, 0, 60, "job")
	worker.Do("reserve")
	f.use("b")
	first := get[connectionPage](f, "connections?limit=1")
	if got := first.Connections[0]; got.Address != worker.LocalAddr().String() || !slices.Equal(got.Jobs, []uint64{1}) {
		t.Errorf("the worker is %+v", got)
	}
	last := get[connectionPage](f, fmt.Sprint("connections?limit=1&after=", first.Next))
	if len(last.Connections) != 1 || last.Connections[0].Using != "b" || last.Next != 0 {
		t.Errorf("the last page is %+v", last)
	}
}

func TestPoliciesDeadLettersAndSchedules(t *testing.T) {
	f := start(t, deadLetterRules)
	f.deadLetter("one")
	f.deadLetter("two")
	f.want("GET jobs?tube=failed&state=ready", 200, `"origin":"emails"`)
	f.want("POST jobs/1/return", 200, `"count":1`)
	f.want("POST tube/return?tube=failed", 200, `"count":1`)

	c := f.use("emails")
	c.Expect(testbed.PutCommand(0, 0, 60, "two"), "INSERTED 2")
	c.Put(0, 0, 60, "three")
	f.want("POST jobs?tube=emails", 507, "no room")
	c.Do("reserve")
	got := get[tubeRow](f, "tube?tube=emails")
	if got.DeadLetters != 2 || got.Duplicates != 1 || got.Overflows != 1 || got.HeldBack != "concurrency" || got.Policy["dead_letter"] != "failed" {
		t.Errorf("the tube is %+v", got)
	}
	f.want("GET schedules", 200, `"cron":"0 0 29 2 *","timezone":"Europe/Berlin","tube":"robot"`)
	for _, line := range []string{
		`beanpole_tube_dead_letters_total{tube="emails"} 2`,
		`beanpole_tube_duplicates_total{tube="emails"} 1`,
		`beanpole_tube_held_back{reason="concurrency",tube="emails"} 1`,
		`beanpole_refusals_total{cause="max_jobs"} 1`,
		`beanpole_job_work_seconds_count 2`,
		`beanpole_job_wait_seconds_count 3`,
		`beanpole_schedule_puts_total{schedule="<b>yearly</b>"} 0`,
	} {
		f.want("GET /metrics", 200, "\n"+line+"\n")
	}
}

func TestAConversationEndsAtTheDeadline(t *testing.T) {
	f := start(t, "")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	err := (&request{ctx: ctx, server: f.queue}).withSession(func(c *client.Session) error {
		_, _, err := c.Standard.Reserve(testbed.Patience)
		return err
	})
	if err == nil || explain(err).status != http.StatusGatewayTimeout {
		t.Errorf("got %v", err)
	}
}

func TestEveryCallIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/http.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range routes {
		_, rest, found := strings.Cut(string(page), "| `"+r.method+" "+r.path+"` |")
		cell, _, _ := strings.Cut(rest, "|")
		if strings.Contains(cell, "a filter") {
			_, filters, _ := strings.Cut(string(page), "A [filter]")
			filters, _, _ = strings.Cut(filters, "\n\n")
			cell += filters
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(r.params, "!", "")) {
			found = found && strings.Contains(cell, "`"+name+"`")
		}
		if !found {
			t.Errorf("docs/http.md lacks %s %s, or one of its parameters", r.method, r.path)
		}
	}
}
