package cluster

import (
	"slices"
	"time"
)

// capacities is what the loop knows about the members' disks.
type capacities struct {
	disks       map[uint64]reportedDisk // by id
	measuring   bool
	nextMeasure time.Time
}

type reportedDisk struct {
	capacity int64
	at       time.Time
}

// measure finds the capacity of this node's disk, which changes as other programs
// use it. A reading is too low while a removed snapshot's space is being freed, so
// the highest of the last few counts.
func (n *Node) measure() {
	if n.config.Capacity == nil {
		return
	}
	if capacity, err := n.config.Capacity(); err == nil { // otherwise the last result stands
		readings := n.budget.readings[:]
		copy(readings[1:], readings)
		readings[0] = max(1, capacity)
		n.budget.capacity.Store(slices.Max(readings))
	}
}

// maybeMeasure measures this node's disk, and asks the members about theirs.
func (l *loop) maybeMeasure() {
	if l.config.Capacity == nil || l.measuring || time.Now().Before(l.nextMeasure) {
		return
	}
	l.measuring = true
	roster, known := l.roster, l.disks
	l.spawn(func() error {
		l.measure()
		l.applier.work.add(batch{}) // a disk that has shrunk may need a snapshot
		disks := map[uint64]reportedDisk{}
		for id, disk := range known {
			// A member that is down must not keep puts out, but a lost answer is no sign of that.
			if time.Since(disk.at) < l.config.Timing.Absent {
				disks[id] = disk
			}
		}
		for _, p := range l.probeAll(l.ctx, peersOf(roster)) {
			if p.Report != nil {
				disks[p.Report.ID] = reportedDisk{p.Report.Capacity, time.Now()}
			}
		}
		l.post(l.ctx, func(l *loop) {
			l.disks, l.measuring, l.nextMeasure = disks, false, time.Now().Add(l.config.Timing.Retry)
			l.budget.smallest.Store(l.room().Capacity)
		})
		return nil
	})
}

// room returns Status.Room.
func (l *loop) room() (room Room) {
	for _, m := range l.roster.Members {
		capacity := l.disks[m.ID].capacity
		if m.ID == l.id {
			capacity = l.budget.capacity.Load()
		}
		if capacity > 0 && (room.Capacity == 0 || capacity < room.Capacity) {
			room = Room{capacity, m.Name}
		}
	}
	return room
}
