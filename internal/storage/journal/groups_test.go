package journal_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

const expireAfter = tube.Second / 2

var groupPolicies = []tube.Policy{
	{Match: tubeNames[0], GroupBy: []string{"g"}, Ordered: true, ExpireAfter: expireAfter, ExpireTo: tubeNames[2]},
	{Match: tubeNames[1], GroupBy: []string{"g", "h"}, GroupConcurrency: 1, ExpireAfter: expireAfter},
	{Match: tubeNames[2], Ordered: true, Backoff: []tube.Time{tube.Second}},
}

const groupPrefix = `{"g":`

// inGroup makes a body JSON with one of three keys, or leaves it without a key.
func (w *world) inGroup(body []byte) []byte {
	if group := w.upTo(3); group > 0 {
		return fmt.Appendf(nil, `%s%d,"rest":"%x"}`, groupPrefix, group, body[:len(body)/2])
	}
	return body
}

func groupIn(body []byte) string {
	if !bytes.HasPrefix(body, []byte(groupPrefix)) {
		return tube.NoGroup
	}
	return string(body[len(groupPrefix)])
}

// groupOf names a job's group under groupPolicies, without the scheduler's help.
func (r *rig) groupOf(j *tube.Job) string {
	if j.Tube == tubeNames[2] {
		return ""
	}
	body, _ := r.store.Bytes(j.ID)
	return groupIn(body)
}

func (s state) hasWaitedJob() bool {
	return slices.ContainsFunc(s.jobs, func(j job) bool { return j.Waited != 0 })
}

// checkGroups restarts under groupPolicies, on a directory that holds this state. Its jobs
// must expire when the state says, and those of ordered tubes must come in order.
func (s state) checkGroups(dir *crashfs.Dir, segmentSize int64, now tube.Time) error {
	dir.SetLimit(0) // a full disk would put off the moves
	r, err := open(dir, segmentSize, 0, now, groupPolicies...)
	if err != nil {
		return err
	}
	return errors.Join(s.checkExpiry(r), s.checkPutOrder(r, tubeNames[0]), s.checkPutOrder(r, tubeNames[2]))
}

// checkExpiry looks just before and at the time when each of the first two jobs is due.
func (s state) checkExpiry(r *rig) error {
	due := map[uint64]tube.Time{}
	var times []tube.Time
	for _, j := range s.jobs {
		if at := j.At + expireAfter - j.Waited; j.tubeName != tubeNames[2] {
			due[j.id], times = at, append(times, max(r.Now(), at-1), max(r.Now(), at))
		}
	}
	slices.Sort(times)
	for _, now := range times[:min(len(times), 4)] {
		r.Advance(now, math.MaxInt)
		for _, j := range s.jobs {
			got := r.Describe(j.id)
			if at, expires := due[j.id]; (got == nil || got.Tube != j.tubeName) != (expires && at <= now) {
				return fmt.Errorf("at %d, the job %+v is %+v", now, j, got)
			}
		}
	}
	return nil
}

// checkPutOrder works an ordered tube off, as far as delays allow.
func (s state) checkPutOrder(r *rig, name string) error {
	lines := map[string][]uint64{}
	for _, j := range s.jobs {
		if got := r.Describe(j.id); got != nil && got.Tube == name && got.State != tube.Buried {
			lines[r.groupOf(got)] = append(lines[r.groupOf(got)], j.id)
		}
	}
	r.readKeys()
	r.Pause(name, 0)
	worker := r.Connect(2)
	r.Watch(worker, name)
	r.Ignore(worker, tube.DefaultTube) // it fails if that is the only one
	for _, got := r.Reserve(worker, 0); got != nil; _, got = r.Reserve(worker, 0) {
		group := r.groupOf(got)
		if line := lines[group]; line[0] != got.ID {
			return fmt.Errorf("job %d comes next in %s, though its group has %d", got.ID, name, line)
		}
		lines[group] = lines[group][1:]
		r.Delete(worker, got.ID)
	}
	for _, line := range lines {
		if len(line) > 0 && r.Describe(line[0]).State != tube.Delayed {
			return fmt.Errorf("nothing comes next in %s, though a group has %d", name, line)
		}
	}
	return nil
}
