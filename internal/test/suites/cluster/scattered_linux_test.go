package cluster_test

import (
	"strconv"
	"testing"
)

// No file of bodies empties by itself here, so the room must be won by copying.
func TestAFullDiskTakesJobsAgainAfterScatteredDeletes(t *testing.T) {
	t.Parallel()
	c := startOnDisks(t, 8*mebibyte)
	client := c.Nodes[0].Dial()
	jobs := fill(t, client)
	for first := 1; first <= 3; first++ {
		deleted := 0
		for id := first; id <= jobs; id += 4 {
			client.Expect("delete "+strconv.Itoa(id), "DELETED")
			deleted++
		}
		if again := fill(t, client); again < deleted-2 {
			t.Fatalf("%d jobs fitted in the place of %d", again, deleted)
		}
	}
	expectNoDiskTrouble(t, c)
}
