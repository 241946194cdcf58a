package durability_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestAWorkerRetriesOnAFullDisk(t *testing.T) {
	for _, cache := range []string{"0", "64kB"} {
		t.Run("with a body cache of "+cache, func(t *testing.T) {
			retryOnAFullDisk(t, testbed.Start(t, "-b", filepath.Join(smallDisk(t), "data"), "-s131072", "--body-cache", cache))
		})
	}
}

func retryOnAFullDisk(t *testing.T, s *testbed.Server) {
	t.Helper()
	producer, worker := s.Dial(), s.Dial()
	put := testbed.PutCommand(0, 0, 600, strings.Repeat("x", 4000))
	for line := ""; line != "OUT_OF_MEMORY"; {
		line, _ = producer.Do(put)
	}
	for id := 1; id <= 100; id++ {
		worker.Expect("reserve", fmt.Sprintf("RESERVED %d 4000", id))
		worker.Put(0, 0, 600, strings.Repeat("x", 4000))
		if id == 1 {
			worker.Expect(put, "OUT_OF_MEMORY")
		}
		worker.Expect(fmt.Sprint("delete ", id), "DELETED")
	}
}

func TestPausesCannotTakeTheRoomForDeletes(t *testing.T) {
	s := testbed.Start(t, "-b", filepath.Join(smallDisk(t), "data"), "-s131072")
	c := s.Dial()
	for line := ""; line != "OUT_OF_MEMORY"; {
		line, _ = c.Do(testbed.PutCommand(0, 0, 600, strings.Repeat("x", 4000)))
	}
	name := func(i int) string { return fmt.Sprintf("%0200d", i) }
	for i := range 900 {
		c.Expect("watch "+name(i), fmt.Sprint("WATCHING ", i+2))
		if line, _ := c.Do("pause-tube " + name(i) + " 3600"); line == "OUT_OF_MEMORY" {
			c.Expect("pause-tube "+name(0)+" 0", "PAUSED")
			c.Expect("delete 1", "DELETED")
			return
		}
	}
	t.Error("no pause was refused")
}
