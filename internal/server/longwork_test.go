package server

import (
	"bytes"
	"strings"
	"testing"

	"beanpole/internal/cli/bench"
	"beanpole/internal/config/access"
	"beanpole/internal/server/transport"
)

// A recordingLink keeps the replies.
type recordingLink struct {
	hotLink
	got bytes.Buffer
}

func (l *recordingLink) Write(p transport.Pieces) (int, error) {
	for _, piece := range p {
		l.got.Write(piece)
	}
	return p.Len(), nil
}

// A passRig runs a server's passes by hand.
type passRig struct {
	t      *testing.T
	server *Server
	read   []func()
}

func newPassRig(t *testing.T, s *Server) *passRig {
	r := &passRig{t: t, server: s}
	s.transport = hotWire{s.transport, func() {
		for _, receive := range r.read {
			receive()
		}
		r.read = nil
	}}
	return r
}

// send has a new client's commands arrive in the next pass.
func (r *passRig) send(commands []byte) *recordingLink {
	link := new(recordingLink)
	r.read = append(r.read, func() {
		c, _ := acceptor{r.server}.Accept(link, access.Peer{})
		c.Receive(commands, false)
	})
	return link
}

func (r *passRig) pass() {
	r.t.Helper()
	if err := r.server.pass(); err != nil {
		r.t.Fatal(err)
	}
}

func TestSearchesShareTheBudgetOfAPass(t *testing.T) {
	const searches, mebibytes = 20, 2
	r := newPassRig(t, hotServer(t, inMemory))
	r.send(bytes.Repeat(bench.AppendPut(nil, 0, make([]byte, 16<<10)), 64*mebibytes))
	r.pass()
	var links []*recordingLink
	for range searches {
		links = append(links, r.send([]byte("count-jobs default ready grep=absent\r\n")))
	}
	passes := 0
	for ; links[searches-1].got.Len() == 0 && passes < 1000; passes++ {
		if passes == 10 {
			short := r.send([]byte("kick 1\r\n"))
			if r.pass(); short.got.String() != "KICKED 0\r\n" {
				t.Errorf("a short sweep waits behind the searches, and has got %q", &short.got)
			}
			continue
		}
		r.pass()
	}
	if passes < searches*mebibytes*9/10 {
		t.Errorf("%d passes have searched %d MiB, and each may search about one", passes, searches*mebibytes)
	}
	for _, link := range links {
		if !strings.Contains(link.got.String(), "count: 0\n") {
			t.Fatalf("a search has got %q", &link.got)
		}
	}
}
