//go:build unix

package release_test

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"beanpole/internal/test/testbed"
)

// calls use every route with every parameter, on a furnished server. The program
// has no list of its routes, so a new one must be added here.
var calls = []string{
	"GET /", "GET /healthz", "GET /readyz", "GET /metrics",
	"GET /api/v1/overview",
	"GET /api/v1/history",
	"GET /api/v1/history?tube=app.mail",
	"GET /api/v1/schedules",
	"GET /api/v1/connections?limit=1&after=0",
	"GET /api/v1/tubes?filter=app&sort=name&order=desc&limit=10&offset=0",
	"GET /api/v1/tube?tube=app.mail",
	"GET /api/v1/tube?tube=app.single",
	"GET /api/v1/tube?tube=none",
	"GET /api/v1/tube",
	"GET /api/v1/jobs?tube=app.mail&state=ready&limit=1",
	"GET /api/v1/jobs?tube=app.mail&state=reserved&cursor=0c0",
	"GET /api/v1/jobs?tube=app.failed&state=ready",
	"GET /api/v1/jobs/" + heldJob,
	"GET /api/v1/jobs/" + deadLetter,
	"GET /api/v1/jobs/99",
	"GET /api/v1/jobs/" + jsonJob + "/preview",
	"GET /api/v1/jobs/" + jsonJob + "/body",
	"POST /api/v1/jobs?tube=app.single&priority=1&delay=1&ttr=1",
	"POST /api/v1/jobs/" + buriedJob + "/kick",
	"POST /api/v1/jobs/" + buriedJob + "/move?to=app.other",
	"POST /api/v1/jobs/" + deadLetter + "/return",
	"DELETE /api/v1/jobs/" + binaryJob,
	"DELETE /api/v1/jobs/" + heldJob,
	"GET /api/v1/tube/dependents?tube=app.mail",
	"POST /api/v1/tube/pause?tube=app.mail&seconds=1",
	"POST /api/v1/tube/kick?tube=app.mail&state=buried",
	"POST /api/v1/tube/move?tube=app.mail&state=ready&to=app.other",
	"POST /api/v1/tube/return?tube=app.failed",
	"POST /api/v1/tube/flush?tube=app.mail&state=ready",
	"POST /api/v1/drain?on=false&all=true",
	"POST /api/v1/drain?on=neither",
	"POST /api/v1/drain?on=true",
	"GET /readyz",
}

func (s survey) http() {
	server, address := s.startFurnished()
	server.Dial().Do("list-tube-used") // a second connection gives their list a next page
	testbed.Eventually(s, "the first sample of the history", func() bool {
		_, _, body := s.request(address, "GET /api/v1/history?tube=app.mail", "secret")
		return strings.Contains(body, "time")
	})
	for _, call := range calls {
		s.noteCall(address, call)
	}
}

// laterCalls notes the parameters and keys that the first release would refuse or lacks.
func (s survey) laterCalls() {
	_, address := s.startFurnished()
	if status, _, _ := s.request(address, "GET /api/v1/tube/policy?tube=none", "secret"); status != http.StatusOK {
		return
	}
	for _, call := range []string{
		"GET /api/v1/tube/policy?tube=app.mail",
		"GET /api/v1/connections?filter=127&sort=held&order=desc&offset=0",
		"POST /api/v1/jobs/" + buriedJob + "/kick?tube=app.mail&state=buried",
		"POST /api/v1/jobs/" + buriedJob + "/move?to=app.other&tube=app.mail&state=ready",
		"POST /api/v1/jobs/" + deadLetter + "/return?tube=app.failed&state=ready",
		"DELETE /api/v1/jobs/" + buriedJob + "?tube=app.other&state=ready",
	} {
		s.noteCall(address, call)
	}
}

func (s survey) request(address, call, password string) (status int, contentType, body string) {
	s.Helper()
	method, target, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(s.Context(), method, "http://"+address+target, nil)
	check(s.T, err)
	request.SetBasicAuth("", password)
	request.Close = true
	response, err := (&http.Client{Timeout: testbed.Patience}).Do(request)
	check(s.T, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(s.T, err)
	return response.StatusCode, response.Header.Get("Content-Type"), string(data)
}

var jobID = regexp.MustCompile(`/\d+`)

// noteCall notes a call's status, the parameters that were accepted, and what the answer holds.
func (s survey) noteCall(address, call string) {
	s.Helper()
	status, contentType, body := s.request(address, call, "secret")
	isJSON := strings.HasPrefix(contentType, "application/json")
	if !isJSON && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed) {
		return // the program has no such route
	}
	path, query, _ := strings.Cut(call, "?")
	route := "route " + jobID.ReplaceAllString(path, "/{id}")
	if status == http.StatusOK {
		parameters, err := url.ParseQuery(query)
		check(s.T, err)
		for name := range parameters {
			s.note(route, "?"+name)
		}
	}
	answer := route + " " + strconv.Itoa(status)
	s.note(answer)
	if isJSON {
		s.noteJSON(answer, body)
	} else if call == "GET /metrics" {
		s.noteMetrics(body)
	}
}

var (
	metricType   = regexp.MustCompile(`(?m)^# TYPE (beanpole_\w+) (\w+)$`)
	metricSeries = regexp.MustCompile(`(?m)^(beanpole_\w+)\{(.*)\} `)
	metricLabel  = regexp.MustCompile(`(\w+)="([^"]*)"`)
	// The values of these labels are the program's own words, which queries name.
	fixedLabels = []string{"cause", "command", "reason", "role", "state"}
)

func (s survey) noteMetrics(page string) {
	for _, match := range metricType.FindAllStringSubmatch(page, -1) {
		s.note("metric", match[1], match[2])
	}
	for _, series := range metricSeries.FindAllStringSubmatch(page, -1) {
		for _, label := range metricLabel.FindAllStringSubmatch(series[2], -1) {
			if slices.Contains(fixedLabels, label[1]) {
				s.note("metric", series[1], "{"+label[0]+"}")
			} else {
				s.note("metric", series[1], "{"+label[1]+"}")
			}
		}
	}
}
