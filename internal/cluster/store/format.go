package store

import (
	"bytes"
	"encoding/json"
	"errors"
)

// The types in this file are what is on disk. Their JSON must never change: a new
// field needs a new format.
//
// Format 2 adds the feature level to a snapshot's meta. It is written only above
// level 1, so the first release reads all that it can run, and refuses the rest.
const (
	format1      = 1
	format2      = 2
	latestFormat = format2
)

// A baseV2 is the record that the entries build on. The last one counts.
type baseV2 struct {
	Format int    `json:"format"`
	ID     uint64 `json:"id,string"`
	Name   string `json:"name"`

	Snapshot uint64 `json:"snapshot"` // the file's number; zero if there is none
	Size     int64  `json:"size"`
	Meta     metaV2 `json:"meta"`
	Reset    bool   `json:"reset"` // all earlier entries are void
}

type metaV2 struct {
	Cluster uint64   `json:"cluster,string"`
	Index   uint64   `json:"index"`
	Term    uint64   `json:"term"`
	Roster  rosterV1 `json:"roster"`
	Level   int      `json:"level,omitempty"` // left out in format 1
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

func toMetaV2(m Meta) metaV2 {
	stored := metaV2{Cluster: m.Cluster, Index: m.Index, Term: m.Term, Roster: rosterV1{Version: m.Roster.Version}}
	for _, member := range m.Roster.Members {
		stored.Roster.Members = append(stored.Roster.Members, memberV1(member))
	}
	if m.Level > 1 {
		stored.Level = m.Level
	}
	return stored
}

func (m metaV2) meta() Meta {
	meta := Meta{Cluster: m.Cluster, Index: m.Index, Term: m.Term, Level: max(m.Level, 1), Roster: Roster{Version: m.Roster.Version}}
	for _, member := range m.Roster.Members {
		meta.Roster.Members = append(meta.Roster.Members, Member(member))
	}
	return meta
}

// format returns the oldest format that can hold the meta.
func (m metaV2) format() int {
	if m.Level > 1 {
		return format2
	}
	return format1
}

// UnmarshalStrict is json.Unmarshal, but refuses a key that T does not have.
func UnmarshalStrict[T any](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return errors.New("json: more follows the value")
	}
	return nil
}
