package payload

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"
)

func laravelSample(t testing.TB) string {
	t.Helper()
	body, err := os.ReadFile("testdata/laravel.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func TestTimeout(t *testing.T) {
	for text, want := range map[string]uint32{
		"null": 0, "30": 30, `"30"`: 30, "30.5": 30, "0": NoTimeout, "-1": NoTimeout, "1e30": NoTimeout,
		`"soon"`: 0, `"NaN"`: 0, "[30]": 0, "": 0,
	} {
		body := []byte(strings.Replace(laravelSample(t), `"timeout":null`, `"timeout":`+text, 1))
		if got := Timeout(body); got != want || !IsLaravel(body) {
			t.Errorf("%s gives %d, want %d", text, got, want)
		}
		for end := range body {
			if got := Timeout(body[:end]); got != 0 && got != want {
				t.Errorf("%q gives %d", body[:end], got)
			}
		}
	}
	for _, body := range []string{`{"timeout":30}`, `{"uuid":"a","job":"b","timeout":30}`, `{"uuid":"a","data":{"timeout":30}}`} {
		if Timeout([]byte(body)) != 0 || IsLaravel([]byte(body)) {
			t.Errorf("%s passes for Laravel's", body)
		}
	}
	body := []byte(strings.Replace(laravelSample(t), `"timeout":null`, `"timeout":30`, 1))
	if n := testing.AllocsPerRun(10, func() { Timeout(body) }); n > 0 {
		t.Errorf("it allocates %v times", n)
	}
}

func TestIsFailedMessage(t *testing.T) {
	encoded := func(text string) string {
		return `{"body":"` + base64.StdEncoding.EncodeToString([]byte(envelopeStart+text)) + `","headers":[]}`
	}
	for body, want := range map[string]bool{
		envelopeInJSON + `SentToFailureTransportStamp"}`: true, encoded("SentToFailureTransportStamp"): true,
		envelopeInJSON + `"}`: false, encoded("DelayStamp"): false, "SentToFailureTransportStamp": false, `{"body":`: false,
	} {
		if IsFailedMessage([]byte(body)) != want {
			t.Errorf("%s: want %t", body, want)
		}
	}
}

func BenchmarkTimeout(b *testing.B) {
	for name, body := range map[string][]byte{"Laravel": []byte(laravelSample(b)), "other": []byte(`{"id":1}`)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Timeout(body)
			}
		})
	}
}
