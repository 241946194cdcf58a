package bodyfiles

import (
	"cmp"
	"errors"
	"slices"
)

// Expect prepares for another node's snapshot at an index, which refers to some bodies, in order
// of id. It returns those that are not here. The others stay until the node has reached the index.
//
// A disk need not hold two queues, so the bodies of jobs that were deleted before the snapshot
// go now.
func (s *Set) Expect(index uint64, refs []Ref) (missing []Ref, _ error) {
	s.mu.Lock()
	s.expected = max(s.expected, index)
	s.mu.Unlock()

	here := make([]bool, len(refs))
	var sparse []uint32
	for _, f := range slices.Backward(s.Files()) {
		records, err := s.Index(f.Number)
		if err != nil {
			continue // its bodies are fetched again
		}
		var needed int64
		for _, r := range records {
			if i, ok := search(refs, r.ID); ok {
				here[i] = true
			}
			if !wasDeleted(refs, r.ID) {
				needed += r.length() + Overhead
			}
		}
		if needed == 0 {
			err = s.Remove(f.Number, index)
		} else if needed < f.Size/8*7 {
			sparse = append(sparse, f.Number)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, file := range sparse {
		if err := s.shrink(file, index, refs); err != nil {
			return nil, err
		}
	}
	for i, r := range refs {
		if !here[i] {
			missing = append(missing, r)
		}
	}
	return missing, nil
}

func search(refs []Ref, id uint64) (int, bool) {
	return slices.BinarySearchFunc(refs, id, func(r Ref, id uint64) int { return cmp.Compare(r.ID, id) })
}

// wasDeleted reports whether a job is known to have ended before a snapshot. One above all of its
// jobs may be newer, since the log may have taken the node past the snapshot during the download.
func wasDeleted(refs []Ref, id uint64) bool {
	i, found := search(refs, id)
	return !found && i < len(refs)
}

// shrink replaces a file with one that has only some bodies, if all of those can be read.
func (s *Set) shrink(file uint32, index uint64, refs []Ref) error {
	records, readErr := s.Index(file)
	records = slices.DeleteFunc(records, func(r Record) bool { return wasDeleted(refs, r.ID) })
	w := s.NewWriter()
	s.Read(records, func(i int, body []byte, err error) {
		if readErr = errors.Join(readErr, err); err == nil {
			_ = w.Add(records[i].ID, body) // Close returns it
		}
	})
	if err := w.Close(); err != nil || readErr != nil {
		return err
	}
	return s.Remove(file, index)
}
