package payload

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	body, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// Real workers write the default serializer's copies in compat_test.
func TestACopyFromTheJSONSerializer(t *testing.T) {
	c, ok := ReadCopy(fixture(t, "symfony-failed.json"))
	want := "RuntimeException: no \"paper\"\nin tray 2\nSent to the failure transport. Retries: 2.\n" +
		"at /srv/Mailer.php:8\n#0 /srv/Mailer.php(9): handle()\n#1 {main}"
	if !ok || c.Outcome != Failed || c.Original != 7 || string(c.Text()) != want {
		t.Errorf("got %t, %v of job %d: %q", ok, c.Outcome, c.Original, c.Text())
	}
}

func TestALongMessageLeavesRoomForTheTrace(t *testing.T) {
	c, _ := ReadCopy(bytes.ReplaceAll(fixture(t, "symfony-failed.json"), []byte("tray"), []byte(strings.Repeat("é", 9000))))
	if text := c.Text(); len(text) > maxText || !utf8.Valid(text) || !bytes.HasSuffix(text, []byte("{main}")) {
		t.Errorf("the text has %d bytes, and ends in %q", len(text), text[len(text)-50:])
	}
}

func TestOtherBodiesAreNoCopies(t *testing.T) {
	whole := fixture(t, "symfony-failed.json")
	bodies := [][]byte{
		fixture(t, "symfony.json"), fixture(t, "symfony-base64.json"), fixture(t, "laravel.json"),
		[]byte(`{"body":"RedeliveryStamp","headers":[]}`), []byte(`{"body":"RedeliveryStamp","headers":{"type":"A"}}`),
		bytes.ReplaceAll(whole, []byte(failureStamp), []byte("Other")),
	}
	for size := range whole {
		bodies = append(bodies, whole[:size])
	}
	for _, body := range bodies {
		if _, ok := ReadCopy(body); ok {
			t.Errorf("%q was taken for a copy", body)
		}
	}
}

func TestOnlyLaravelsUUIDIsAStory(t *testing.T) {
	laravel := func(uuid string) string {
		return fmt.Sprintf(`{"uuid":"%s","displayName":"A","job":"A@fire","maxTries":null}`, uuid)
	}
	for body, want := range map[string]string{
		string(fixture(t, "laravel.json")):       "81c31e2a-e0df-4e42-bb18-4d5aebc635c0",
		laravel(strings.Repeat("a", MaxStory)):   strings.Repeat("a", MaxStory),
		laravel(strings.Repeat("a", MaxStory+1)): "",
		laravel(`a\"b`):                          "",
		`{"uuid":"a-customer","name":"Ada"}`:     "",
		`{"uuid":"cut short`:                     "",
	} {
		if got := AppendStory(nil, []byte(body)); string(got) != want {
			t.Errorf("the story of %.60q is %q, want %q", body, got, want)
		}
	}
}
