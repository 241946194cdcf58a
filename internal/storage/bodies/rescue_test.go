package bodies

import (
	"bytes"
	"slices"
	"testing"
)

// rescue deletes a job. Its id is added to a list if its body arrives, or else zero is.
func (r *rig) rescue(id uint64, arrived *[]uint64) bool {
	defer r.delete(id)
	job := r.jobs[id]
	return r.Rescue(job, func(body []byte, ok bool) {
		if !ok {
			*arrived = append(*arrived, 0)
			return
		}
		if *arrived = append(*arrived, id); !bytes.Equal(body, bodyOf(id, int(job.Size))) {
			r.t.Errorf("job %d comes with another body", id)
		}
	})
}

func TestRescuesEndInOrderAndKeepTheirFiles(t *testing.T) {
	r := newRig(t, 1)
	r.file = 5
	r.put("a", 2, BatchBytes)
	r.file = 3
	r.put("a", 2, 10)
	r.faults[3] = errDisk
	var arrived []uint64
	for id := range uint64(4) {
		r.rescue(id+1, &arrived)
	}
	for len(arrived) < 4 {
		if r.Start(0); !r.Needs(3) || r.Needs(2) {
			t.Fatalf("after %d, the oldest file that is needed is not 3", arrived)
		}
		r.pass()
	}
	if asked, ended := r.Rescues(); !slices.Equal(arrived, []uint64{1, 2, 0, 4}) || asked != 4 || ended != 4 || r.Needs(5) {
		t.Errorf("%d arrived, and %d of %d have ended", arrived, ended, asked)
	}
	r.expectNothingHeld()
}

func TestARescueKeepsTheLoopAwake(t *testing.T) {
	r := newRig(t, 1)
	var arrived []uint64
	for _, id := range r.put("a", 3, BatchBytes) {
		r.rescue(id, &arrived)
	}
	if r.rest(0); len(arrived) != 3 {
		t.Errorf("the loop sleeps once %d have arrived", arrived)
	}
}

func TestAFullDiskGivesUpOnlyTheRescuesThatWait(t *testing.T) {
	r := newRig(t, 1)
	r.put("a", 3, 10)
	r.file++
	r.put("a", 1, 10)
	var arrived []uint64
	r.rescue(1, &arrived)
	r.Start(0)
	r.rescue(2, &arrived)
	r.rescue(4, &arrived)
	if r.WaitForReads(1); r.Needs(1) || !r.Needs(2) {
		t.Fatal("only the second file should be needed")
	}
	r.rescue(3, &arrived) // the file was not removed after all
	for range 3 {
		r.pass()
	}
	if !slices.Equal(arrived, []uint64{1, 0, 4, 3}) || r.Needs(2) {
		t.Errorf("%d arrived", arrived)
	}
}

func TestRescuesAreBounded(t *testing.T) {
	r := newRig(t, 1)
	var arrived []uint64
	for i, id := range r.put("a", 2*maxRescues+1, 0) {
		if r.Backlogged() != (i >= maxRescues) || r.rescue(id, &arrived) != (i < 2*maxRescues) {
			t.Fatalf("with %d waiting, the next is wrongly taken or refused", i)
		}
	}
	if r.rest(0); len(arrived) != 2*maxRescues || r.Backlogged() {
		t.Errorf("%d arrived", len(arrived))
	}
}
