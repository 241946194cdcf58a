package payload_test

import (
	"strings"
	"testing"

	"beanpole/internal/payload"
)

func TestAGroupIsNamedByItsKey(t *testing.T) {
	long := strings.Repeat("x", 120)
	for value, want := range map[string]string{
		`42`: `42`, `"acme"`: `acme`, `"7f-3a"`: `7f-3a`, `"two words"`: `two words`, `"caf\u00e9"`: `café`, `null`: `-`,
		`"42"`: `42`, `"042"`: `042`, `"4.2"`: `"4.2"`, `"-1e3"`: `"-1e3"`, `"true"`: `"true"`, `"[]"`: `"[]"`, `""`: `""`, `"-"`: `"-"`, `"a,b"`: `"a,b"`,
		`" a"`: `" a"`, `"a\n"`: `"a\n"`, `[1, 2]`: `[1,2]`, `"` + long + `"`: long,
	} {
		if got := payload.AppendGroup([]byte("kept "), []byte(`{"k":`+value+`}`), []string{"k"}, payload.Level); string(got) != "kept "+want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
	name := func(end string) string {
		return string(payload.AppendGroup(nil, []byte(`{"k":"`+long+end+`"}`), []string{"missing", "k"}, payload.Level))
	}
	if a, b := name("a"), name("b"); a == b || len(a) > 120 || !strings.HasPrefix(a, "-, xxx") {
		t.Errorf("two long keys are named %s and %s", a, b)
	}
}
