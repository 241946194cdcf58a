package testbed

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
)

// Metrics scrapes the plain HTTP listener at HOST:PORT. The keys are the series
// as written, with their labels. It leaves no connection open.
func Metrics(t testing.TB, address string) map[string]float64 {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	client := http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("/metrics answered %s (%v)", response.Status, err)
	}
	series := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if i := strings.LastIndexByte(line, ' '); i > 0 && line[0] != '#' {
			if series[line[:i]], err = strconv.ParseFloat(strings.TrimSpace(line[i:]), 64); err != nil {
				t.Fatal(err)
			}
		}
	}
	return series
}

// Refusals returns the series that counts the refusals with a cause.
func Refusals(cause string) string { return `beanpole_refusals_total{cause="` + cause + `"}` }

// MiB returns a size in Linux's /proc/PID/status, such as VmHWM.
func (p *Process) MiB(key string) float64 {
	p.t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	if err != nil {
		p.t.Fatal(err)
	}
	var kiB float64
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	if _, err := fmt.Sscan(rest, &kiB); err != nil {
		p.t.Fatalf("%s: %v", key, err)
	}
	return kiB / 1024
}
