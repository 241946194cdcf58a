package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/cli/client"
	"beanpole/internal/server"
	"beanpole/protocol"
)

// A statusError is an error as a user of the API gets it.
type statusError struct {
	status  int
	Message string `json:"error"`
}

func (e *statusError) Error() string { return e.Message }

func fail(status int, format string, args ...any) *statusError {
	return &statusError{status, fmt.Sprintf(format, args...)}
}

var (
	errReplaying = fail(http.StatusServiceUnavailable, "the server is replaying its log")
	errDraining  = fail(http.StatusServiceUnavailable, "the server is draining, and takes no new jobs")
	errStopping  = fail(http.StatusServiceUnavailable, "the server is stopping, and waits for its workers to finish their jobs")
	errApart     = fail(http.StatusServiceUnavailable, "the node is catching up, lagging, leaving, or cut off from its cluster")
)

// refusedWith reports whether either client got a reply in place of the one it wanted.
func refusedWith(err, standard error, reply protocol.Reply) bool {
	return errors.Is(err, standard) || errors.Is(err, client.Refusal(reply))
}

func explain(err error) *statusError {
	if known, ok := errors.AsType[*statusError](err); ok {
		return known
	}
	switch {
	case refusedWith(err, beanstalk.ErrDraining, protocol.Draining):
		return errDraining
	case errors.Is(err, server.ErrMemoryFull):
		return fail(http.StatusInsufficientStorage, "there is no room: the server's --max-memory leaves too little for this call")
	case errors.Is(err, server.ErrMemoryBusy):
		return fail(http.StatusServiceUnavailable, "other calls hold all the memory that --max-memory leaves to HTTP; nothing was changed, so try again")
	case errors.Is(err, client.ErrDamaged):
		return fail(http.StatusInternalServerError, "%v", err)
	case errors.Is(err, client.ErrClusterDrains), errors.Is(err, client.ErrUnsupported):
		return fail(http.StatusConflict, "%v", err)
	case errors.Is(err, client.ErrCountForgotten):
		return fail(http.StatusMisdirectedRequest, "%v", err)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return fail(http.StatusGatewayTimeout, "the request took over %s; a change to many jobs may be partly done", requestTime)
	}
	return fail(http.StatusServiceUnavailable, "the queue did not answer: %v", err)
}

func writeError(w http.ResponseWriter, err error) {
	e := explain(err)
	if e.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="beanpole", charset="UTF-8"`)
	}
	if e.status == http.StatusMisdirectedRequest {
		w.Header().Set("Connection", "close") // so that a balancer of connections picks a node anew
	}
	if window, ok := w.(browserWindow); ok {
		window.showError(e)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.status)
	_ = json.NewEncoder(w).Encode(e) // the client may have gone
}
