//go:build unix

package release_test

import (
	"os/exec"

	"beanpole/internal/test/testbed"
)

// bodyCache notes what only a server with a body cache shows, and a tube with max_bytes and hold_for.
func (s survey) bodyCache() {
	server, address := s.serveWith(testbed.File(s, "bytes.toml", "[[tube]]\nmatch = 'default'\nmax_bytes = '1MB'\nhold_for = '1s'\n"), "-b", s.TempDir(), "--body-cache", "1MB")
	if server == nil {
		return // the first release has neither
	}
	s.noteReply(server.Dial(), "describe-tube default")
	for _, call := range []string{"/metrics", "/api/v1/overview", "/api/v1/tube?tube=default"} {
		s.noteCall(address, "GET "+call)
	}

	serve := exec.Command(s.program, "-l", "127.0.0.1", "-p", "0", "-b", s.TempDir(), "--http", address)
	serve.Env = append(serve.Environ(), "BEANPOLE_BODY_CACHE=1MB")
	server.Kill()
	testbed.Spawn(s, serve).AwaitLog("serving")
	if testbed.Metrics(s, address)["beanpole_body_cache_limit_bytes"] == 1e6 {
		s.note("variable BEANPOLE_BODY_CACHE")
	}
}
