package cluster

import "errors"

// ErrMisdirected refuses a message for another node. The link must then end, so that
// the sender looks the name up again: an open one would never lead anywhere else.
var ErrMisdirected = errors.New("a message is for a node that had this address before")
