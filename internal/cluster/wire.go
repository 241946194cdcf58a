package cluster

// The types in this file, and the reports in them, are the JSON that nodes send each other.
//
// A request or a change of membership is decoded strictly, since a node that
// skipped a key would do something other than what was asked. A reply only
// informs, so a release may add keys to it, which other nodes skip.

const (
	opReport     = "report"   // asks for the node's own report
	opProbeNodes = "survey"   // asks for every node's report
	opSnapshot   = "snapshot" // is answered with the file, not with a reply
	opBodies     = "bodies"   // is answered as bodywire.go says; from the third level on
	opAdd        = "add"
	opRemove     = "remove"
	opTransfer   = "transfer"
)

type request struct {
	Op string `json:"op"`
	Peer
	Forwarded bool `json:"forwarded"`

	// These are for opBodies.
	Cluster uint64 `json:"cluster,string,omitempty"`
	IDs     string `json:"ids,omitempty"`
}

type reply struct {
	Refusal string `json:"refusal,omitempty"`
	// Pending says why the request is not done yet. The caller may repeat it.
	Pending string  `json:"pending,omitempty"`
	Report  *Report `json:"report,omitempty"`
	Probes  *Probes `json:"survey,omitempty"`
}
