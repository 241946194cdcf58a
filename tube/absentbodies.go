package tube

import (
	"encoding/gob"
	"io"

	"beanpole/internal/storage/codec"
)

// AbsentBodies reads what a Snapshot wrote, and visits each job whose body it left out.
func AbsentBodies(r io.Reader, visit func(id uint64, size uint32)) error {
	in := gob.NewDecoder(r)
	for more := true; more; {
		var m image
		if err := in.Decode(&m); err != nil {
			return err
		}
		more = m.More
	}
	var job jobImage
	for next := (jobsImage{}); !next.Last; {
		next = jobsImage{Packed: next.Packed[:0]}
		if err := in.Decode(&next); err != nil {
			return err
		}
		for packed := codec.NewReader(next.Packed); packed.Len() > 0; { // a job without its body is always packed
			if job.unpack(&packed); packed.Failed() {
				return errSnapshot
			}
			if job.Absent {
				visit(job.ID, job.Size)
			}
		}
	}
	return nil
}
