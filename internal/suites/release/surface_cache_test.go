//go:build unix

package release_test

import "beanpole/internal/testbed"

// bodyCache notes what only a server with a body cache shows, and a tube with max_bytes.
func (s survey) bodyCache() {
	config := testbed.File(s, "bytes.toml", "[[tube]]\nmatch = 'default'\nmax_bytes = '1MB'\n")
	if code, _, _ := s.run("check", config); code != 0 {
		return // the first release has neither
	}
	address := "127.0.0.1:" + testbed.FreePort(s)
	server := testbed.StartProgram(s, s.program, "--config", config, "--http", address, "-b", s.TempDir(), "--body-cache", "1MB")
	s.noteReply(server.Dial(), "describe-tube default")
	for _, call := range []string{"/metrics", "/api/v1/overview", "/api/v1/tube?tube=default"} {
		s.noteCall(address, "GET "+call)
	}
}
