package replica

import "testing"

func TestAClusterThatAnEarlierReleaseFoundedAwaitsItsFirstRules(t *testing.T) {
	for epoch, want := range []bool{true, false} {
		if got := (&image{LastEpoch: uint64(epoch)}).shared(nil).rules.awaited; got != want {
			t.Errorf("after %d epochs, rules are awaited: %t", epoch, got)
		}
	}
}
