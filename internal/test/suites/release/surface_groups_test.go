//go:build unix

package release_test

import "beanpole/internal/test/testbed"

// groups notes what only a tube with groups and expiry shows.
func (s survey) groups() {
	server, address := s.serveWith(testbed.File(s, "groups.toml", "[[tube]]\nmatch = 'default'\ngroup_by = 'k'\nexpire_after = '1h'\n"))
	if server == nil {
		return // the first release has neither
	}
	c := server.Dial()
	c.Put(0, 0, 60, `{"k":7}`)
	for _, command := range []string{"list-groups default", "describe-group default 7", "describe-job 1", "list-jobs default ready"} {
		s.noteReply(c, command)
	}
	for _, call := range []string{"groups?tube=default&limit=1", "group?tube=default&name=7", "group?tube=default&name=8", "jobs/1"} {
		s.noteCall(address, "GET /api/v1/"+call)
	}
	s.noteOutput("groups", "groups", "default", "--server", server.Addr)
	s.noteOutput("peek", "peek", "1", "--server", server.Addr)
}
