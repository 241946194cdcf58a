package web

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"beanpole/internal/config"
	"beanpole/internal/server"
	"beanpole/internal/test/testbed"
)

const maxJobSize = 100_000

// oddNames are valid tubes that a path, a query string or a script could misread.
var oddNames = []string{"..", ".", "a/b", "/", "a/../b", "a+b", "a;b", "$(x)", "__proto__", "007", "2024", "1e3", "true", "null", "$x", "+-", strings.Repeat("n", 200)}

// A fixture is a queue and its site, each on a loopback port.
type fixture struct {
	t     *testing.T
	site  *Site
	http  *httptest.Server
	queue *server.Server
	addr  string // the queue's
	log   lines  // likewise
}

// lines collects a log.
type lines struct {
	mu  sync.Mutex
	all []string
}

func (l *lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, string(p))
	return len(p), nil
}

// take empties the log, and returns its lines with the message audit.
func (l *lines) take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() { l.all = nil }()
	return slices.DeleteFunc(l.all, func(line string) bool { return !strings.Contains(line, `"message":"audit"`) })
}

func start(t *testing.T, rules string) *fixture {
	t.Helper()
	f := startSite(t, Config{})
	f.attach(rules, nil)
	return f
}

// startSite leaves the site as it is during a replay.
func startSite(t *testing.T, c Config) *fixture {
	t.Helper()
	f := &fixture{t: t, site: New(c)}
	f.http = httptest.NewUnstartedServer(nil)
	f.http.Config = f.site.Server()
	f.http.Start()
	t.Cleanup(f.http.Close)
	return f
}

func (f *fixture) attach(rules string, cluster server.Cluster) {
	f.t.Helper()
	path := filepath.Join(f.t.TempDir(), "rules.toml")
	f.check(os.WriteFile(path, []byte(rules), 0o600))
	loaded, err := config.Load(path, maxJobSize)
	f.check(err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	f.check(err)
	f.addr = l.Addr().String()
	f.queue, err = server.New(f.t.Context(), server.Config{
		Listeners: []net.Listener{l}, MaxJobSize: maxJobSize, Rules: loaded, Cluster: cluster, Version: "test",
		HistoryMemory: 1 << 20, Log: zerolog.New(&f.log).Level(zerolog.InfoLevel),
	})
	f.check(err)
	served := make(chan error)
	go func() { served <- f.queue.Serve(f.t.Context()) }()
	f.t.Cleanup(func() { f.check(<-served) })
	f.site.server.Store(f.queue) // Attach would also sample, by the real clock
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// use returns a client that puts to and reserves from one tube.
func (f *fixture) use(tube string) *testbed.Client {
	f.t.Helper()
	c := testbed.Dial(f.t, f.addr)
	c.Expect("use "+tube, "USING "+tube)
	if tube != "default" {
		c.Expect("watch "+tube, "WATCHING 2")
		c.Expect("ignore default", "WATCHING 1")
	}
	return c
}

type answer struct {
	status int
	header http.Header
	body   string
}

// do sends "METHOD /path". A path without its slash is the API's. Headers are "Name: value".
func (f *fixture) do(call, body string, headers ...string) answer {
	f.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/" + path
	}
	r, err := http.NewRequestWithContext(f.t.Context(), method, f.http.URL+path, strings.NewReader(body))
	f.check(err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	r.Host = r.Header.Get("Host")
	response, err := f.http.Client().Do(r)
	f.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	f.check(err)
	return answer{response.StatusCode, response.Header, string(text)}
}

// want requires a status, and a piece of the body.
func (f *fixture) want(call string, status int, text string, headers ...string) {
	f.t.Helper()
	if got := f.do(call, "", headers...); got.status != status || !strings.Contains(got.body, text) {
		f.t.Errorf("%s %q got %d %.600s, want %d with %s", call, headers, got.status, got.body, status, text)
	}
}

func get[T any](f *fixture, path string) (value T) {
	f.t.Helper()
	got := f.do("GET "+path, "")
	if got.status != http.StatusOK {
		f.t.Fatalf("%s got %d %s", path, got.status, got.body)
	}
	f.check(json.Unmarshal([]byte(got.body), &value))
	return value
}

// deadLetter has a job fail in emails, under deadLetterRules.
func (f *fixture) deadLetter(body string) {
	f.t.Helper()
	c := f.use("emails")
	id := c.Put(0, 0, 60, body)
	c.Do("reserve-job " + id)
	c.Expect("release "+id+" 0 0", "RELEASED")
}

const deadLetterRules = `
[[tube]]
match = "emails"
max_attempts = 1
dead_letter = "failed"
unique = true
concurrency = 1
max_jobs = 3

[[schedule]]
name = "<b>yearly</b>"
cron = "0 0 29 2 *"
timezone = "Europe/Berlin"
tube = "robot"
`

// silence is a cluster whose other nodes never answer.
type silence struct{}

func (silence) Propose([]byte)          {}
func (silence) ConfirmRead(func(int64)) {}
