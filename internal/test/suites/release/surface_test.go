//go:build unix

package release_test

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// surfaceList has a line for each name that a user's program may rely on. It may only grow.
const surfaceList = "testdata/surface.txt"

var grow = flag.Bool("grow", false, "add what is new in the current build to "+surfaceList)

func TestTheBuildHasTheListedSurface(t *testing.T) {
	t.Parallel()
	found, listed := surfaceOf(t, testbed.Binary(t)), readLines(t, surfaceList)
	if missing := without(listed, found); len(missing) > 0 {
		t.Errorf("users rely on these, and the build no longer has them:\n%s", strings.Join(missing, "\n"))
	}
	switch added := without(found, listed); {
	case *grow:
		writeLines(t, surfaceList, slices.Sorted(slices.Values(append(listed, added...))))
	case len(added) > 0:
		t.Errorf("these are new:\n%s\nTo promise them for good, run: go test ./internal/test/suites/release -run ListedSurface -grow",
			strings.Join(added, "\n"))
	}
}

// This keeps a released name from being removed together with its line.
func TestTheListHasAllOfTheRelease(t *testing.T) {
	t.Parallel()
	if missing := without(surfaceOf(t, testbed.Released(t)), readLines(t, surfaceList)); len(missing) > 0 {
		t.Errorf("the release has these, so %s must keep them:\n%s", surfaceList, strings.Join(missing, "\n"))
	}
}

// A survey finds a program's surface by using it. Where the program can list its
// own names, as in its help, the survey reads the list. Where it cannot, the survey
// tries each thing, and notes only what works, since it also runs on the release.
type survey struct {
	*testing.T
	program string
	found   map[string]bool
}

func surfaceOf(t *testing.T, program string) []string {
	t.Helper()
	found := map[string]bool{}
	// In a subtest, the survey's servers end early and stay out of the log of a mismatch.
	if !t.Run("survey", func(t *testing.T) { survey{t, program, found}.all() }) {
		t.FailNow()
	}
	return slices.Sorted(maps.Keys(found))
}

func (s survey) all() {
	for _, key := range configKeys(s.T, s.program) {
		s.note("config", key)
	}
	s.flags()
	s.environment()
	s.systemd()
	s.exitCodes()
	s.protocol()
	s.http()
	s.commandLine()
	s.groups()
	s.history()
	s.bodyCache()
	s.laterCalls()
	s.operations()
	s.cluster()
	s.expectAllTried()
}

func (s survey) note(words ...string) { s.found[strings.Join(words, " ")] = true }

// expectAllTried requires that the survey has tried each verb and each --json that the help names.
func (s survey) expectAllTried() {
	all := slices.Collect(maps.Keys(s.found))
	tried := func(prefix string) bool {
		return slices.ContainsFunc(all, func(line string) bool { return strings.HasPrefix(line, prefix+" ") })
	}
	for _, line := range all {
		if verb, ok := strings.CutPrefix(line, "verb "); ok && verb != "quit" && !tried("reply "+verb) {
			s.Errorf("add the verb %s to the conversation in surface_protocol_test.go", verb)
		}
		if command, ok := strings.CutSuffix(line, " --json"); ok && !tried("json "+strings.TrimPrefix(command, "flag ")) {
			s.Errorf("add a use of the %s to surface_cli_test.go", line)
		}
	}
}

// noteJSON notes the path and type of everything in a stream of JSON values.
func (s survey) noteJSON(subject, text string) {
	s.Helper()
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			s.Fatalf("%s: %v in %q", subject, err, text)
		}
		s.noteValue(subject+" $", value)
	}
}

func (s survey) noteValue(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			s.noteValue(path+"."+key, field)
		}
	case []any:
		for _, item := range value {
			s.noteValue(path+"[]", item)
		}
	case string:
		s.note(path, "string")
	case float64:
		s.note(path, "number")
	case bool:
		s.note(path, "boolean")
	case nil:
		s.note(path, "null")
	}
}

// The ids of the jobs that furnish puts. All but the dead letters are in the tube app.mail.
const (
	heldJob    = "1"
	jsonJob    = "2"
	binaryJob  = "3"
	buriedJob  = "4"
	deadLetter = "5" // and 6, both in the tube app.failed
)

// surveyFlags make a server show all that it can. Its password is "secret".
func (s survey) surveyFlags(httpAddress string) []string {
	return append(testbed.NewAuthority(s).Issue("queue").Flags("127.0.0.1:"+testbed.FreePort(s)),
		"--config", "testdata/surface.toml", "--max-memory", "1GiB", "-z", "1000",
		"--http", httpAddress, "--http-password-file", testbed.File(s, "password", "secret"),
	)
}

// startFurnished starts a server with a log and furnishes it. It returns the address for HTTP too.
func (s survey) startFurnished() (server *testbed.Server, httpAddress string) {
	s.Helper()
	httpAddress = "127.0.0.1:" + testbed.FreePort(s)
	server = testbed.StartProgram(s, s.program, append(s.surveyFlags(httpAddress), "-b", s.TempDir(), "-s", "4096")...)
	s.furnish(server)
	return server, httpAddress
}

// furnish puts the jobs that make every optional key appear.
func (s survey) furnish(server *testbed.Server) {
	s.Helper()
	const laravelJob = `{"uuid":"u","displayName":"App\\Send","job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"commandName":"App\\Send"}}`
	c := server.Dial()
	c.Expect("use app.mail", "USING app.mail")
	for _, body := range []string{"held", laravelJob, "\xff", "buried"} {
		c.Put(1, 0, 3600, body)
	}
	expectReserved(s.T, c, "reserve-job "+heldJob, "held")
	expectReserved(s.T, c, "reserve-job "+buriedJob, "buried")
	c.Expect("bury "+buriedJob+" 1", "BURIED")
	for range 2 {
		id := c.Put(1, 0, 3600, "dead letter")
		expectReserved(s.T, c, "reserve-job "+id, "dead letter")
		c.Expect("release "+id+" 1 0", "RELEASED")
	}
}

// serveWith starts a server with a config file and HTTP, or none if the program refuses the file.
func (s survey) serveWith(config string, flags ...string) (server *testbed.Server, httpAddress string) {
	if code, _, _ := s.run("check", config); code != 0 {
		return nil, ""
	}
	httpAddress = "127.0.0.1:" + testbed.FreePort(s)
	return testbed.StartProgram(s, s.program, append([]string{"--config", config, "--http", httpAddress}, flags...)...), httpAddress
}
