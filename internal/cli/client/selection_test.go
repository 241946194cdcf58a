package client

import (
	"strings"
	"testing"
)

func TestASearchThatAnUpgradeHasEndedSaysSo(t *testing.T) {
	_, err := replying([]byte("TIMED_OUT\r\n")).Count(Selection{Tube: "default"})
	if err == nil || !strings.Contains(err.Error(), "upgrade; try again") {
		t.Errorf("the error is %v", err)
	}
}
