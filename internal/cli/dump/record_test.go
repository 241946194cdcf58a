package dump

import (
	"testing"
	"unicode"
)

func TestOnlyControlCharactersSendTextToBase64(t *testing.T) {
	for r := range rune(0x3000) {
		want := unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
		if got := NewBody([]byte("a"+string(r))).Text == nil; got != want {
			t.Errorf("%U is in Base64: %t", r, got)
		}
	}
}
