//go:build unix

package options

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestAVariableLosesWhatAnEnvFileLeaves(t *testing.T) {
	for text, want := range map[string]string{
		"a b": "a b", "a\r": "a", " a ": "a", "\"a\"\r": "a", "'a '": "a", `""`: "", "\r": "", `a"`: `a"`,
	} {
		if t.Setenv("BEANPOLE_SERVER", text); Variable("BEANPOLE_SERVER") != want {
			t.Errorf("%q gave %q", text, Variable("BEANPOLE_SERVER"))
		}
	}
}

func TestWhatOnlyAShellReadsNamesNoDirectory(t *testing.T) {
	for text, want := range map[string]string{"/data # jobs": "a comment", `"/data`: "a quote", "~/data": "expands ~"} {
		t.Setenv("BEANPOLE_BINLOG_DIR", text)
		f := pflag.NewFlagSet("", pflag.ContinueOnError)
		Defaults().Register(f)
		if err := ReadVariables(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestThePasswordLosesOnlyTheEndOfALine(t *testing.T) {
	for text, want := range map[string]struct {
		password string
		warnings int
	}{"secret\r": {"secret", 0}, "\r": {"", 0}, `"secret"`: {`"secret"`, 1}, "secret \r": {"secret ", 1}} {
		t.Setenv(HTTPPasswordVariable, text)
		o, f := Defaults(), pflag.NewFlagSet("", pflag.ContinueOnError)
		o.Register(f)
		if err := f.Parse([]string{"--in-memory", "--http", "127.0.0.1:1"}); err != nil {
			t.Fatal(err)
		}
		if err := o.Complete(f, "beanpole"); err != nil {
			t.Fatal(err)
		}
		if got, _ := o.HTTP.Password(); got != want.password || o.HTTP.Guarded() != (got != "") || len(o.Warnings) != want.warnings {
			t.Errorf("%q gave %q, and the warnings %q", text, got, o.Warnings)
		}
	}
}
