package cluster

import "beanpole/internal/cluster/store"

// The types in this file are the JSON that nodes send each other.
//
// A request or a change of membership is decoded strictly, since a node that
// skipped a key would do something other than what was asked. A reply only
// informs, so a release may add keys to it, and older nodes skip those.

const (
	opReport   = "report"   // asks for the node's own report
	opSurvey   = "survey"   // asks for every node's report
	opSnapshot = "snapshot" // is answered with the file, not with a reply
	opAdd      = "add"
	opRemove   = "remove"
	opTransfer = "transfer"
)

type requestV1 struct {
	Op string `json:"op"`
	peerV1
	Forwarded bool `json:"forwarded"`
}

type replyV1 struct {
	Refusal string `json:"refusal,omitempty"`
	// Pending says why the request is not done yet. The caller may repeat it.
	Pending string    `json:"pending,omitempty"`
	Report  *reportV2 `json:"report,omitempty"`
	Survey  *surveyV1 `json:"survey,omitempty"`
}

type peerV1 struct {
	Name    string `json:"name"`
	Address string `json:"address"`
}

type rosterV1 struct {
	Version uint64     `json:"version"`
	Members []memberV1 `json:"members"`
}

type memberV1 struct {
	ID      uint64 `json:"id,string"`
	Name    string `json:"name"`
	Address string `json:"address"`
	Learner bool   `json:"learner"`
}

type reportV2 struct {
	Cluster uint64   `json:"cluster,string"`
	ID      uint64   `json:"id,string"`
	Name    string   `json:"name"`
	Role    string   `json:"role"`
	Term    uint64   `json:"term"`
	Leader  string   `json:"leader"`
	Last    uint64   `json:"last"`
	Applied uint64   `json:"applied"`
	Lag     uint64   `json:"lag"`
	Roster  rosterV1 `json:"roster,omitzero"`
	Peers   []peerV1 `json:"peers,omitempty"`
	Seeded  bool     `json:"seeded,omitempty"`
	Note    string   `json:"waiting,omitempty"`

	// The first release sends none of these.
	Version      string `json:"version,omitempty"`
	Level        int    `json:"level,omitempty"`
	ClusterLevel int    `json:"cluster_level,omitempty"`
	Capacity     int64  `json:"capacity,omitempty"`
}

type surveyV1 struct {
	From  string    `json:"from"`
	Nodes []probeV1 `json:"nodes"`
}

type probeV1 struct {
	peerV1
	Report  *reportV2 `json:"report,omitempty"`
	Problem string    `json:"problem,omitempty"`
}

func toRosterV1(r store.Roster) rosterV1 {
	return rosterV1{r.Version, convert(r.Members, func(m store.Member) memberV1 { return memberV1(m) })}
}

func (r rosterV1) roster() store.Roster {
	return store.Roster{Version: r.Version, Members: convert(r.Members, func(m memberV1) store.Member { return store.Member(m) })}
}

func toReportV2(r *Report) *reportV2 {
	if r == nil {
		return nil
	}
	return &reportV2{
		Cluster: r.Cluster, ID: r.ID, Name: r.Name, Role: r.Role, Term: r.Term, Leader: r.Leader,
		Last: r.Last, Applied: r.Applied, Lag: r.Lag, Roster: toRosterV1(r.Roster),
		Peers: convert(r.Peers, func(p Peer) peerV1 { return peerV1(p) }), Seeded: r.Seeded, Note: r.Note,
		Version: r.Version, Level: r.Level, ClusterLevel: r.ClusterLevel, Capacity: r.Capacity,
	}
}

func (r *reportV2) report() *Report {
	if r == nil {
		return nil
	}
	report := &Report{
		Cluster: r.Cluster, ID: r.ID, Name: r.Name, Role: r.Role, Term: r.Term, Leader: r.Leader,
		Last: r.Last, Applied: r.Applied, Lag: r.Lag, Roster: r.Roster.roster(),
		Peers: convert(r.Peers, func(p peerV1) Peer { return Peer(p) }), Seeded: r.Seeded, Note: r.Note,
		Version: r.Version, Level: max(r.Level, firstLevel), Capacity: r.Capacity,
	}
	if r.Cluster != 0 {
		report.ClusterLevel = max(r.ClusterLevel, firstLevel)
	}
	return report
}

func toSurveyV1(s Survey) *surveyV1 {
	return &surveyV1{s.From, convert(s.Nodes, func(p Probe) probeV1 { return probeV1{peerV1(p.Peer), toReportV2(p.Report), p.Problem} })}
}

func (s *surveyV1) survey() *Survey {
	return &Survey{s.From, convert(s.Nodes, func(p probeV1) Probe { return Probe{Peer(p.peerV1), p.Report.report(), p.Problem} })}
}

func convert[From, To any](all []From, one func(From) To) (converted []To) {
	for _, item := range all {
		converted = append(converted, one(item))
	}
	return converted
}
