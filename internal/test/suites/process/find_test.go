package process_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

var (
	foundID    = regexp.MustCompile(`(?m)^- id: (\d+)$`)
	nextCursor = regexp.MustCompile(`(?m)^- cursor: (\w+)$`)
)

// searchPage returns the ids on a page of search-jobs, and the next cursor.
func searchPage(t testing.TB, c *testbed.Client, limit int, cursor, filter string) (ids []string, next string) {
	t.Helper()
	line, page := c.Do(fmt.Sprintf("search-jobs %d %s %s", limit, cursor, filter))
	if !strings.HasPrefix(line, "OK ") {
		t.Fatalf("got %q", line)
	}
	for _, match := range foundID.FindAllStringSubmatch(page, -1) {
		ids = append(ids, match[1])
	}
	if match := nextCursor.FindStringSubmatch(page); match != nil {
		next = match[1]
	}
	return ids, next
}

func TestASearchMissesNoJobThatFinishesMeanwhile(t *testing.T) {
	t.Parallel()
	const jobs = 120
	c := testbed.Start(t, "-b", t.TempDir(), "-F").Dial()
	for id := 1; id <= jobs; id++ {
		c.Do(fmt.Sprint("use t", id%7))
		c.Put(0, 0, 60, fmt.Sprintf(`{"odd":%d}`, id%2))
	}
	found, deletes := map[string]bool{}, 0
	for cursor := "0c0"; cursor != ""; {
		var ids []string
		ids, cursor = searchPage(t, c, 3, cursor, "where=odd=1")
		for _, id := range ids {
			found[id] = true
		}
		for range min(5, jobs-deletes) { // on both sides of the cursor
			deletes++
			c.Expect(fmt.Sprint("delete ", 1+deletes*37%jobs), "DELETED")
		}
	}
	for id := 1; id <= jobs; id++ {
		if found[fmt.Sprint(id)] != (id%2 == 1) {
			t.Errorf("job %d was found: %t", id, id%2 == 0)
		}
	}
}

// A scan of these jobs takes several pages, so one page shows that there was none.
func TestAnIDOrAUUIDIsFoundWithoutAScan(t *testing.T) {
	t.Parallel()
	const uuid = "11111111-1111-4111-8111-111111111111"
	c := testbed.Start(t, "-b", t.TempDir(), "-F").Dial()
	for range 2 {
		c.Put(0, 0, 60, `{"uuid":"`+uuid+`","displayName":"A","job":"Illuminate\\Queue\\CallQueuedHandler@call","data":[7]}`)
	}
	c.Expect("delete 1", "DELETED")
	for range 200 {
		c.Put(0, 0, 60, strings.Repeat("x", 60_000))
	}
	for filter, want := range map[string]string{
		"word=" + uuid: "[2 1] ends", "uuid=" + uuid: "[2 1] ends", "id=1": "[1] ends", "id=2": "[2] ends", "word=2": "[2] goes on", "where=data=7": "[] goes on",
	} {
		ids, next := searchPage(t, c, 10, "0c0", filter)
		if got := fmt.Sprint(ids, " ", map[bool]string{true: "ends", false: "goes on"}[next == ""]); got != want {
			t.Errorf("%s: %s, want %s", filter, got, want)
		}
	}
}

func TestEachBuriedJobIsFoundWithItsReason(t *testing.T) {
	t.Parallel()
	const jobs = 600 // more than one look at the failures takes
	c := testbed.Start(t, "-b", t.TempDir(), "-F").Dial()
	for id := 1; id <= jobs; id++ {
		end := map[bool]string{true: "delete %d", false: "bury %d 0"}[id%10 == 0]
		c.Send(testbed.PutCommand(0, 0, 60, "x") + fmt.Sprintf("\r\nreserve\r\nreport-job %d failed Declined\r\n"+end+"\r\n", id, id))
		for range 4 {
			c.Reply()
		}
	}
	c.Expect("kick-job 1", "KICKED")
	found, rows := map[string]bool{}, 0
	for cursor := "0c0"; cursor != ""; {
		var ids []string
		ids, cursor = searchPage(t, c, 280, cursor, "outcome=failed grep=Declined")
		for _, id := range ids {
			found[id], rows = true, rows+1
		}
	}
	if rows != jobs-1 || len(found) != rows || found["1"] {
		t.Errorf("%d rows have %d jobs, want all but the one that was kicked", rows, len(found))
	}
}
