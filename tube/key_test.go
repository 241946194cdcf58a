package tube

import "testing"

func TestAListOfFieldsMustBeEqualInAll(t *testing.T) {
	p := &Policy{UniqueBy: "a", UniqueByAlso: []string{"b"}}
	of := func(body string) fingerprint { return p.fingerprint(1, thirdLevel, []byte(body)) }
	seen := map[fingerprint]string{noKey: "no key"}
	for _, body := range []string{`{"a":1,"b":2}`, `{"a":2,"b":1}`, `{"a":12}`, `{"b":12}`, `{"a":1}`, `{"a":1,"b":"02"}`} {
		if other, ok := seen[of(body)]; ok {
			t.Errorf("%s is taken for %s", body, other)
		}
		seen[of(body)] = body
	}
	if of(`{"c":3, "b":2, "a":1}`) != of(`{"a":1,"b":2}`) || of(`{"c":1}`) != noKey {
		t.Error("fields that are not listed make a difference")
	}
}
