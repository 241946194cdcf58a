package client

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"beanpole/protocol"
)

type Extra struct {
	Ran *float64 `yaml:"ran"`
}

type sample struct {
	Name   string   `yaml:"name"`
	Count  uint32   `yaml:"count"`
	Signed int      `yaml:"signed"`
	Open   bool     `yaml:"open"`
	Names  []string `yaml:"names"`
	IDs    []uint64 `yaml:"ids"`
	*Extra `yaml:",inline"`
}

func replying(reply []byte) *Conn {
	return New(&struct {
		*bytes.Reader
		strings.Builder
	}{Reader: bytes.NewReader(reply)})
}

func TestDocumentsReadAsYAMLDoes(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-a1 :,"\[\]\\\n#]{0,8}`))
	rapid.Check(t, func(t *rapid.T) {
		var d protocol.Document
		for range rapid.IntRange(0, 3).Draw(t, "entries") {
			d.Entry()
			d.Text("name", text.Draw(t, "name"))
			d.Number("count", uint64(rapid.Uint32().Draw(t, "count")))
			d.Text("of-a-later-release", text.Draw(t, "unknown"))
			d.Number("signed", uint64(rapid.IntMin(0).Draw(t, "signed")))
			d.Literal("open", strconv.FormatBool(rapid.Bool().Draw(t, "open")))
			d.Texts("names", slices.Values(rapid.SliceOf(text).Draw(t, "names")))
			d.Numbers("ids", rapid.SliceOf(rapid.Uint64()).Draw(t, "ids"))
			if rapid.Bool().Draw(t, "ran") {
				d.Literal("ran", "0.250000")
			}
		}
		d.EndEntries()
		reply := d.AppendTo(nil)

		var want []sample
		_, body, _ := bytes.Cut(reply, []byte(protocol.CRLF))
		if err := yaml.Unmarshal(body, &want); err != nil {
			t.Fatal(err)
		}
		if got, err := document[[]sample](replying(reply), protocol.ListJobs); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\nreads as %+v (%v), want %+v", reply, got, err, want)
		}
	})
}

func TestAMalformedDocumentIsAnError(t *testing.T) {
	for reply, want := range map[string]string{
		"OK 90\r\n---\n- count: 1\n\r\n":          "cut short",
		"OK 13\r\n---\ncount: 1\n\r\n":            "wrong shape",
		"OK 24\r\n---\n- count: 4294967296\n\r\n": "count",
		"OK 15\r\n---\n- name: \"a\n\r\n":         "name",
	} {
		if _, err := document[[]sample](replying([]byte(reply)), protocol.ListJobs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want one with %q", reply, err, want)
		}
	}
}

func TestEntriesMayDifferInTheirKeys(t *testing.T) {
	const text = "---\n- id: 1\n  origin: a\n  size: 2\n- id: 3\n  size: 4\n- id: 5\n  unknown: 9\n  group: b\n  size: 6\n"
	got, err := readDocument[[]Job](replying([]byte(text+protocol.CRLF)), len(text))
	want := []Job{{ID: 1, Origin: "a", Size: 2}, {ID: 3, Size: 4}, {ID: 5, Group: "b", Size: 6}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}
