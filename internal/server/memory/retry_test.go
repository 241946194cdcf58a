package memory

import "testing"

func TestRetriesGoOnAboveAnOverdraftWithoutAddingToIt(t *testing.T) {
	const limit = 16 << 20
	jobs := int64(3 * limit) // from a log
	a := NewAccount(limit)
	a.Charge(Jobs, func() int64 { return jobs })
	share := a.Headroom() * jobsEighths / 8
	for _, step := range []struct {
		what         string
		change, room int64
	}{
		{"at the start", 0, share},
		{"after a copy", 1000, share - 1000},
		{"after its original is deleted", -1000, share},
		{"after many are deleted", -limit, share},
		{"after copies whose originals stay", share, 0},
	} {
		if jobs += step.change; a.RoomForRetry() != step.room {
			t.Errorf("%s there is room for %d bytes, want %d", step.what, a.RoomForRetry(), step.room)
		}
	}
	if a.Overdraw(); a.RoomForRetry() != share {
		t.Errorf("after a new overdraft there is room for %d bytes, want %d", a.RoomForRetry(), share)
	}
}
