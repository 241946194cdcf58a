package replica

import (
	"errors"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/storage/bodies"
	"beanpole/tube"
)

var errUnreadable = errors.New("its file cannot be read")

// bodyDisk is the bodies.Disk of a node: its own files, and behind those the other nodes.
type bodyDisk struct{ k *keeper }

func (bodyDisk) Name(file uint64) string { return bodyfiles.Name(uint32(file)) }

func (bodyDisk) Locate(r tube.Receipt) bodies.Place {
	return bodies.Place{File: uint64(r.File), Offset: r.Offset, Length: int64(r.Size)}
}

func (d bodyDisk) Read(reads []*bodies.Read) {
	copies := make([]copyOf, len(reads))
	for i, r := range reads {
		copies[i].Record = bodyfiles.Record{Ref: bodyfiles.Ref{ID: r.ID, Size: uint32(r.Length)}, File: uint32(r.File), Offset: r.Offset}
	}
	all := d.k.readHere(copies)
	var mended []uint64
	for _, i := range d.k.askOthers(copies, all) {
		reads[i].FromPeer, mended = true, append(mended, reads[i].ID)
	}
	for i, body := range all {
		switch r := reads[i]; {
		case body.State == cluster.BodyFound:
			r.Body, r.Err = body.Bytes, nil
		case body.State == cluster.BodyDamaged:
			r.Err = bodies.ErrLost
		case d.k.lent.Fetch == nil:
			r.Err = errUnreadable
		default:
			r.Err = bodies.ErrLater
		}
	}
	d.k.mu.Lock()
	defer d.k.mu.Unlock()
	d.k.mended = append(d.k.mended, mended...)
}

// readHere returns the bodies of some copies from memory or from this node's files.
func (k *keeper) readHere(copies []copyOf) []cluster.Body {
	all := make([]cluster.Body, len(copies))
	var records []bodyfiles.Record
	var places []int
	for i, c := range copies {
		switch {
		case c.inMemory:
			all[i] = cluster.Body{State: cluster.BodyFound, Bytes: c.body}
		case c.File == 0:
			all[i].State = cluster.BodyDamaged
		default:
			records, places = append(records, c.Record), append(places, i)
		}
	}
	k.lent.Files.Read(records, func(i int, body []byte, err error) {
		if err == nil {
			all[places[i]] = cluster.Body{State: cluster.BodyFound, Bytes: body}
		} else if errors.Is(err, bodyfiles.ErrDamaged) {
			all[places[i]].State = cluster.BodyDamaged
		}
	})
	return all
}

// askOthers fills in what readHere has not found, and returns the places of the bodies that it got.
func (k *keeper) askOthers(copies []copyOf, all []cluster.Body) (found []int) {
	var refs []bodyfiles.Ref
	var places []int
	for i, body := range all {
		if body.State != cluster.BodyFound {
			refs, places = append(refs, copies[i].Ref), append(places, i)
		}
	}
	if len(refs) == 0 || k.lent.Fetch == nil {
		return nil
	}
	for i, body := range k.lent.Fetch(refs) {
		if body.State != cluster.BodyDamaged { // otherwise it depends on why the read here has failed
			all[places[i]] = body
		}
		if body.State == cluster.BodyFound {
			found = append(found, places[i])
		}
	}
	return found
}

func (k *keeper) readAnywhere(copies []copyOf) []cluster.Body {
	all := k.readHere(copies)
	k.askOthers(copies, all)
	return all
}

func (k *keeper) ReadBodies(ids []uint64) ([]cluster.Body, error) {
	all := make([]cluster.Body, len(ids))
	tried := make([]bodyfiles.Record, len(ids))
	// A file may go between the look and the read, so a failure counts only if the body has not moved.
	for again := true; again; {
		var batch copyBatch
		var places []int
		if err := k.onLoop(func() {
			queue := k.r.engine.Queue()
			for i, id := range ids {
				switch job := queue.Describe(id); {
				case all[i].State == cluster.BodyFound:
				case job == nil && id <= queue.LastID():
					all[i].State = cluster.BodyGone
				case job == nil:
					all[i].State = cluster.BodyUnavailable
				case placeOf(job) != tried[i]:
					tried[i] = placeOf(job)
					batch.add(k.r.engine.Bodies(), job)
					places = append(places, i)
				}
			}
		}); err != nil {
			return nil, err
		}
		again = false
		for i, body := range k.readHere(batch.copies) {
			all[places[i]], again = body, again || body.State != cluster.BodyFound
		}
	}
	return all, nil
}
