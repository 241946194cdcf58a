package units

import "testing"

func TestParseSeconds(t *testing.T) {
	for text, want := range map[string]uint32{
		"0": 0, "010": 10, "1h30m": 5400, "1d": 86400, "2d12h": 216000, "1.5d": 129600, "1w": 604800, "49710d6h28m15s": 1<<32 - 1,
	} {
		if got, err := ParseSeconds(text); got != want || err != nil {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "-1d", "1d12", "1,5d", "1.5s", "49710d6h28m16s", "213504d", "99999999999999999999d"} {
		if got, err := ParseSeconds(text); err == nil {
			t.Errorf("%q is read as %d", text, got)
		}
	}
}
