package server

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/config/schedule"
	"beanpole/internal/daemon/handover"
	"beanpole/internal/server/transport"
)

var writeSample = flag.Bool("write-sample", false, "write the sample of a new version of the handover")

// sampleManifest is for the version as its argument.
const sampleManifest = `{"Version":%d,"Program":"/usr/bin/beanpole","Lock":4,"Listeners":[{"Role":"plain","Descriptor":3,"OwnsFile":true}]}` + "\n"

func samplePath(version int) string { return fmt.Sprint("testdata/handover-", version) }

// A socketLink stands for a socket whose peer reads only when it is open.
type socketLink struct {
	hotLink
	descriptor int
	receiver   transport.Receiver
	open       bool
	written    bytes.Buffer
}

func (l *socketLink) Descriptor() (int, bool) { return l.descriptor, true }

func (l *socketLink) Write(p transport.Pieces) (int, error) {
	if !l.open {
		return 0, nil
	}
	return l.written.Write(bytes.Join(p[:], nil))
}

type adoptingWire struct {
	hotWire
	links map[int]*socketLink
}

func (w adoptingWire) Adopt(descriptor int, r transport.Receiver) (transport.Link, error) {
	if link := w.links[descriptor]; link != nil {
		return nil, errors.New("the descriptor is taken")
	}
	w.links[descriptor] = &socketLink{descriptor: descriptor, receiver: r, open: true}
	return w.links[descriptor], nil
}

func sampleServer(t *testing.T) (*Server, map[int]*socketLink) {
	s, err := New(t.Context(), Config{
		MaxJobSize: 100, Log: zerolog.Nop(), Portable: true, Now: func() time.Time { return time.Unix(1_800_000_000, 0) },
	})
	if err != nil {
		t.Fatal(err)
	}
	links := map[int]*socketLink{}
	s.transport = adoptingWire{hotWire{s.transport, func() {}}, links}
	return s, links
}

func writeHandover(t *testing.T) {
	s, _ := sampleServer(t)
	yearly, err := schedule.Parse("@yearly", time.UTC)
	if err == nil {
		err = s.setRules(rules.Set{
			Schedules: []schedule.Schedule{{Name: "report", Times: yearly, Tube: "reports", Priority: 7, TTR: 8, Body: []byte("run")}},
			Access:    []access.Rule{{Unix: true, Grant: access.Grant{Match: "*", Rights: access.Any}}},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	for i, input := range []string{
		"put 5 0 60 4\r\nheld\r\nput 3 9 60 7\r\ndelayed\r\nreserve\r\npause-tube default 99\r\n",
		"watch mail\r\nreserve\r\nlist-tube-used\r\n",
		"use mail\r\nput 0 0 60 6\r\nabc",
		"peek 2\r\nquit\r\n",
		// From version 2 on: the pause of an absent tube, and a round of a and b.
		"set-pause absent 77\r\nwatch a\r\nignore default\r\nreserve-with-timeout 0\r\nwatch b\r\nignore a\r\nreserve-with-timeout 0\r\n" +
			"watch a\r\nignore b\r\nreserve-with-timeout 0\r\nreserve-with-timeout 9\r\n",
	} {
		c, _ := acceptor{s}.Accept(&socketLink{descriptor: 10 + i}, access.Peer{})
		c.Receive([]byte(input), false)
	}
	// The draft has the first job as it stays, and the second as it was before a change.
	var drafted bytes.Buffer
	draft := s.engine.Draft()
	if err := draft.Write(&drafted, func(step func()) error { step(); return nil }); err != nil {
		t.Fatal(err)
	}
	s.conns[1].Receive([]byte("reserve-job 2\r\nrelease 2 6 9\r\n"), false)
	data, written := bytes.NewBufferString(fmt.Sprintf(sampleManifest, handover.Version)), errors.New("written")
	if err := s.exportState(data, draft, func([]int) error { return written }); !errors.Is(err, written) {
		t.Fatal(err)
	}
	if err := errors.Join(os.WriteFile(samplePath(handover.Version), data.Bytes(), 0o644),
		os.WriteFile(samplePath(handover.Version)+"-draft", drafted.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// Every later release must take over from a server that wrote one of these samples.
func TestTheSampleOfAHandoverIsTakenOverWhole(t *testing.T) {
	if *writeSample {
		writeHandover(t)
	}
	for version := 1; version <= handover.Version; version++ {
		t.Run(fmt.Sprint("version", version), func(t *testing.T) { takeOverSample(t, version) })
	}
}

func takeOverSample(t *testing.T, version int) {
	data, err := os.ReadFile(samplePath(version))
	if err != nil {
		t.Fatal(err)
	}
	received, err := handover.Read(bytes.NewReader(data))
	if err != nil || received.Lock != 4 || received.Program != "/usr/bin/beanpole" ||
		received.Listeners[0] != (handover.Listener{Role: handover.Plain, Descriptor: 3, OwnsFile: true}) {
		t.Fatalf("the manifest is %+v (%v)", received, err)
	}
	takeover := &Takeover{State: received.State, KeepRules: true, Report: func(error) {}}
	if version > 1 {
		if data, err = os.ReadFile(samplePath(version) + "-draft"); err != nil {
			t.Fatal(err)
		}
		takeover.Draft = bytes.NewReader(data)
	}
	s, links := sampleServer(t)
	if err := s.takeOver(t.Context(), takeover); err != nil {
		t.Fatal(err)
	}
	const sampleRules = `{"Policies":null,"Schedules":[{"Name":"report","Times":"UTC @yearly","Tube":"reports","Priority":7,"TTR":8,"Body":"cnVu"}],` +
		`"Access":[{"Network":"","Unix":true,"Certificate":"","Match":"*","Rights":15}]}`
	if got := string(s.rulesImage()); version > 1 && got != sampleRules {
		t.Errorf("the rules are %s", got)
	}
	links[12].receiver.Receive([]byte("def\r\n"), false)
	links[10].receiver.Receive([]byte("stats-job 2\r\nstats-tube default\r\nstats\r\ntouch 1\r\ndescribe-tube absent\r\nstats-tube b\r\n"), false)
	for range 3 {
		if err := s.pass(); err != nil {
			t.Fatal(err)
		}
	}
	open, replies := 3, map[int][]string{
		10: {"INSERTED 1\r\n", "pri: 6\n", "time-left: 8\n", "pause: 99\n", "cmd-put: 3\n", "TOUCHED\r\n"},
		11: {"WATCHING 2\r\nRESERVED 3 6\r\nabcdef\r\nUSING default\r\n"},
		12: {"USING mail\r\nINSERTED 3\r\n"},
		13: {"FOUND 2 7\r\ndelayed\r\n"},
	}
	if version > 1 {
		open++
		replies[10] = append(replies[10], "pause: 77\n", "current-waiting: 1\ncmd-delete: 0\ncmd-pause-tube: 0\npause: 0\n")
	}
	replies[10] = append(replies[10], fmt.Sprintf("total-connections: %d\n", open+1))
	for descriptor, wants := range replies {
		for _, want := range wants {
			if got := links[descriptor].written.String(); !strings.Contains(got, want) {
				t.Errorf("connection %d got %q, without %q", descriptor, got, want)
			}
		}
	}
	if len(s.conns) != open {
		t.Errorf("%d connections are open, though one has quit", len(s.conns))
	}
}

func TestAConnectionThatCannotBeTakenOverCostsOnlyItself(t *testing.T) {
	const broken, waiting = 1_000_001, 1_000_002 // no such descriptors are open
	old, _ := sampleServer(t)
	for i, input := range []string{"put 0 0 60 1\r\nx\r\nreserve\r\n", "reserve\r\n"} {
		c, _ := acceptor{old}.Accept(&socketLink{descriptor: broken + i}, access.Peer{})
		c.Receive([]byte(input), false)
	}
	var state bytes.Buffer
	if err := old.exportState(&state, nil, func([]int) error { return nil }); err != nil {
		t.Fatal(err)
	}
	s, links := sampleServer(t)
	links[broken] = new(socketLink)
	if err := errors.Join(s.takeOver(t.Context(), &Takeover{State: bufio.NewReader(&state)}), s.pass()); err != nil {
		t.Fatal(err)
	}
	if got := links[waiting].written.String(); got != "RESERVED 1 1\r\nx\r\n" || len(s.conns) != 1 {
		t.Errorf("the other connection got %q, and %d are open", got, len(s.conns))
	}
}
