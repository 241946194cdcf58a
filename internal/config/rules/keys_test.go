package rules

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"beanpole/tube"
)

func TestSettingsComeInTheirOrderAndForms(t *testing.T) {
	p := tube.Policy{
		Match: "m*", MaxAttempts: 1, DeadLetter: "d", Backoff: []tube.Time{tube.Second, 60 * tube.Second}, ReleaseToBack: true,
		Unique: true, UniqueBy: "u", UniqueByAlso: []string{"v"}, Concurrency: 3, Rate: 4, Period: 5 * tube.Second, MaxJobs: 6,
		MaxBytes: 1 << 40, GroupBy: []string{"g", "h|i"}, GroupConcurrency: 7, GroupRate: 8, GroupPeriod: 3600 * tube.Second,
		GroupMaxJobs: 10, Ordered: true, ExpireAfter: 90 * tube.Second, ExpireTo: "e", KeepFinished: 7200 * tube.Second,
	}
	want := []string{
		"match=m*", "max_attempts=1", "dead_letter=d", "backoff=1s, 1m", "unique=true", "unique_by=u, v", "concurrency=3",
		"rate=4/5s", "release_to_back=true", "max_jobs=6", "max_bytes=1099511627776", "group_by=g, h|i", "group_concurrency=7",
		"group_rate=8/1h", "group_max_jobs=10", "ordered=true", "expire_after=1m30s", "expire_to=e", "keep_finished=2h",
	}
	var got []string
	for key, value := range Settings(&p) {
		got = append(got, key+"="+value)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// A form that is unknown, or that does not fit its fields, panics or shows nothing.
func TestEachKeyCanBeShown(t *testing.T) {
	for key := range Keys() {
		var p tube.Policy
		for _, f := range key.fields {
			switch value := f.in(&p); value.Kind() {
			case reflect.String:
				value.SetString("a")
			case reflect.Slice:
				value.Set(reflect.MakeSlice(value.Type(), 2, 2))
			default: // its zero is shown
			}
		}
		if key.text(&p) == "" {
			t.Errorf("%s shows nothing", key.Name)
		}
	}
}

// An older node refuses a field that it does not know, so a newer one must stay out of the
// stored form until it is set, and can be set only from its level on.
func TestAFieldIsOmittedWhileZeroIfAndOnlyIfItHasALevel(t *testing.T) {
	for f := range reflect.TypeFor[tube.Policy]().Fields() {
		if omitted := strings.HasSuffix(f.Tag.Get("json"), ",omitempty"); omitted != (f.Tag.Get("level") != "") {
			t.Errorf("%s has the tags %s", f.Name, f.Tag)
		}
	}
}
