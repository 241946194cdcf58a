package engine

import (
	"fmt"
	"testing"
)

func TestRememberedCountsAreBounded(t *testing.T) {
	million := idSet{}
	for id := range uint64(1_000_000) {
		million.add(2 * id)
	}
	if million.bytes() > 1<<20 || !million.has(64) || million.has(65) {
		t.Fatalf("a million ids take %d bytes, or the set is wrong", million.bytes())
	}
	var r rememberedCounts
	for i := range 100 {
		r.add(fmt.Sprint(i), million, 0)
		r.use("0", 0)
	}
	if r.bytes > maxRememberedBytes || r.use("0", 0) == nil || r.use("1", 0) != nil {
		t.Errorf("%d bytes are kept, or not the counts that were used last", r.bytes)
	}
	for i := range 2 * maxRemembered {
		r.add(fmt.Sprint(i), idSet{1: 1}, 0)
	}
	if len(r.counts) != maxRemembered {
		t.Errorf("%d counts are kept", len(r.counts))
	}
	if r.trim(rememberFor + 1); r.bytes != 0 {
		t.Errorf("%d bytes outlast their time", r.bytes)
	}
}
