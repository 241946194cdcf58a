package web

import (
	"errors"
	"net/http"
	"strings"

	"beanpole/internal/cli/client"
	"beanpole/protocol"
)

// Each node has its own order of the history and of a search, so with another's cursor it would
// leave out jobs. Such a cursor therefore ends with its node's name.

// localCursor returns the call's cursor as the queue knows it, and the ending for those that the
// call gives out. A single server has none.
func (r *request) localCursor() (cursor, ending string, err error) {
	own, err := r.nodeName()
	if own == "" {
		return r.cursor, "", err
	}
	cursor, node, named := strings.Cut(r.cursor, "~")
	if named && node != own {
		return "", "", fail(http.StatusMisdirectedRequest, "only node %.64s can go on with this list, so ask that one or begin again", node)
	}
	return cursor, "~" + own, nil
}

// aboutCursor explains a refusal, for a call whose other parameters have been checked.
func aboutCursor(err error) error {
	if errors.Is(err, client.ErrArgument) || errors.Is(err, client.Refusal(protocol.BadFormat)) {
		return fail(http.StatusBadRequest, "cursor: want the value of next from an earlier page")
	}
	return err
}
