package conversation

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beanpole/protocol"
)

// A form is a verb with a reply's word and the number of values after that.
type form struct {
	verb   protocol.Verb
	word   string
	values int
}

func (f form) String() string {
	return fmt.Sprintf("%s with %d values for %s", f.word, f.values, f.verb)
}

// unscripted are the replies that take a config file, a process or a huge search, which no
// script has.
var unscripted = []form{
	{protocol.ReturnJob, "MOVED", 0}, {protocol.DescribeGroup, "OK", 1}, {protocol.PauseGroup, "PAUSED", 0},
	{protocol.JobHistory, "OK", 1}, {protocol.DescribeFinished, "OK", 1}, {protocol.PeekFinished, "FOUND", 2},
	{protocol.FindJobs, "TIMED_OUT", 0}, {protocol.SearchJobs, "TIMED_OUT", 0}, {protocol.CountJobs, "TIMED_OUT", 0},
	{protocol.JobStory, "OK", 1}, {protocol.ListFailures, "TIMED_OUT", 0},
	{protocol.Backup, "OK", 1}, {protocol.Backup, "OUT_OF_MEMORY", 0}, {protocol.Backup, "TIMED_OUT", 0},
	{protocol.Diagnose, "OK", 1}, {protocol.Diagnose, "TIMED_OUT", 0},
	{protocol.Reload, "OK", 1}, {protocol.Upgrade, "OK", 1}, {protocol.DescribeUpgrade, "OK", 1},
}

func TestHelpListsTheRepliesThatTheScriptsGet(t *testing.T) {
	got := map[form]string{}
	for _, script := range Scripts(t) {
		script.noteForms(t, got)
	}
	listedReply := regexp.MustCompile(`(?m)^- ([A-Z_]+)((?: <\w+>)*) +#`)
	for verb := range protocol.Verbs() {
		var d protocol.Document
		d.Help(verb)
		help := string(d.AppendTo(nil))
		for _, at := range listedReply.FindAllStringSubmatchIndex(help, -1) {
			f := form{verb, help[at[2]:at[3]], strings.Count(help[at[4]:at[5]], "<")}
			// The parser answers a help on an unknown word, which is then no command.
			common := at[0] > strings.Index(help, "\nerrors:") || f.word == string(protocol.UnknownCommand)
			if !common && (got[f] == "") != slices.Contains(unscripted, f) {
				t.Errorf("help lists %v: either a script must get it, or else it must be in unscripted", f)
			}
			delete(got, f)
		}
	}
	for f, script := range got {
		t.Errorf("%s gets %v, which help does not list", script, f)
	}
}

// noteForms pairs each client's commands with the replies that it expects.
func (s *Script) noteForms(t *testing.T, got map[form]string) {
	t.Helper()
	type exchange struct{ sent, received string }
	var all []*exchange
	open := map[string]*exchange{}
	for _, step := range s.steps {
		if open[step.client] == nil {
			open[step.client] = new(exchange)
			all = append(all, open[step.client])
		}
		switch x := open[step.client]; step.action {
		case ">":
			x.sent += step.text
		case "<":
			x.received += step.text
		case "=", "~":
			command, _, _ := strings.Cut(step.text, " | ")
			x.sent += command + protocol.CRLF
			fallthrough
		case "|":
			x.received += "OK 0\r\n\r\n"
		case "closes", "is dropped":
			delete(open, step.client)
		}
	}
	for _, x := range all {
		parser, sent := protocol.Parser{MaxJobSize: uint32(s.maxJobSize)}, []byte(x.sent)
		for x.received != "" {
			var cmd protocol.Command
			used, ok := parser.Next(sent, &cmd)
			if sent = sent[used:]; !ok {
				t.Fatalf("%s: no command gets %.40q", s.Name, x.received)
			}
			var words []string
			if words, x.received = cutReply(x.received); cmd.Verb != protocol.None {
				got[form{cmd.Verb, words[0], len(words) - 1}] = s.Name
			}
		}
	}
}

// cutReply returns the words of the first reply, and what follows it and its body.
func cutReply(text string) (words []string, rest string) {
	line, rest, _ := strings.Cut(text, protocol.CRLF)
	switch words = strings.Fields(line); protocol.Reply(words[0]) {
	case protocol.OK, protocol.Found, protocol.Reserved:
		size, _ := strconv.Atoi(words[len(words)-1])
		rest = rest[size+len(protocol.CRLF):]
	case protocol.BadFormat:
		words = words[:1] // a filter's has a reason
	default:
	}
	return words, rest
}
