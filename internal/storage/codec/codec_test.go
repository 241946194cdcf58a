package codec

import (
	"bytes"
	"math"
	"testing"
)

func TestFieldsHaveTheDocumentedBytes(t *testing.T) {
	data := append(AppendBytes(AppendBytes(AppendNumbers(nil, 0, 300), "ab"), ""), 'z')
	if want := []byte{0, 0xac, 2, 2, 'a', 'b', 0, 'z'}; !bytes.Equal(data, want) {
		t.Fatalf("got % x, want % x", data, want)
	}
	r := NewReader(data)
	if r.Number() != 0 || r.Uint32() != 300 || string(r.Bytes()) != "ab" || r.Bytes() != nil ||
		string(r.Rest()) != "z" || r.Len() != 0 || r.Failed() {
		t.Errorf("the fields did not come back: %+v", r)
	}
}

func TestAMalformedFieldEndsTheReading(t *testing.T) {
	for name, test := range map[string]struct {
		data []byte
		read func(*Reader)
	}{
		"no bytes":            {nil, func(r *Reader) { r.Number() }},
		"half a number":       {[]byte{0x80}, func(r *Reader) { r.Number() }},
		"over its limit":      {[]byte{5, 1}, func(r *Reader) { r.NumberUpTo(4) }},
		"over 32 bits":        {AppendNumbers(nil, math.MaxUint32+1, 1), func(r *Reader) { r.Uint32() }},
		"longer than is left": {[]byte{3, 1, 1}, func(r *Reader) { r.Bytes() }},
	} {
		r := NewReader(test.data)
		if test.read(&r); !r.Failed() || r.Number() != 0 {
			t.Errorf("%s: the reader goes on: %+v", name, r)
		}
	}
}
