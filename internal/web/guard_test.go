package web

import (
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"
)

// everyCall lists the API's calls that change something, or those that do not.
func everyCall(changes bool) (calls []string) {
	for _, r := range routes {
		if changes == (r.method != http.MethodGet) {
			calls = append(calls, r.method+" "+strings.ReplaceAll(r.path, "{id}", "1"))
		}
	}
	return calls
}

func basic(password string) string { return basicAs("anyone", password) }

func basicAs(name, password string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func TestPasswordGuardsAllButHealth(t *testing.T) {
	f := startSite(t, Config{Password: "pä:ss"})
	f.attach("", nil)
	calls := append(everyCall(true), everyCall(false)...)
	for _, call := range append(calls, "GET /", "GET /metrics", "GET /static/app.js", "GET /nowhere", "GET /healthz/../metrics") {
		f.want(call, 401, "password")
		f.want(call, 401, "password", basic(""))
		f.want(call, 401, "password", basic("pä:s"))
	}
	if got := f.do("GET /", "").header.Get("WWW-Authenticate"); !strings.HasPrefix(got, "Basic ") {
		t.Errorf("the challenge is %q", got)
	}
	f.want("GET /healthz", 200, "ok")
	f.want("GET /readyz", 200, "ok")
	f.want("POST jobs?tube=a", 200, `"id":1`, basic("pä:ss"))

	// Prometheus may know the server by any name.
	f.want("GET /metrics", 200, "beanpole_jobs", basic("pä:ss"), "Host: queue.example")
	f.want("DELETE jobs/1", 403, "--http-host", basic("pä:ss"), "Host: queue.example")
}

func TestChangesFromElsewhereAreRefused(t *testing.T) {
	f := startSite(t, Config{Hosts: []string{"queue.example"}})
	f.attach("", nil)
	for _, call := range everyCall(true) {
		f.want(call, 403, "another origin", "Origin: http://other.example")
		f.want(call, 403, "another origin", "Origin: null")
		f.want(call, 403, "another origin", "Sec-Fetch-Site: cross-site")
		f.want(call, 403, "another origin", "Sec-Fetch-Site: same-site")
		f.want(call, 403, "--http-host", "Host: other.example", "Sec-Fetch-Site: same-origin")
	}
	f.want("GET tubes", 403, "--http-host", "Host: localhost.other.example")
	f.want("GET /readyz", 200, "ok", "Host: other.example")
	for _, host := range []string{"localhost:1", "127.0.0.1", "[::1]:80", "QUEUE.example:8080"} {
		f.want("POST jobs?tube=a", 200, `"id"`, "Host: "+host, "Origin: http://"+host)
	}
}

func TestReadOnlyRefusesEveryChange(t *testing.T) {
	f := startSite(t, Config{ReadOnly: true})
	f.attach("", nil)
	for _, call := range everyCall(true) {
		f.want(call, 403, "read-only")
	}
	f.want("GET overview", 200, `"read_only":true`)
}

func TestChangesAreNeverGets(t *testing.T) {
	f := start(t, "")
	c := f.use("a")
	c.Put(0, 60, 60, "kept")
	for _, path := range []string{"tube/flush?tube=a", "jobs/1/kick", "jobs/1/move?to=b", "tube/pause?tube=a&seconds=9", "drain?on=true"} {
		f.want("GET "+path, 405, "")
	}
	f.want("GET jobs/1", 200, `"tube":"a","state":"delayed"`)
}

func TestSizeLimits(t *testing.T) {
	f := start(t, "")
	f.want("GET overview", 431, "", "Padding: "+strings.Repeat("x", 2*maxHeaderBytes))
	body := strings.Repeat("x", maxJobSize)
	if got := f.do("POST jobs?tube=a", body); got.status != http.StatusOK {
		t.Errorf("the largest body got %v", got)
	}
	if got := f.do("POST jobs?tube=a", body+"x"); got.status != http.StatusRequestEntityTooLarge {
		t.Errorf("a body over the limit got %v", got)
	}
	unsized := io.MultiReader(strings.NewReader(body + "x"))
	response, err := f.http.Client().Post(f.http.URL+"/api/v1/jobs?tube=a", "", unsized)
	f.check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("a chunked body over the limit got %s", response.Status)
	}
	f.want("GET tube?tube=a", 200, `"ready":1,`)
}

func TestNoBodyIsServedAsAPage(t *testing.T) {
	f := start(t, "")
	const body = "<!doctype html><script>document.title = 1</script>"
	f.use("a").Put(0, 0, 60, body)
	for path, kind := range map[string]string{
		"jobs/1/body": "application/octet-stream", "jobs/1/preview": "application/json",
		"jobs?tube=a&state=ready": "application/json", "tube?tube=%3Cscript%3E": "application/json",
	} {
		h := f.do("GET "+path, "").header
		if h.Get("Content-Type") != kind || h.Get("X-Content-Type-Options") != "nosniff" ||
			!strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none';") {
			t.Errorf("%s has the headers %v", path, h)
		}
	}
}
