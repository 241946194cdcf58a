package tube_test

import (
	"maps"
	"slices"
)

// modelAbsent is what the model keeps of the tubes that it has dropped.
type modelAbsent struct {
	pauses map[string]*modelTube
}

func (a *modelAbsent) keep(t *modelTube) {
	if a.pauses == nil {
		a.pauses = map[string]*modelTube{}
	}
	if t.pause > 0 {
		a.pauses[t.name] = t
	}
}

func (a *modelAbsent) revive(t *modelTube) {
	if old := a.pauses[t.name]; old != nil {
		t.pause, t.resumeAt = old.pause, old.resumeAt
		delete(a.pauses, t.name)
	}
}

func (a *modelAbsent) timers() (timers []timer) {
	for _, name := range slices.Sorted(maps.Keys(a.pauses)) {
		timers = append(timers, timer{a.pauses[name].resumeAt, func() { delete(a.pauses, name) }})
	}
	return timers
}
