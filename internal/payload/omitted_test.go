package payload

import (
	"os"
	"testing"
)

func TestMayBeOmitted(t *testing.T) {
	body, err := os.ReadFile("testdata/laravel.json")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"data.command.region":                       true,
		"data.command.region.id":                    true,
		"data.command.region|region":                true,
		"data.command.region|data.command.tenantId": false,
		"data.command.tenantId":                     false,
		"data.command.options.region":               false, // an array keeps all its keys
		"data.command.customer.region":              false, // a model never has its attributes
		"data.region":                               false,
	} {
		if got := MayBeOmitted(body, path); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
	if MayBeOmitted([]byte(`{"data":{"command":"O:3:\"Job\":0:{}"}}`), "data.command.region") {
		t.Error("a body that is not Laravel's may omit a property")
	}
}
