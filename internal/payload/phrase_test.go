package payload

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func TestPhrase(t *testing.T) {
	binary := base64.StdEncoding.EncodeToString([]byte(envelopeStart + `:1:{s:1:\"m\";s:9:\"` + "\xff" + `O\'Brien\";}`))
	for _, c := range []struct {
		body          string
		found, absent []string
	}{
		{`{"url":"https:\/\/a.example\/b"}`, []string{"https://a.example/b", `\/\/a`, `"url":"`, "/"}, []string{"URL", "a.example//"}},
		{`{"a":"\u017c\u00F3\u0142w"}`, []string{"żółw", "ó", `\u017c`}, []string{"017c", "u", "0", `\u01`, "F3", "ź"}},
		{`{"a":"\ud83d\uDE00!"}`, []string{"😀!"}, []string{"\ufffd", `\ud83d`, "😁"}},
		{`{"a":"\ud83d!"}`, []string{"!"}, []string{"😀"}},
		{`{"a":"\u0041\u003cb"}`, []string{"A<b"}, []string{"41"}},
		{`{"a":"say \"hi\"\name"}`, []string{`say "hi"`, "\name", `\name`}, []string{"name", `say \x`}},
		{`{"a":"App\\notify\\bill"}`, []string{`App\notify\bill`, `App\\notify`, "notify", "bill"}, []string{"Appnotify"}},
		{`{"body":"{\"a\":\"\\u017c \\\/ \\ud83d\\ude00 \\\"\"}"}`, []string{`ż / 😀 "`, `{"a":`}, []string{"017c", "de00"}},
		{`{"body":"s:7:\\\"O\\'Brien\\\";App\\\\Sms\\0x"}`, []string{`"O'Brien"`, `App\Sms`, "Sms\x00x"}, []string{"OBrien"}},
		{`{"body":"` + strings.ReplaceAll(binary, "/", `\/`) + `"}`, []string{"O'Brien", `Messenger\Envelope`, "Tzoz"}, []string{"O'Neil"}},
		{`[12:00] C:\new\temp\`, []string{"new", `C:\new\temp\`, `\t`}, []string{"old"}},
		{"\x00\xff\xfe", []string{"\xff", "\x00\xff"}, []string{"\xfd"}},
		{"", nil, []string{"a", `\`}},
	} {
		for want, texts := range map[bool][]string{true: c.found, false: c.absent} {
			for _, text := range texts {
				if p := NewPhrase(text); p.In([]byte(c.body)) != want {
					t.Errorf("%q in %s: want %t", text, c.body, want)
				}
			}
		}
	}
}

// escapeAnyhow escapes a text in any of the ways that JSON allows.
func escapeAnyhow(t *rapid.T, text string, anyLetter bool) string {
	var out strings.Builder
	for _, r := range text {
		short := map[rune]string{'"': `\"`, '\\': `\\`, '/': `\/`, '\n': `\n`}[r]
		switch form := rapid.SampledFrom([]string{"", `\u%04x`, `\u%04X`}).Draw(t, "form"); {
		case form != "" && (anyLetter || r > '~' || short != ""):
			for _, unit := range utf16.Encode([]rune{r}) {
				fmt.Fprintf(&out, form, unit)
			}
		case short != "":
			out.WriteString(short)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func TestAPhraseIsFoundHoweverItWasEscaped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		letters := rapid.SampledFrom([]rune("an7 /\"'\\\nż😀"))
		around := rapid.StringOfN(letters, 0, 5, -1)
		text := rapid.StringOfN(letters, 1, 6, -1).Draw(t, "text")
		body := around.Draw(t, "before") + text + around.Draw(t, "after")
		for i := range rapid.IntRange(1, maxEscapings).Draw(t, "escapings") {
			body = `"` + escapeAnyhow(t, body, i == 0) + `"`
		}
		if p := NewPhrase(text); !p.In([]byte(body)) {
			t.Fatalf("%q is not found in %s", text, body)
		}
	})
}

func FuzzSearch(f *testing.F) {
	f.Add([]byte(`{"job":"A@b","data":{"command":"O:1:\"A\":0:{}"},"body":"\ud83d\\u0"}`), `\`)
	f.Add([]byte(`{"body":"`+base64EnvelopeStart+`","headers":{"type":7}}`), "a")
	f.Fuzz(func(t *testing.T, body []byte, text string) {
		was, p := string(body), NewPhrase(text)
		if found := text == "" || p.In(body); !found && !strings.Contains(was, `\`) && strings.Contains(was, text) {
			t.Errorf("%q is not found in %q", text, was)
		}
		if class, framework := AppendClass(nil, body); (len(class) == 0) != (framework == "") || string(body) != was {
			t.Errorf("%q is a %q %q, and is now %q", was, framework, class, body)
		}
	})
}
