package limits_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

const (
	largeBody = 10_000_000
	calls     = 100
)

func startForLargeBodies(t *testing.T) capped {
	t.Helper()
	return startCapped(t, 64, "-z", fmt.Sprint(largeBody))
}

// call returns the status and text of an answer, or 0 if the server hung up on the upload.
func (s capped) call(method, path string, body io.Reader) (status int, text string) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.site+"/api/v1/"+path, body)
	if err != nil {
		s.t.Error(err)
		return 0, ""
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Error(err)
	}
	return response.StatusCode, string(answer)
}

func (s capped) wantAnswer(method, path string, body io.Reader, want string) {
	s.t.Helper()
	if got, text := s.call(method, path, body); got != http.StatusOK || !strings.Contains(text, want) {
		s.t.Errorf("%s %s got %d %.200q, want 200 with %.80q", method, path, got, text, want)
	}
}

// begin sends the head of a request, and nothing more.
func (s capped) begin(method, path string, length int) *testbed.Client {
	c := testbed.Dial(s.t, s.site)
	c.Send(fmt.Sprintf("%s /api/v1/%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", method, path, length))
	return c
}

// statusOn reads no more than the start of an answer.
func statusOn(t *testing.T, c *testbed.Client) int {
	t.Helper()
	_ = c.SetReadDeadline(time.Now().Add(testbed.Patience))
	var status int
	if _, err := fmt.Fscanf(bufio.NewReader(c), "HTTP/1.1 %d", &status); err != nil {
		t.Fatal(err)
	}
	return status
}

func (s capped) awaitHeld(what string, holds func(bytes int) bool) {
	s.t.Helper()
	testbed.Eventually(s.t, what, func() bool {
		var overview struct{ Memory int }
		_, text := s.call("GET", "overview", nil)
		return json.Unmarshal([]byte(text), &overview) == nil && holds(overview.Memory)
	})
}

func TestLargePutsOverHTTPStayWithinTheBound(t *testing.T) {
	t.Parallel()
	s, body := startForLargeBodies(t), bytes.Repeat([]byte("x"), largeBody)
	var callers sync.WaitGroup
	var added atomic.Int64
	for i := range calls {
		callers.Go(func() {
			var upload io.Reader = bytes.NewReader(body)
			if i%4 == 0 {
				upload = io.MultiReader(upload) // is sent in chunks, without a length
			}
			switch status, text := s.call("POST", "jobs?tube=a", upload); {
			case status == http.StatusOK:
				added.Add(1)
			case status != 0 && !strings.Contains(text, "--max-memory"):
				t.Errorf("a put got %d %s", status, text)
			}
		})
	}
	callers.Wait()
	if ready := s.Dial().Stats("stats")["current-jobs-ready"]; added.Load() == 0 || ready != fmt.Sprint(added.Load()) {
		t.Errorf("%d puts succeeded, and %s jobs are ready", added.Load(), ready)
	}
	s.awaitHeld("the calls to give all back", func(bytes int) bool { return bytes < int(added.Load())*largeBody+2*mib })
}

func TestUnreadDownloadsStayWithinTheBoundAndAreEnded(t *testing.T) {
	t.Parallel()
	s, body := startForLargeBodies(t), strings.Repeat("0123456789", largeBody/10)
	s.wantAnswer("POST", "jobs?tube=a", io.MultiReader(strings.NewReader(body)), `"id":1`)
	var downloads []*testbed.Client
	for range calls {
		downloads = append(downloads, s.begin("GET", "jobs/1/body", 0))
	}
	s.awaitHeld("a download to be charged", func(bytes int) bool { return bytes > 2*largeBody })
	s.wantAnswer("POST", "jobs?tube=a", strings.NewReader("small"), `"id":2`)
	s.wantAnswer("GET", "jobs?tube=a&state=ready", nil, `"excerpt":"small"`)

	statuses := map[int]int{}
	for _, c := range downloads {
		statuses[statusOn(t, c)]++
	}
	if statuses[http.StatusOK] == 0 || statuses[http.StatusOK]+statuses[http.StatusServiceUnavailable] != calls {
		t.Errorf("the downloads got %v", statuses)
	}
	s.AwaitLog("refusing a request over HTTP")
	s.awaitHeld("the stalled download to be ended", func(bytes int) bool { return bytes < 2*largeBody })
	s.wantAnswer("GET", "jobs/1/body", nil, body)
}

func TestAStalledUploadOverHTTPLosesItsMemory(t *testing.T) {
	t.Parallel()
	s := startForLargeBodies(t)
	upload := s.begin("POST", "jobs?tube=a", largeBody)
	s.awaitHeld("the upload to be charged", func(bytes int) bool { return bytes > largeBody })
	if status := statusOn(t, upload); status != http.StatusRequestTimeout {
		t.Errorf("the upload got %d", status)
	}
	s.awaitHeld("its memory to be free", func(bytes int) bool { return bytes < mib })
}

func TestPreviewsAndListsOfLargeBodiesStayWithinTheBound(t *testing.T) {
	t.Parallel()
	s, text := startForLargeBodies(t), strings.Repeat("x", 4*mib)
	s.Dial().Put(0, 0, 60, fmt.Sprintf(`{"displayName":"Mail","job":"Illuminate\\Queue\\CallQueuedHandler@call","data":`+
		`{"commandName":"Mail","command":"O:4:\"Mail\":1:{s:1:\"a\";s:%d:\"%s\";}"}}`, len(text), text))
	s.wantAnswer("GET", "jobs/1/preview", nil, `"decoded":`)
	var callers sync.WaitGroup
	for range 12 {
		for _, path := range []string{"jobs/1/preview", "jobs?tube=default&state=ready"} {
			callers.Go(func() {
				if status, text := s.call("GET", path, nil); status != http.StatusOK && !strings.Contains(text, "try again") {
					t.Errorf("%s got %d %s", path, status, text)
				}
			})
		}
	}
	callers.Wait()
}

func TestAFullQueueCanBeReadOverHTTPAndRefusesALargePutUnread(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 8, "-z", fmt.Sprint(largeBody))
	s.fill(s.Dial(), 60_000)
	s.wantAnswer("GET", "jobs?tube=default&state=ready&limit=20", nil, `"excerpt":"xxx`)
	s.wantAnswer("GET", "jobs/1/preview", nil, `"size":60000`)
	if status := statusOn(t, s.begin("POST", "jobs?tube=a", largeBody)); status != http.StatusInsufficientStorage {
		t.Errorf("the put got %d", status)
	}
}
