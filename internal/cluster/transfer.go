package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/cluster/bodyfiles"
	"beanpole/internal/cluster/store"
)

// A bodyTransfer brings the bodies that a downloaded snapshot refers to, before that is
// installed. So a node never claims an entry without the bodies that came before it.
//
// The other nodes keep nothing back for it: a job that they have deleted meanwhile needs no
// body here either. What has arrived stays, so if the transfer breaks, or the leader has a newer
// snapshot by its end, the next one moves only the rest.
type bodyTransfer struct {
	fetcher    *bodyFetcher
	files      *bodyfiles.Set
	timing     Timing
	goroutines *goroutines
	log        zerolog.Logger
	votes      bool // so the others may need this node for a majority
}

func (d *downloader) transferBodies(ctx context.Context, from string, s *store.Snapshot) error {
	var refs []bodyfiles.Ref
	if err := s.ReadState(func(state io.Reader) (err error) {
		refs, err = d.keeper.Referred(contextReader{ctx, state})
		return err
	}); err != nil {
		return err
	}
	missing, err := d.store.Bodies.Expect(s.Index, refs)
	if err != nil {
		return store.DiskError(err)
	}
	self, _ := s.Roster.ByID(d.self)
	t := bodyTransfer{
		fetcher: newBodyFetcher(d.config.Transport, s.Cluster, d.self, s.Roster), files: d.store.Bodies,
		timing: d.config.Timing, goroutines: d.goroutines, log: d.config.Log, votes: !self.Learner,
	}
	t.fetcher.askLast(func(m store.Member) bool { return m.Address != from })
	return t.run(ctx, missing)
}

func (t *bodyTransfer) run(ctx context.Context, missing []bodyfiles.Ref) (err error) {
	w := t.files.NewWriter()
	for logAt := time.Now(); len(missing) > 0 && err == nil; {
		if !time.Now().Before(logAt) {
			t.log.Info().Int("jobs", len(missing)).Msg("fetching the bodies that this node still lacks")
			logAt = time.Now().Add(10 * time.Second)
		}
		batch := bodyBatch(missing)
		missing, err = missing[len(batch):], t.store(ctx, w, batch)
	}
	if failed := w.Close(); failed != nil {
		return store.DiskError(failed)
	}
	return err
}

// store fetches one batch, and tries for a while if some of it is unavailable.
func (t *bodyTransfer) store(ctx context.Context, w *bodyfiles.Writer, refs []bodyfiles.Ref) error {
	for began := time.Now(); ; {
		late := time.Since(began) >= t.timing.Absent
		bodies, failures := t.fetcher.fetch(ctx, refs)
		var rest []bodyfiles.Ref
		for i, b := range bodies {
			switch {
			case b.State == BodyFound:
				if err := w.Add(refs[i].ID, b.Bytes); err != nil {
					return err
				}
			case b.State == BodyGone:
			// One damaged body must not keep a majority from forming. It is asked for again when it is needed.
			case b.State == BodyDamaged, b.damagedOnOne && t.votes && late:
				t.log.Error().Uint64("job", refs[i].ID).Msg("catching up without a job's body, which is damaged on each node that answers")
			default:
				rest = append(rest, refs[i])
			}
		}
		if refs = rest; len(refs) == 0 {
			return nil
		}
		if late || !t.goroutines.sleep(ctx, t.timing.Discovery) {
			return errors.Join(fmt.Errorf("no node can send the body of job %d", refs[0].ID), failures)
		}
	}
}
