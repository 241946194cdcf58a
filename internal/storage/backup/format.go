// Package backup is the format of a backup, which docs/contributing/log-format.md lays out.
//
// A backup holds records of the log: one for each job, mixed with those of the changes that were
// made meanwhile. A later record overrides an earlier one, so replaying them all gives the queue
// as it was at the last. The records are cut into checksummed chunks, and a Summary ends them.
package backup

import (
	"hash/crc32"
	"time"
)

const (
	magic   = "beanback"
	version = 1

	headerSize    = len(magic) + 4
	chunkHeadSize = 8
	// ChunkSize is the most data that a chunk has.
	ChunkSize = 64 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// chunkSum continues from the previous chunk's, so no chunk can be left out or change places.
func chunkSum(previous uint32, length, data []byte) uint32 {
	return crc32.Update(crc32.Update(previous, castagnoli, length), castagnoli, data)
}

// A Summary describes the queue at a backup's moment.
type Summary struct {
	Time    time.Time `json:"time"`
	Jobs    uint64    `json:"jobs"`
	Damaged uint64    `json:"damaged"` // those of the jobs whose bodies could not be read
	LastID  uint64    `json:"last-id"`
}
