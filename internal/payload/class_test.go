package payload

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const envelopeClass = `Symfony\Component\Messenger\Envelope`

func phpText(text string) string { return fmt.Sprintf(`s:%d:"%s";`, len(text), text) }

func objectWith(class, value string) string {
	return fmt.Sprintf(`O:%d:"%s":1:{s:1:"v";%s}`, len(class), class, value)
}

func envelopeOf(stamps, message string) string {
	scope := "\x00" + envelopeClass + "\x00"
	return `O:36:"` + envelopeClass + `":2:{` + phpText(scope+"stamps") + stamps + phpText(scope+"message") + message + "}"
}

// sent returns the body that Symfony Messenger puts for an envelope.
func sent(tb testing.TB, envelope string) []byte {
	tb.Helper()
	slashed, err := json.Marshal(strings.NewReplacer(`\`, `\\`, `"`, `\"`, "'", `\'`, "\x00", `\0`).Replace(envelope))
	if err != nil {
		tb.Fatal(err)
	}
	return fmt.Appendf(nil, `{"body":%s,"headers":[]}`, slashed)
}

func TestTheClassOfAnEnvelopeIsThatOfItsOwnMessage(t *testing.T) {
	const noStamps, class = "a:0:{}", `App\new\Żółw`
	other := envelopeOf(noStamps, objectWith("Other", "N;"))
	for name, c := range map[string]struct {
		envelope, class string
		parsed          bool
	}{
		"an object":               {envelopeOf(noStamps, objectWith(class, "N;")), class, false},
		"after a stamp":           {envelopeOf("a:1:{i:0;"+objectWith("Stamp", "N;")+"}", objectWith(class, "N;")), class, false},
		"an envelope in a stamp":  {envelopeOf("a:1:{i:0;"+other+"}", objectWith(class, "N;")), class, true},
		"quoted in a stamp":       {envelopeOf("a:1:{i:0;"+phpText(other)+"}", objectWith(class, "N;")), class, true},
		"an envelope in it":       {envelopeOf(noStamps, objectWith(class, other)), class, true},
		"an enum":                 {envelopeOf(noStamps, `E:11:"Suit:Hearts";`), "Suit", true},
		"a string like an object": {envelopeOf(noStamps, phpText(objectWith(class, "N;"))), "", true},
	} {
		body := sent(t, c.envelope)
		if got, _ := AppendClass(nil, body); string(got) != c.class {
			t.Errorf("%s: the class is %q, want %q", name, got, c.class)
		}
		if parsed := new(finder).onlyMessageClass(body) == nil; parsed != c.parsed {
			t.Errorf("%s: it is parsed whole: %t", name, parsed)
		}
	}
}

func BenchmarkAppendClass(b *testing.B) {
	for name, body := range map[string][]byte{
		"laravel": sample(b, "laravel"), "symfony": sample(b, "symfony"), "symfony-base64": sample(b, "symfony-base64"),
		"symfony-1kB": sent(b, envelopeOf("a:0:{}", objectWith("Task", phpText(strings.Repeat("Some words. ", 64))))),
	} {
		b.Run(name, func(b *testing.B) {
			class := make([]byte, 0, 256)
			for b.Loop() {
				if class, _ = AppendClass(class[:0], body); len(class) == 0 {
					b.Fatal("it has no class")
				}
			}
		})
	}
}
