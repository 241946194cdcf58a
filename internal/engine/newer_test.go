package engine

import (
	"testing"

	"beanpole/internal/storage/history"
	"beanpole/internal/test/crashfs"
)

func TestOnlyANewErasureRemovesAHistoryOfANewerFormat(t *testing.T) {
	dir := new(crashfs.Dir)
	before := withHistoryIn(t, dir, history.DefaultRetention)
	before.SetPosition(1)
	if err := before.history.Store.Close(); err != nil {
		t.Fatal(err)
	}
	const newer = "0000000001.steps"
	files := dir.Files()
	files[newer] = []byte("beanhist\x02\x00\x00\x00")
	dir = crashfs.With(files)
	c := connect(t, withHistoryIn(t, dir, history.DefaultRetention), nil)
	for i, step := range []struct {
		tube, reply string
		stays       bool
	}{{"default", "FLUSHED 0", true}, {"mistyped", "NOT_FOUND", true}, {"default", "FLUSHED 0", false}} {
		c.engine.SetPosition(uint64(i + 1))
		c.expectValues("flush-tube "+step.tube+" finished", "none", step.reply)
		if _, stays := dir.Files()[newer]; stays != step.stays {
			t.Fatalf("after erasure %d, the file is there: %t", i+1, stays)
		}
	}
}
