package payload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func FuzzBody(f *testing.F) {
	f.Add(sample(f, "laravel"), "data.command.customer")
	f.Add(sample(f, "symfony"), "body.message")
	f.Add(sample(f, "symfony-base64"), "body.message.name")
	f.Add([]byte(`"\ud83d\ude42 \ud83d\u0041 \ude42\/\b"`), "")
	f.Add([]byte(` [-0.1e+2, {"": false}, []] `), ".")
	for _, c := range pathCases {
		f.Add([]byte(c.body), c.path)
	}
	for _, c := range duplicateCases {
		f.Add(c.a, strings.Join(c.paths, "|"))
	}
	f.Fuzz(func(t *testing.T, body []byte, path string) {
		value, _, ok := followJSON(body, cursor{path: path})
		if ok != json.Valid(body) {
			t.Fatalf("%q is taken for JSON: %t", body, ok)
		}
		var text string
		if ok && value[0] == '"' && (json.Unmarshal(value, &text) != nil || !decodesTo(value[1:len(value)-1], text)) {
			t.Errorf("%s is not read as %q", value, text)
		}
		content := Open(body)
		if text, cut := content.JSON(1000); text != "" && !cut && !json.Valid([]byte(text)) {
			t.Errorf("%q is shown as %q", body, text)
		}
		if summary := content.Summary(100); len(summary) > 100+len("…") {
			t.Errorf("%q has the summary %q", body, summary)
		}
		// AppendKey has the buffers of earlier searches, and Try has new ones.
		key, found := AppendKey(nil, body, []string{path})
		shown, err := Try(body, path)
		if found != (err == nil) || found && shown != Readable(key) {
			t.Errorf("the key is %q, but Try gives %q, %v", key, shown, err)
		}
		if id := Identify(body, []string{path}, Level); id.Basis != MustRun && id.Comparable() != found {
			t.Errorf("the key is %q, but the identity is %+v", key, id)
		}
		if id := Identify(body, nil, Level); id.Basis != MustRun && id.Basis != WholeJob {
			t.Errorf("without paths, the identity is %+v", id)
		}
		if class, other := Classes(nil, body, Level); len(class) == 0 && len(other) > 0 {
			t.Errorf("%q has no class, but goes by %q", body, other)
		}
		if strings.ContainsFunc(fmt.Sprint(shown, err), func(r rune) bool { return !strconv.IsPrint(r) }) {
			t.Errorf("%q, %q is not printable", shown, err)
		}
	})
}

func FuzzSerialized(f *testing.F) {
	for _, c := range serializedCases {
		f.Add([]byte(c.serialized), c.path[len("v."):])
	}
	f.Fuzz(func(t *testing.T, text []byte, path string) {
		var search finder
		key, _, err := search.findSerialized(text, cursor{path: path})
		if err == nil && (len(key) == 0 || bytes.IndexByte(key, separator) >= 0 || Readable(key) == "") {
			t.Errorf("%q has the key %q", text, key)
		}
		// Whatever a string holds, it comes back whole, and hides nothing that follows it.
		outer := fmt.Appendf(nil, `a:2:{i:0;s:%d:"%s";i:1;i:5;}`, len(text), text)
		if key, _, err = search.findSerialized(outer, cursor{path: "0"}); err != nil || !bytes.Equal(appendUnescaped(nil, key[1:len(key)-1]), text) {
			t.Errorf("the string %q has the key %q, %v", text, key, err)
		}
		if key, _, err = search.findSerialized(outer, cursor{path: "1"}); string(key) != "5" {
			t.Errorf("the value after %q has the key %q, %v", text, key, err)
		}
	})
}
