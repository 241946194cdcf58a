package replica

import (
	"reflect"
	"testing"

	"beanpole/internal/config/rules"
	"beanpole/internal/storage/codec"
	"beanpole/tube"
)

func TestPoolsKeepTheirStoredForm(t *testing.T) {
	pools := []tube.Pool{{Name: "a", Tubes: []string{"b", "c*"}, Weights: []int{3, 1}}, {Name: "d", Tubes: []string{"e"}}}
	want := codec.AppendBytes(nil, `{"Pools":[{"Name":"a","Tubes":["b","c*"],"Weights":[3,1]},{"Name":"d","Tubes":["e"]}]}`)
	if got := encodeRules(rules.Set{Pools: pools}); string(got) != string(want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if set, err := decodeRules(want); err != nil || !reflect.DeepEqual(set.Pools, pools) {
		t.Errorf("read %+v, %v", set.Pools, err)
	}
}
