//go:build unix

package release_test

import (
	"strings"

	"beanpole/internal/test/testbed"
)

// history notes what only a tube with keep_finished shows.
func (s survey) history() {
	server, address := s.serveWith(testbed.File(s, "history.toml", "[[tube]]\nmatch = '*'\nkeep_finished = '1h'\nunique = true\n"))
	if server == nil {
		return // the first release has none
	}
	c := server.Dial()
	c.Put(0, 0, 60, "x")
	c.Put(0, 0, 60, "x")
	c.Expect("move-job 1 done", "MOVED")
	c.Expect("reserve-job 1", "RESERVED 1 1")
	c.Expect("delete 1", "DELETED")
	for _, command := range []string{
		"job-history 1", "job-history 99", "describe-finished 1", "describe-finished 99", "peek-finished 1", "peek-finished 99",
		"find-jobs done finished", "list-classes done",
	} {
		s.noteReply(c, command)
	}
	for _, call := range []string{
		"jobs/1/history", "jobs/99/history", "finished/1", "finished/99", "finished/1/body", "finished/1/preview",
		"jobs?tube=done&state=finished", "tube/classes?tube=done",
	} {
		s.noteCall(address, "GET /api/v1/"+call)
	}
	s.noteCall(address, "POST /api/v1/finished/1/put-again?to=other&delay=1")
	for _, use := range []string{"history 1", "jobs done --state finished", "classes done", "put-again 1"} {
		args := strings.Fields(use)
		s.noteOutput(args[0], append(args, "--server", server.Addr)...)
	}
	s.outcomes(server, address)
}

func (s survey) outcomes(server *testbed.Server, address string) {
	c := server.Dial()
	if line, _ := c.Do("name-connection worker"); line != "NAMED" {
		return // no release has them
	}
	id := c.Put(0, 0, 60, `{"uuid":"u","displayName":"Mail","job":"Handler@call","data":{"order":4711}}`)
	for _, command := range []string{
		"name-connection worker", "reserve-job " + id, "report-job " + id + " failed why%0Atrace", "report-job 99 failed", "delete " + id,
		"job-story " + id, "job-story 99", "list-failures", "search-jobs where=order=4711", "mark-put-again " + id, "list-connections",
	} {
		s.noteReply(c, command)
	}
	for _, call := range []string{"jobs/" + id + "/story", "story?uuid=u", "failures", "search?where=order=4711", "history?period=day"} {
		s.noteCall(address, "GET /api/v1/"+call)
	}
	for _, use := range []string{"failures", "find 4711", "history u"} {
		args := strings.Fields(use)
		s.noteOutput(args[0], append(args, "--server", server.Addr)...)
	}
}
