package config_test

import (
	"fmt"
	"strings"
	"testing"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// Each file ends in a date that only the TOML decoder would refuse. A report of other
// faults thus shows that the decoder, whose cost is quadratic in the keys, has not run.
func TestAFileOfVeryManyKeysGetsAShortReportWithoutBeingDecoded(t *testing.T) {
	const undecodable = "\nlast = 2024-02-31\n"
	for name, c := range map[string]struct{ text, want string }{
		"keys":         {aTube + numbered("k%x=1\n", 100_000), ": and 99981 more"},
		"loose keys":   {numbered("k%x=1\n", 100_000), `:1: "k0" must come under`},
		"dotted keys":  {aTube + numbered("k.%x=1\n", 100_000), `:3: unknown key "k.0"`},
		"tables":       {numbered("[k%x]\n", 100_000), `:1: unknown section "k0"`},
		"table arrays": {numbered("[[%x]]\n", 100_000), `:1: unknown section "0"`},
		"inline table": {aTube + "rate = {" + numbered("k%x=1,", 100_000) + "z=1}", ":3: rate: want a string"},
		"hidden table": {aTube + "rate = '1/s'\nrate = {" + numbered("k%x=1,", 100_000) + "z=1}", "is already defined"},
		"sections":     {numbered("[[tube]]\nmatch = 't%d'\n"+numbered("k%d=1\n", 100), 1000), ": and 99981 more"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, c.text+undecodable)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "2024-02-31") {
				t.Fatalf("got %.500v, want %q", err, c.want)
			}
			lines := strings.Split(err.Error(), "\n")
			if lists := strings.Count(err.Error(), "]] has match"); len(lines) > 21 || lists > 1 {
				t.Errorf("the report has %d lines, and lists the known keys %d times", len(lines), lists)
			}
		})
	}
}
