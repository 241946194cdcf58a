package tube

import (
	"reflect"
	"testing"
)

// A counter that TubeStats gains must be added to totals too.
func TestTotalsCarryEveryCounter(t *testing.T) {
	var stats TubeStats
	counters := map[string]uint64{}
	for i, field := range reflect.VisibleFields(reflect.TypeFor[TubeStats]()) {
		if field.Type.Kind() == reflect.Uint64 {
			counters[field.Name] = uint64(i + 1)
			reflect.ValueOf(&stats).Elem().FieldByIndex(field.Index).SetUint(uint64(i + 1))
		}
	}
	earlier := totalsOf(&stats)
	earlier.addTo(&stats)
	for name, was := range counters {
		if got := reflect.ValueOf(stats).FieldByName(name).Uint(); got != 2*was {
			t.Errorf("%s is %d, want %d", name, got, 2*was)
		}
	}
}
