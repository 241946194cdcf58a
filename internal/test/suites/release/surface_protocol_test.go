//go:build unix

package release_test

import (
	"regexp"
	"strings"

	"beanpole/internal/test/testbed"
)

// conversation draws every reply from every verb, on a furnished server.
var conversation = []string{
	"help", "stats", "list-tubes", "list-tube-used", "list-tubes-watched", "list-connections", "list-schedules", "scan-jobs",
	"stats-job 1", "stats-job 99", "describe-job " + heldJob, "describe-job " + deadLetter, "describe-job 99",
	"stats-tube app.mail", "stats-tube none", "describe-tube app.mail", "describe-tube app.single", "describe-tube none",
	"list-jobs app.mail reserved", "list-jobs app.failed ready", "list-jobs none ready",
	"list-groups app.mail", "list-groups none", "describe-group none 7",
	"peek 1", "peek 99", "peek-ready", "peek-delayed", "peek-buried",

	"put 0 0 60 1\r\nx", // the access rules deny it
	"use app.single", "put 0 0 60 1\r\nx", "put 0 0 60 1\r\ny",
	"use app.new", "put 0 0 1 1\r\nx", "put 0 3600 60 1\r\nx",
	"put 0 0 60 1001\r\n" + strings.Repeat("x", 1001), "put x",
	"drain on", "put 0 0 60 1\r\nx", "drain off", "drain-cluster on", "drain-cluster off",
	"peek-ready", "peek-delayed",

	"watch app.new", "ignore default", "ignore app.new",
	// Job 8 is in its last second once it is reserved. Each verb comes twice, in case a stall outlasts that.
	"reserve", "reserve", "reserve", "reserve-with-timeout 0", "reserve-with-timeout 0",
	"delete 8", "delete 99", "reserve-with-timeout 0",
	"reserve-job 9", "reserve-job 99", "touch 9", "touch 99", "release 9 0 0", "release 99 0 0",
	"reserve-with-timeout 0", "bury 9 0", "bury 99 0", "peek-buried",
	"kick-job 9", "kick-job 99", "kick 1", "kick-jobs app.mail buried 1", "kick-jobs none buried 1",
	"find-jobs app.failed ready origin=*", "find-jobs none ready", "count-jobs app.failed origin=*", "count-jobs none",
	"flush-matching app.new up-to-id=0", "flush-matching none up-to-id=0", "kick-matching app.new buried 1 up-to-id=0",
	"move-matching app.new ready app.other up-to-id=0", "return-matching app.failed up-to-id=0",
	"move-job 9 app.other", "move-job 99 app.other", "move-jobs app.other ready app.new", "move-jobs none ready app.new",
	"return-job " + deadLetter, "return-job 99", "return-jobs app.failed", "return-jobs none",
	"pause-tube app.new 1", "pause-tube none 1", "flush-tube app.new", "flush-tube none",
	"set-pause app.other 1", "set-pause none 0", "scan-tubes",
	"allow-large-put", "reload", "describe-upgrade", "upgrade",
	"no-such-verb",
}

var (
	helpLine = regexp.MustCompile(`(?m)^(?:- )?([a-z][a-z-]*)`)
	yamlKey  = regexp.MustCompile(`(?m)^(?:- |  )?([a-z][\w-]*):`)
	number   = regexp.MustCompile(`\b\d+\b`)
)

func (s survey) protocol() {
	server, _ := s.startFurnished()
	c := server.Dial()
	for _, command := range conversation {
		s.noteReply(c, command)
	}
	c.Send("put 0 0 60 1\r\nxyz")
	line, _ := c.Reply()
	s.note("reply put", line)
}

// noteReply sends a command, and notes the shape of the reply's line and the keys of its body.
func (s survey) noteReply(c *testbed.Client, command string) {
	s.Helper()
	verb := strings.Fields(command)[0]
	line, body := c.Do(command)
	if strings.HasPrefix(line, "USING ") {
		line = "USING TUBE"
	}
	if line == "UNKNOWN_COMMAND" {
		verb = "no-such-verb" // as a later verb is to the release
	}
	s.note("reply", verb, number.ReplaceAllString(line, "N"))
	switch {
	case verb == "help":
		for _, match := range helpLine.FindAllStringSubmatch(body, -1) {
			s.note("verb", match[1])
		}
	case strings.HasPrefix(line, "OK "):
		for _, match := range yamlKey.FindAllStringSubmatch(body, -1) {
			s.note("key", verb, match[1])
		}
	}
}
