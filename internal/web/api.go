package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/cli/client"
	"beanpole/internal/server"
	"beanpole/protocol"
)

// A route is one call of the API. Each has a row in docs/http.md.
type route struct {
	method, path string
	params       string // those it takes; ! marks the required
	handle       func(*request) error
}

var routes = []route{
	{"GET", "overview", "", getOverview},
	{"GET", "findings", "", getFindings},
	{"GET", "nodes", "", getNodes},
	{"GET", "history", "tube period", getHistory},
	{"GET", "schedules", "", getSchedules},
	{"GET", "connections", "filter sort order limit offset after", getConnections},
	{"DELETE", "connections/{id}", "", disconnect},
	{"POST", "drain", "on! all node", drain},
	{"POST", "backup", "", takeBackup},

	{"GET", "tubes", "filter sort order limit offset", getTubes},
	{"GET", "tube", "tube!", getTube},
	{"GET", "tube/policy", "tube!", getPolicy},
	{"GET", "tube/count", "tube! state remember" + filterParams, countJobs},
	{"GET", "tube/dependents", "tube! state" + filterParams, countDependents},
	{"GET", "tube/classes", "tube!", getClasses},
	{"GET", "groups", "tube! limit", getGroups},
	{"GET", "group", "tube! name!", getGroup},
	{"POST", "group/pause", "tube! name! seconds", pauseGroup},
	{"POST", "tube/pause", "tube! seconds", pauseTube},
	{"POST", "tube/kick", "tube! state!" + changeParams, kickTube},
	{"POST", "tube/flush", "tube! state" + changeParams, flushTube},
	{"POST", "tube/move", "tube! state! to!" + changeParams, moveTube},
	{"POST", "tube/return", "tube!" + changeParams, returnTube},

	{"GET", "search", searchParams, searchJobs},
	{"GET", "jobs", "tube! state! limit cursor position" + filterParams, getJobs},
	{"POST", "jobs", "tube! priority delay ttr", putJob},
	{"GET", "jobs/{id}", "", getJob},
	{"GET", "jobs/{id}/preview", "", getPreview},
	{"GET", "jobs/{id}/body", "", getBody},
	{"DELETE", "jobs/{id}", "tube state", deleteJob},
	{"POST", "jobs/{id}/kick", "tube state", kickJob},
	{"POST", "jobs/{id}/release", "tube state holder", releaseJob},
	{"POST", "jobs/{id}/move", "to! tube state", moveJob},
	{"POST", "jobs/{id}/return", "tube state", returnJob},

	{"GET", "jobs/{id}/history", "", getEvents},
	{"GET", "jobs/{id}/story", "", getStory},
	{"GET", "story", "uuid!", getStory},
	{"GET", "failures", "limit tube class since outcome grep uuid", getFailures},
	{"GET", "finished/{id}", "", finished(getFinished)},
	{"GET", "finished/{id}/preview", "", finished(getPreview)},
	{"GET", "finished/{id}/body", "", finished(getBody)},
	{"POST", "finished/{id}/put-again", "to delay force", finished(putAgain)},
}

// A request is a call whose parameters have been checked.
type request struct {
	params
	ctx    context.Context
	http   *http.Request
	w      http.ResponseWriter
	site   *Site
	server *server.Server
	lease  *server.Lease // what it holds until it is answered
}

func (s *Site) endpoint(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call := &request{ctx: r.Context(), http: r, w: w, site: s, server: s.server.Load()}
		if err := call.run(route); err != nil {
			writeError(w, err)
		}
	}
}

func (r *request) run(route route) error {
	if err := r.parse(r.http, strings.Fields(route.params)); err != nil {
		return err
	}
	// An unexpected body is refused. If it held parameters meant to limit a flush,
	// ignoring it would delete too many jobs.
	if isPut := route.method == http.MethodPost && route.path == "jobs"; !isPut && r.http.ContentLength != 0 {
		return fail(http.StatusBadRequest, "this call takes no body: its parameters go in the query string")
	}
	if r.server == nil {
		return errReplaying
	}
	r.lease = r.server.NewLease()
	defer r.lease.Release()
	err := route.handle(r)
	switch {
	case errors.As(err, new(client.ConditionError)):
		return fail(http.StatusBadRequest, "%v", err)
	case !client.IsNotFound(err):
		return err
	case r.id != 0:
		return fail(http.StatusNotFound, "there is no job %d", r.id)
	}
	return fail(http.StatusNotFound, "there is no tube %q", r.tube)
}

// dial connects to the queue as the caller.
func (r *request) dial() (*server.Dialed, error) {
	// A node that is not ready would keep the request waiting, or hang up on it.
	o, err := r.server.Overview(r.ctx)
	if err != nil {
		return nil, err
	} else if o.Node != nil && !o.Node.Ready {
		return nil, errApart
	}
	return r.server.Dial(callerOf(r.ctx).peer)
}

// withSession calls f with a new connection to the queue, and closes that
// afterwards, since an open one would count in stats. A change runs to its end
// even if the browser disconnects.
func (r *request) withSession(f func(*client.Session) error) error {
	conn, err := r.dial()
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	deadline, _ := r.ctx.Deadline()
	// A session sets the connection's deadlines itself.
	timer := time.AfterFunc(time.Until(deadline), func() { _ = conn.Close() })
	err = f(client.NewSession(conn))
	if expired := !timer.Stop(); expired && err != nil {
		return os.ErrDeadlineExceeded
	}
	if why := conn.LastRefusal(); why != nil && refusedWith(err, beanstalk.ErrOOM, protocol.OutOfMemory) {
		return fail(http.StatusInsufficientStorage, "there is no room: %v", why)
	}
	return err
}

// ask runs f on a connection to the queue, and answers with its result.
func ask[T any](r *request, f func(*client.Session) (T, error)) error {
	var answer T
	if err := r.withSession(func(c *client.Session) (err error) { answer, err = f(c); return err }); err != nil {
		return err
	}
	return reply(r, answer)
}

// change is like ask, and answers with the number of jobs that f changed.
func change(r *request, f func(*client.Session) (int, error)) error {
	return ask(r, func(c *client.Session) (map[string]int, error) {
		count, err := f(c)
		return map[string]int{"count": count}, err
	})
}

func reply[T any](r *request, answer T) error {
	text, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/json")
	r.send(append(text, '\n'))
	return nil
}
