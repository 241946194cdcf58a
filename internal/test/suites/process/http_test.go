package process_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// wantAnswer sends "METHOD URL", and requires a status and a piece of the body.
func wantAnswer(t *testing.T, client *http.Client, call string, status int, text string) {
	t.Helper()
	method, url, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != status || !strings.Contains(string(body), text) {
		t.Errorf("%s got %s %.300s (%v), want %d with %s", call, response.Status, body, err, status, text)
	}
}

func passwordFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestChangesOverHTTPAreLogged(t *testing.T) {
	site := "127.0.0.1:" + testbed.FreePort(t)
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	s := testbed.Start(t, "--http", site, "-b", t.TempDir())
	wantAnswer(t, client, "POST http://"+site+"/api/v1/jobs?tube=a", 200, `"id":1`)
	wantAnswer(t, client, "POST http://"+site+"/api/v1/jobs/1/move?to=..", 200, `"count":1`)
	s.Restart("--http-read-only")
	wantAnswer(t, client, "DELETE http://"+site+"/api/v1/jobs/1", 403, "read-only")
	wantAnswer(t, client, "GET http://"+site+"/api/v1/jobs/1", 200, `"tube":".."`)
	wantAnswer(t, client, "GET http://"+site+"/metrics", 200, "beanpole_log_sync_seconds_count")
	testbed.Eventually(t, "the first sample", func() bool {
		response, err := client.Get("http://" + site + "/api/v1/history?tube=..")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return strings.Contains(string(body), `"ready":1`)
	})
}

func TestHTTPPasswordComesFromAFileOrTheEnvironment(t *testing.T) {
	t.Setenv("BEANPOLE_HTTP_PASSWORD", "variable")
	site := "127.0.0.1:" + testbed.FreePort(t)
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	s := testbed.Start(t, "--http", site)
	wantAnswer(t, client, "GET http://"+site+"/", 401, "password")
	wantAnswer(t, client, "GET http://u:variable@"+site+"/", 200, "beanpole")
	s.Restart("--http-password-file", passwordFile(t, "\uFEFFfile\r\n"))
	wantAnswer(t, client, "GET http://u:variable@"+site+"/", 401, "password")
	wantAnswer(t, client, "GET http://u:file@"+site+"/", 200, "beanpole")
}

func TestHTTPRefusesToStartUnguarded(t *testing.T) {
	port := testbed.FreePort(t)
	wantExit(t, spawn(t, "--http", ":"+port), 1, "needs a password")
	wantExit(t, spawn(t, "--http", "0.0.0.0:"+port), 1, "needs a password")
	wantExit(t, spawn(t, "--http", "127.0.0.1:"+port, "--http-password-file", passwordFile(t, "\n")), 1, "as one line")
	wantExit(t, spawn(t, "--http", port), 5, "want HOST:PORT")
}

func TestHTTPOverTLS(t *testing.T) {
	authority, site := testbed.NewAuthority(t), "127.0.0.1:"+testbed.FreePort(t)
	own := authority.Issue("site")
	testbed.Start(t, "--http", site, "--http-tls", "--tls-cert", own.Cert, "--tls-key", own.Key)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: authority.Trust(), ForceAttemptHTTP2: true}}
	wantAnswer(t, client, "GET https://"+site+"/readyz", 200, "ok")
	wantAnswer(t, client, "POST https://"+site+"/api/v1/jobs?tube=a", 200, `"id":1`)
	wantAnswer(t, client, "GET http://"+site+"/readyz", 400, "HTTPS")
}
