package transport

import (
	"testing"
	"time"
)

// The loop looks at its sockets once more after it has delivered its posts.
func TestAWaitDoesNotSleepThroughAPostThatAnEarlierOneSaw(t *testing.T) {
	for name, config := range map[string]Config{"native": {}, "parked": {Parks: true}, "portable": {Portable: true}} {
		t.Run(name, func(t *testing.T) {
			tr, err := New(config, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer tr.Close()
			tr.Post(func() {})
			const long = 20 * time.Second
			for began, waits := time.Now(), 1; waits <= 2; waits++ {
				if err := tr.Wait(long); err != nil || time.Since(began) > long-long/10 {
					t.Fatalf("wait %d slept although a post had not been delivered: %v", waits, err)
				}
			}
		})
	}
}
