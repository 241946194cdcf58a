package replica

import (
	"beanpole/internal/engine"
	"beanpole/internal/storage/codec"
	"beanpole/tube"
)

// NextKeys returns when this node should next read keys for the cluster. The leader does
// that, one entry at a time, and again if that entry is lost.
func (r *Replica) NextKeys() tube.Time {
	switch {
	case !r.engine.SharesKeys():
		return 0
	case !r.Leads():
		return tube.Never
	}
	return r.proposalTimes.keysAt
}

// SubmitKeys sends keys on their way to the engine.
func (r *Replica) SubmitKeys(batch []engine.JobKeys) {
	if !r.engine.SharesKeys() {
		r.engine.SetKeys(batch)
		return
	}
	entry := []byte{entryKeys}
	for i := range batch {
		entry = tube.AppendKeys(codec.AppendNumbers(entry, batch[i].Job), &batch[i].Keys)
	}
	r.proposer.Propose(entry)
	r.proposalTimes.keysAt = r.loop.Now() + resendAfter
}

func (r *Replica) applyKeys(in *codec.Reader) {
	var batch []engine.JobKeys
	for in.Len() > 0 {
		batch = append(batch, engine.JobKeys{Job: in.Number(), Keys: tube.ReadKeys(in)})
	}
	if r.proposalTimes.keysAt = 0; !in.Failed() {
		r.engine.SetKeys(batch)
	}
}
