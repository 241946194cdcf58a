package tokens

import (
	"os"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

const (
	one      = "0123456789abcdef"
	other    = "c2VjcmV0+/c2VjcmV0c2VjcmV0=="
	password = "a-long-enough-password"
	good     = "# Who may look\nzoë read-only " + one + "\n\ndeploy read-write " + other + "\n"
)

func wantGoodTokens(t *testing.T, s *Store) {
	t.Helper()
	for secret, want := range map[string]Token{one: {"zoë", true}, other: {"deploy", false}, "": {}, one[1:]: {}, one + "0": {}, "deploy": {}} {
		if got, ok := s.Find(secret); got != want || ok != (want.Name != "") {
			t.Errorf("%q stands for %v, %t; want %v", secret, got, ok, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		good, "\uFEFF" + good, strings.TrimSpace(good),
		strings.ReplaceAll(good, "\n", "\r\n"), strings.ReplaceAll(good, "\n", "\r"), strings.ReplaceAll(good, "\n", "  # why\n\t"),
		strings.ReplaceAll(good, " ", "\t"), strings.ReplaceAll(good, " ", "\u00a0 "), strings.ReplaceAll(good, "read-only", "Read-Only"),
	} {
		s := NewStore(testbed.File(t, "tokens", text), password)
		if err := s.Reload(); err != nil {
			t.Errorf("%q: %v", text, err)
		}
		wantGoodTokens(t, s)
	}
}

func TestABadFileChangesNothingAndIsNotQuoted(t *testing.T) {
	const secret = "never-to-be-shown"
	path := testbed.File(t, "tokens", good)
	s := NewStore(path, password)
	if err := s.Reload(); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		secret:                                           ":2: want three words, not 1",
		"a read-only " + secret + " b":                   ":2: want three words, not 4",
		"a " + secret + " read-only":                     ":2: the second word must be",
		"a readonly " + secret:                           ":2: the second word must be",
		"a:" + secret + " read-only x":                   ":2: the name must be",
		strings.Repeat("ż", 65) + " read-only " + secret: ":2: the name must be",
		secret + " read-only a":                          ":2: the secret must have at least 16",
		secret + " read-only " + secret:                  ":2: the secret must differ",
		`a read-only "` + secret + `"`:                   "takes no quotes",
		"a read-only " + password:                        ":2: the secret is also the password",
		"a read-write " + secret + "-1":                  ":2: an earlier line has the same secret",
		"\xff\xfea\x00":                                  "must be saved as UTF-8",
		strings.Repeat("#", maxBytes):                    "over the limit",
	} {
		if err := os.WriteFile(path, []byte("new read-only "+secret+"-1\n"+line), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := s.Reload(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%.60q gave %v, want %q", line, err, want)
		}
		if wantGoodTokens(t, s); len(*s.entries.Load()) != 2 {
			t.Errorf("a part of the file with %.60q is in force", line)
		}
	}
}
