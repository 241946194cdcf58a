package protocol

import (
	"bytes"
	"fmt"
	"strings"
)

// An answer is a reply as the help gives it.
type answer struct {
	word        Reply
	rest, about string
}

// The answers that several verbs share.
var (
	aDocument  = answer{OK, "<bytes>", "YAML of that size follows"}
	aJob       = answer{Found, "<id> <bytes>", "the body follows"}
	aReserved  = answer{Reserved, "<id> <bytes>", "the body follows"}
	aSoon      = answer{DeadlineSoon, "", "a job that you hold is in its last second"}
	aTimeout   = answer{TimedOut, "", "you have closed your side"}
	aSentOn    = answer{TimedOut, "", "the time is up, another tube that you go round has a job, or you have closed your side"}
	aCutShort  = answer{TimedOut, "", "an upgrade, or your close, has ended the search"}
	aForgotten = answer{TimedOut, "", "the count that the filter names is forgotten"}
	aUsing     = answer{Using, "<tube>", "puts go to that tube"}
	aWatching  = answer{Watching, "<count>", "you watch so many tubes"}
	aPaused    = answer{Paused, "", "it is paused, or resumed"}
	aKicked    = answer{Kicked, "<count>", "so many jobs are ready again"}
	aFlushed   = answer{Flushed, "<count>", "so many jobs are gone"}
	aMovedOne  = answer{Moved, "", "the job is in the other tube"}
	aMoved     = answer{Moved, "<count>", "so many jobs have moved"}
	aDraining  = answer{Draining, "", "puts are refused"}
	aAccepting = answer{Accepting, "", "puts are taken"}
	noJob      = answer{NotFound, "", "there is no such job"}
	noHeldJob  = answer{NotFound, "", "you hold no such job"}
	noTube     = answer{NotFound, "", "there is no such tube"}
)

// commonErrors can answer any verb.
var commonErrors = []answer{
	{BadFormat, "", "an argument is missing or wrong; for a filter, the reason follows"},
	{OutOfMemory, "", "a limit is reached"},
	{InternalError, "", "the access rules deny it, or its job is damaged"},
}

// noSuchTopic answers a request for help on a word that is no verb.
const noSuchTopic = UnknownCommand + " there is no such command: help lists them all"

// parseTopic reads what follows help. It is lenient, since only people ask.
func (c *Command) parseTopic(text []byte) {
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return
	}
	if c.ID = uint64(lookup(bytes.ToLower(text))); c.Topic() == None {
		*c = Command{Fault: noSuchTopic}
	}
}

// Topic returns the verb that a help asks about, or None.
func (c *Command) Topic() Verb { return Verb(c.ID) }

// Help adds a verb's arguments and replies, or for None a list of the commands.
func (d *Document) Help(topic Verb) {
	if topic == None {
		for _, s := range grammar[Put:] {
			d.Item(fmt.Sprintf("%-41s # %s", s.usage(), s.about))
		}
		return
	}
	s := &grammar[topic]
	d.Text("usage", s.usage())
	d.Text("about", s.about)
	if len(s.args) > 0 {
		d.section("arguments")
	}
	for _, arg := range s.args {
		d.explain(strings.Trim(arguments[arg].name, "<>[]"), arg.about(topic))
	}
	d.answers("replies", s.replies)
	d.answers("errors", commonErrors)
}

func (d *Document) answers(key string, answers []answer) {
	if len(answers) > 0 {
		d.section(key)
	}
	for _, a := range answers {
		d.explain(string(a.word)+" "+a.rest, a.about)
	}
}

func (d *Document) section(key string) { d.text = append(append(d.text, key...), ":\n"...) }

func (d *Document) explain(item, about string) { d.Item(fmt.Sprintf("%-21s # %s", item, about)) }

func (s *syntax) usage() string {
	words := []string{s.word}
	for _, arg := range s.args {
		words = append(words, arguments[arg].name)
	}
	return strings.Join(words, " ")
}

var arguments = [...]struct{ name, about string }{
	argID:         {"<id>", "a job's number"},
	argConnection: {"<connection>", "its id in list-connections"},
	argPriority:   {"<priority>", "0 to 4294967295; the lowest goes first"},
	argSeconds:    {"<seconds>", "how long; 0 resumes, and 4294967295 has no end"},
	argDelay:      {"<delay>", "seconds until the job is ready"},
	argTTR:        {"<ttr>", "seconds for which a worker may hold the job"},
	argBytes:      {"<bytes>", "the size of the body, without its CRLF"},
	argReserves:   {"<reserves>", "how often the job has been reserved so far"},
	argBound:      {"<bound>", "the most jobs to kick"},
	argTimeout:    {"<seconds>", "the longest wait; 0 answers at once"},
	argKickBound:  {"<bound>", "the most jobs to kick"},
	argTube:       {"<tube>", "up to 200 letters, digits and -+/;.$_()"},
	argTo:         {"<to>", "the tube to move to"},
	argGroup:      {"<group>", "the rest of the line"},
	argState:      {name: "<state>"},
	argSwitch:     {"<on|off>", "whether to refuse puts"},
	argFilter:     {"<filter>", `conditions, as in class=Mail grep=a%20b`},
	argName:       {"<name>", "the rest of the line, percent-encoded: up to 200 bytes"},
	argOutcome:    {"<outcome>", "succeeded, failed or retried"},
	argStory:      {"<id|uuid>", "a job's number, or a Laravel job's uuid"},
	argText:       {"[text]", "the reason and then a trace, percent-encoded: up to 8192 bytes"},
	argAnyState:   {name: "[state]"},
	argLimit:      {"[limit]", "the size of a page: 100 by default, and at most 2000"},
	argCursor:     {"[cursor]", "that of the last job of the page before"},
	argAfter:      {"[after-id]", "the last id of the page before"},
	argPlace:      {"[place]", "the last place of the page before"},
	argAnyFilter:  {"[filter]", `conditions, as in class=Mail grep=a%20b`},
	argTopic:      {"[command]", "the command to explain"},
}

func (a argument) about(v Verb) string {
	if a != argState && a != argAnyState {
		return arguments[a].about
	}
	var states []string
	for _, state := range []string{"ready", "delayed", "buried", "reserved", "finished"} {
		kicks := v == KickJobs || v == KickMatching
		if v.takesState(state) && (state != "ready" || !kicks) {
			states = append(states, state)
		}
	}
	return "one of " + strings.Join(states, ", ")
}
