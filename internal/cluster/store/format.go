package store

import (
	"bytes"
	"encoding/json"
	"errors"
)

// The types in this file are what is on disk. Their JSON must never change: a new
// field needs a new format.

const latestFormat = 3

// BodyFilesLevel is the feature level from which a snapshot only refers to bodies.
const BodyFilesLevel = 3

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
	Cluster uint64 `json:"cluster,string"`
	Index   uint64 `json:"index"`
	Term    uint64 `json:"term"`
	Roster  Roster `json:"roster"`
	Level   int    `json:"level,omitempty"`
}

func toMetaV2(m Meta) metaV2 {
	return metaV2{Cluster: m.Cluster, Index: m.Index, Term: m.Term, Roster: m.Roster, Level: storedLevel(m.Level)}
}

func (m metaV2) meta() Meta {
	return Meta{Cluster: m.Cluster, Index: m.Index, Term: m.Term, Roster: m.Roster, Level: m.level()}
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
