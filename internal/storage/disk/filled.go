package disk

import (
	"os"

	"beanpole/wal"
)

// maxFilled is the largest allocation that is filled with zeroes. Filling the
// space for a long record, or for the reserve, would cost too much writing.
const maxFilled = 2 << 20

// Filled is a Dir for a log that is synced after every write. It allocates by
// writing zeroes: the first write to a block that was only set aside changes
// the file's metadata, which a sync must then write too.
type Filled struct{ Dir }

// Open opens a file that exists.
func (d Filled) Open(name string) (wal.File, error) { return d.open(name, 0, maxFilled) }

// Create opens a file, making it if need be.
func (d Filled) Create(name string) (wal.File, error) { return d.open(name, os.O_CREATE, maxFilled) }
