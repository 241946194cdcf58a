package protocol

import (
	"math"
	"reflect"
	"testing"
)

func expectLine(t *testing.T, line string, want Command) {
	t.Helper()
	if got, _ := parseAll([]byte(line + CRLF)); !reflect.DeepEqual(got, []Command{want}) {
		t.Errorf("%q gives %+v, want %+v", line, got, want)
	}
}

func TestTimeoutsAndBoundsAsClientsPrintThem(t *testing.T) {
	const unlimited = math.MaxUint32
	for word, want := range map[string]uint32{
		"0.5": 0, "0.0": 0, "+0": 0, "-0": 0, "-0.5": 0, "9.5e-05": 0,
		"1.0": 1, "1.": 1, "+1": 1, "2.999": 2, "1.0E+3": 1000, "4294967294.5": unlimited - 1,
		"-1": unlimited, "-1.0": unlimited, "-60": unlimited,
		"4294967296": unlimited, "9223372036854775807": unlimited, "1e+16": unlimited,
	} {
		expectLine(t, "reserve-with-timeout "+word, Command{Verb: ReserveWithTimeout, Seconds: want})
		expectLine(t, "kick "+word, Command{Verb: Kick, Count: want})
	}
}

func TestTimeoutsAndBoundsThatAreNoNumbers(t *testing.T) {
	for _, word := range []string{
		"", "abc", "1x", "-", ".", "e", "1e", "--1", "1.2.3", "0,5", "1_0", "0x1p4", "NaN", "Infinity",
		"1e999", "18446744073709551616", "1.0 2",
	} {
		expectLine(t, "reserve-with-timeout "+word, bad)
		expectLine(t, "kick "+word, bad)
	}
}

func TestOtherNumbersAreDigitsOnly(t *testing.T) {
	for _, start := range []string{"delete ", "release 1 0 ", "bury 1 ", "pause-tube a ", "kick-jobs a buried "} {
		for _, word := range []string{"1.0", "+1", "-1", "1e3"} {
			expectLine(t, start+word, bad)
		}
	}
}
