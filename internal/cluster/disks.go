package cluster

import (
	"maps"
	"time"

	"beanpole/internal/cluster/store"
)

// disks knows the capacities of the members' disks.
type disks struct {
	self   uint64
	timing Timing
	budget *budget // has this node's own, and is told the smallest

	reported map[uint64]reportedDisk // by id
	poll     poll
	began    time.Time // of the last round
}

type reportedDisk struct {
	capacity int64
	at       time.Time
}

// beginRound reports whether to ask the members now.
func (d *disks) beginRound() bool {
	due := d.poll.begin()
	if due {
		d.began = time.Now()
	}
	return due
}

func (d *disks) endRound(probes []Probe, roster store.Roster) {
	// A member that is down must not keep puts out, but a lost answer is no sign of that.
	maps.DeleteFunc(d.reported, func(_ uint64, disk reportedDisk) bool { return d.began.Sub(disk.at) >= d.timing.Absent })
	for _, p := range probes {
		if p.Report != nil {
			d.reported[p.Report.ID] = reportedDisk{p.Report.Capacity, time.Now()}
		}
	}
	d.poll.end(d.timing.Retry)
	d.budget.smallest.Store(d.room(roster).Capacity)
}

// room returns Status.Room.
func (d *disks) room(roster store.Roster) (room Room) {
	for _, m := range roster.Members {
		capacity := d.reported[m.ID].capacity
		if m.ID == d.self {
			capacity = d.budget.capacity.Load()
		}
		if capacity > 0 && (room.Capacity == 0 || capacity < room.Capacity) {
			room = Room{capacity, m.Name}
		}
	}
	return room
}
