package protocol

import (
	"math"
	"strings"
	"testing"
)

func text(value string) string {
	var d Document
	d.Text("key", value)
	return strings.TrimSuffix(strings.TrimPrefix(string(d.text), "key: "), "\n")
}

func TestTextIsPlainWhereYAMLReadsItRight(t *testing.T) {
	for _, value := range []string{
		"emails", "default", "x86_64", "nope", "none", "trueish", "e3", "1st", "1.2.3", "0x", "0xZ", "2024-jobs",
		"a-b", "+a", ".a", "$a", "(a)", "_", "/", "a;b", "a#b", "a:b", "two words",
	} {
		if got := text(value); got != value {
			t.Errorf("%q is written %s", value, got)
		}
	}
}

func TestTextIsQuotedWhereYAMLWouldMisreadIt(t *testing.T) {
	for _, value := range []string{
		"0", "007", "+1", "-1", "1_000", "1.13", "1.", ".5", "1e3", "1E-3", "0x1F", "0o17", "0b11", ".inf", ".NaN",
		"12:30", "2024-01-31",
		"true", "False", "yes", "no", "NO", "on", "off", "null", "Null", "~", "",
		"#1 SMP", "a #b", "a: b", "a:", " a", "a ", "- a", "[a]", "{a}", "*a", "&a", "!a", "|", ">", "'a'", "%a", "@a",
	} {
		if got := text(value); got != `"`+value+`"` {
			t.Errorf("%q is written %s", value, got)
		}
	}
}

func TestTextStaysOneLineOfASCII(t *testing.T) {
	for value, want := range map[string]string{
		"a\nid: 1": `"a\nid: 1"`,
		`"a\`:      `"\"a\\"`,
		"café":     `"caf\u00e9"`,
	} {
		if got := text(value); got != want {
			t.Errorf("%q is written %s, want %s", value, got, want)
		}
	}
}

func TestADocumentIsFramedAndThenEmpty(t *testing.T) {
	var d Document
	d.Number("id", 7)
	d.Literal("draining", "false")
	got := d.AppendTo(nil)
	d.Item("007")
	got = d.AppendTo(got)
	const want = "OK 26\r\n---\nid: 7\ndraining: false\n\r\n" + "OK 10\r\n---\n- 007\n\r\n"
	if string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHelpNamesEveryVerb(t *testing.T) {
	var d Document
	d.Help(None)
	help := string(d.AppendTo(nil))
	for v := Put; int(v) < len(grammar); v++ {
		if !strings.Contains(help, "\n- "+v.String()+" ") {
			t.Errorf("help lacks %v", v)
		}
	}
}

func TestReplyLines(t *testing.T) {
	got := Using.AppendName(Reserved.Append(Deleted.Append(nil), math.MaxUint64, 0), "emails")
	const want = "DELETED\r\nRESERVED 18446744073709551615 0\r\nUSING emails\r\n"
	if string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
