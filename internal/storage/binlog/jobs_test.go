package binlog

import (
	"slices"
	"testing"

	"beanpole/tube"
)

func TestAReservationThatTheStopEndedIsOnlyAnAttempt(t *testing.T) {
	const reservesAt = 8 + 56
	l := read(t, file(with(full(1, reserved), reservesAt, 3), with(full(2, ready), reservesAt, 3), full(3, reserved)))
	var got [][2]int
	for job := range l.Jobs(now) {
		got = append(got, [2]int{int(job.Reserves), int(job.Attempts)})
	}
	if want := [][2]int{{2, 3}, {3, 3}, {0, 0}}; !slices.Equal(got, want) {
		t.Errorf("the reserves and attempts are %v, want %v", got, want)
	}
}

func TestNoJobHasWaited(t *testing.T) {
	l := read(t, file(full(1, ready), full(2, reserved), full(3, delayed), full(4, buried)))
	for job := range l.Jobs(now) {
		if waited := now - job.At; waited > tube.Second/1000 || job.Created >= now {
			t.Errorf("job %d has waited for %d ns, and is %d ns old", job.ID, waited, now-job.Created)
		}
	}
}
