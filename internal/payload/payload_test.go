package payload

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// inField returns a body whose field v is a string.
func inField(serialized string) []byte {
	body, _ := json.Marshal(map[string]string{"v": serialized})
	return body
}

// sample returns a body that Laravel or Symfony has put.
func sample(t testing.TB, name string) []byte {
	t.Helper()
	body, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func tried(body []byte, path string) string {
	value, err := Try(body, path)
	if err != nil {
		return err.Error()
	}
	return value
}

var serializedCases = []struct{ serialized, path, want string }{
	{`a:1:{s:1:"a";i:-7;}`, "v.a", "-7"},
	{`a:2:{i:0;b:0;i:1;b:1;}`, "v.1", "true"},
	{`a:2:{s:1:"b";s:14:"";s:1:"a";i:1;";s:1:"a";i:2;}`, "v.a", "2"},
	{`a:2:{s:1:"a";i:2;s:1:"b";s:14:"";s:1:"a";i:1;";}`, "v.a", "2"},
	{`a:1:{s:2:"é";s:3:"€";}`, "v.é", "€"},
	{"O:1:\"J\":1:{s:4:\"\x00*\x00a\";i:1;}", "v.a", "1"},
	{"O:1:\"J\":1:{s:4:\"\x00J\x00a\";i:1;}", "v.a", "1"},
	{"a:1:{s:4:\"\x00*\x00a\";i:1;}", "v.a", `v has no "a"; it has \x00*\x00a`},
	{`a:1:{i:0;E:3:"A:B";}`, "v.0", "A::B"},
	{`C:1:"J":14:{a:1:{i:0;i:5;}}`, "v.0", "5"},
	{`a:1:{i:0;C:1:"M":5:{7 EUR}}`, "v.0", `M<"7 EUR">`},
	{`a:1:{i:0;s:14:"a:1:{i:0;i:5;}";}`, "v.0.0", "5"},

	{`a:3:{i:0;i:5;i:1;R:2;i:2;a:1:{i:0;R:2;}}`, "v.2", `["0":5]`},
	{`O:1:"J":2:{s:1:"a";r:1;s:1:"b";i:5;}`, "v.a.a.b", "5"},
	{`O:1:"J":1:{s:1:"a";r:1;}`, "v.a", "v.a is nested too deeply, or contains itself"},
	{`C:1:"J":4:{r:1;}`, "v.a", "v " + errReference.Error()},
	{`a:3:{i:0;i:5;i:1;C:1:"M":1:{x}i:2;R:2;}`, "v.2", "5"},
	{`a:3:{i:0;C:1:"M":1:{x}i:1;i:5;i:2;R:3;}`, "v.2", "v.2 " + errReference.Error()},
	{`a:1:{i:0;C:1:"M":8:{i:0;r:1;}}`, "v.0", "v.0 " + errReference.Error()},

	{`a:1:{i:0;N;}`, "v.0", "v.0 is null"},
	{`a:1:{i:0;i:1;}`, "v.0.a", "v.0 has no fields"},
	{`a:0:{}`, "v.a", `v has no "a"; it is empty`},
}

func TestPathsIntoSerializedValues(t *testing.T) {
	for _, c := range serializedCases {
		if got := tried(inField(c.serialized), c.path); got != c.want {
			t.Errorf("%s of %q is %s, want %s", c.path, c.serialized, got, c.want)
		}
	}
}

func TestADamagedValueHasNoKey(t *testing.T) {
	const whole = `a:2:{i:0;i:1;i:1;O:1:"J":1:{s:1:"a";C:1:"M":1:{x}}}`
	damaged := []string{
		whole + "x", `a:2:{i:0;i:1;}`, `a:1:{i:0;i:1;i:1;i:1;}`, `a:1:{i:0;s:1:"é";}`, `a:1:{i:0;s:-1:"";}`, `a:1:{i:0;i:;}`,
		`a:1:{i:0;s:18446744073709551617:"a";}`, `a:999999999:{i:0;i:1;}`, `a:1:{i:0;R:0;}`, `a:1:{i:0;r:2;}`, `a:1:{N;i:1;}`,
		`a:1:{i:0;E:1:"A";}`, "a:1:{i:0;O:1:\"\n\":0:{}}",
	}
	for length := range len(whole) {
		damaged = append(damaged, whole[:length])
	}
	if got := tried(inField(whole), "v.0"); got != "1" {
		t.Fatal(got)
	}
	for _, text := range damaged {
		if got := tried(inField(text), "v.0"); got != "v "+errNotSerialized.Error() {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	nested := func(depth int) string {
		return `a:2:{i:1;i:5;i:0;` + strings.Repeat(`a:1:{i:0;`, depth-1) + "N;" + strings.Repeat("}", depth)
	}
	wide := func(values int) string {
		return fmt.Sprintf("a:%d:{%s}", values-1, strings.Repeat("i:1;i:5;", values-1))
	}
	// Each array has the one before it twice, so the last stands for 2^60 values.
	doubling := `a:61:{i:0;a:0:{}`
	for i := range 60 {
		doubling += fmt.Sprintf(`i:1;a:2:{i:0;R:%d;i:1;R:%[1]d;}`, i+2)
	}
	for serialized, want := range map[string]string{
		nested(maxDepth):     "5",
		nested(maxDepth + 1): "v " + errTooDeep.Error(),
		wide(maxValues):      "5",
		wide(maxValues + 1):  "v " + errTooLarge.Error(),
		doubling + "}":       "v.1 " + errTooLarge.Error(),
	} {
		if got := tried(inField(serialized), "v.1"); got != want {
			t.Errorf("%.40q gives %.80s, want %s", serialized, got, want)
		}
	}
}

func TestDifferentValuesHaveDifferentKeysAndLookDifferent(t *testing.T) {
	seen := map[string]string{}
	for _, value := range []string{
		`i:1;`, `d:1;`, `b:1;`, `s:2:"01";`, `s:4:"true";`, `s:0:"";`, `s:1:"-";`, `s:3:""1"";`, "s:1:\"\n\";", `s:2:"\n";`, `s:6:"\u000a";`,
		`a:0:{}`, `a:1:{i:0;N;}`, `a:1:{i:1;N;}`, `O:1:"A":0:{}`, `O:1:"B":0:{}`, `C:1:"A":0:{}`, `E:3:"A:B";`, `N;`,
	} {
		key, _ := AppendKey(nil, inField(`a:2:{i:0;i:0;i:1;`+value+`}`), []string{"v.0", "v.1"})
		if other, ok := seen[Readable(key)]; ok || !strings.HasPrefix(Readable(key), "0, ") {
			t.Errorf("%q has the key %s, as has %q", value, Readable(key), other)
		}
		seen[Readable(key)] = value
	}
}

func TestPathsInRealPayloads(t *testing.T) {
	for _, c := range []struct{ sample, path, want string }{
		{"laravel", "data.command.tenantId", "42"},
		{"laravel", "data.command.customer", `App\Customer(7,"sqlite")`},
		{"laravel", "data.commandName", `App\Import`},
		{"laravel", "data.comand.id", `data has no "comand"; it has batchId, command, commandName`},
		{"laravel", "timeout.a", "timeout is null"},
		{"symfony", "body.message.name", "Zoë"},
		{"symfony", "headers.0", "headers has no fields"},
		{"symfony-base64", "body.message.name", `"\xff"`},
	} {
		if got := tried(sample(t, c.sample), c.path); got != c.want {
			t.Errorf("%s of %s is %s, want %s", c.path, c.sample, got, c.want)
		}
	}
}

func TestAnUnreadableValueIsNotTakenForAMissingOne(t *testing.T) {
	for value, want := range map[string]bool{
		`null`: true, `7`: true, `{}`: true, `[ ]`: true, `[null]`: true, `"a:0:{}"`: true, `"N;"`: true,
		`"eyJpdiI6"`: false, `"C:1:\"M\":1:{x}"`: false, `"a:1:{i:0;R:1;}"`: false,
	} {
		if key, found := AppendKey(nil, []byte(`{"a":1,"v":`+value+`}`), []string{"a", "v.0"}); found != want {
			t.Errorf("a body with %s has the key %q", value, key)
		}
	}
}

func BenchmarkAppendKey(b *testing.B) {
	for _, c := range []struct{ sample, path string }{
		{"laravel", "displayName"},
		{"laravel", "data.command.tenantId"},
		{"laravel", "data.command.customer"},
		{"symfony", "body.message.name"},
	} {
		b.Run(c.sample+"/"+c.path, func(b *testing.B) {
			body, paths, key := sample(b, c.sample), []string{c.path}, make([]byte, 0, 64)
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				if _, found := AppendKey(key, body, paths); !found {
					b.Fatal("no key")
				}
			}
		})
	}
}
