package importer

import (
	"errors"
	"fmt"

	"beanpole/internal/cli/client"
	"beanpole/protocol"
)

// A target is the server that jobs are moved to.
type target struct {
	*client.Session
	maxJobSize int
}

// enter uses a tube, and returns how many jobs a batch for it may have.
func (t *target) enter(tube string) (limit int, err error) {
	if err := t.Use(tube); err != nil {
		return 0, err
	}
	described, err := t.Tube(tube)
	if described.Ordered() { // the jobs of a batch would overtake one that is refused
		return 1, err
	}
	return maxBatch, err
}

// store returns the new ids of the first jobs, with zero for one that may not be stored.
func (t *target) store(batch []client.Import) (ids []uint64, err error) {
	var tooLarge error
	for i, job := range batch {
		if len(job.Body) > t.maxJobSize+protocol.RoomAboveLimit {
			batch, tooLarge = batch[:i], stuckError{fmt.Errorf("job %d has %d bytes; raise the new server's -z", job.ID, len(job.Body))}
			break
		}
	}
	ids, err = t.Import(batch)
	switch {
	case errors.Is(err, client.Refusal(protocol.Draining)):
		return ids, fmt.Errorf("the new server is in drain mode: %w", err)
	case err != nil:
		return ids, fmt.Errorf("the new server: %w", err)
	}
	return ids, tooLarge
}

// pauseAtLeast leaves a longer pause as it is.
func (t *target) pauseAtLeast(tube string, seconds uint64) error {
	described, err := t.Tube(tube)
	if err == nil && described.PauseLeft < seconds || client.IsNotFound(err) {
		_, err = t.Pause(tube, uint32(seconds))
	}
	return err
}
