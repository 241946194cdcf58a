package payload

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

func whereOf(t testing.TB, condition string) *Where {
	t.Helper()
	path, value, named := strings.Cut(condition, "=")
	if !named {
		return AnyWhere(condition)
	}
	w, err := NewWhere(path, value)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func sampleBody(t testing.TB, name string) string {
	t.Helper()
	body, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func serializedText(text string) string { return fmt.Sprintf(`s:%d:"%s";`, len(text), text) }

func quotedJSON(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

func laravelWith(command string) string {
	return `{"uuid":"47110000-4711-4711-a711-000000004711","displayName":"Job","job":"x","data":{"command":` + quotedJSON(command) + `}}`
}

type whereCase struct{ body, found, missed string } // conditions, with spaces between them

func whereCases(t testing.TB) []whereCase {
	var symfony struct{ Body string }
	if err := json.Unmarshal([]byte(sampleBody(t, "symfony")), &symfony); err != nil {
		t.Fatal(err)
	}
	return []whereCase{
		{
			sampleBody(t, "laravel"),
			`tenantId=42 tenantId="42" mode=full options.mode=full data.command.tenantId=42 customer=7 customer.id=7 id=7 x|tenantId=42 ` +
				`file=imports/Zoë.csv customer=App\Customer(7,"sqlite") options=["mode":"full"] failOnTimeout=false batchId=null 42 7 full`,
			`tenantId=4 tenantId=420 tenantid=42 Id=42 customer=42 customer=sqlite options=full command.mode=full file=Zoë.csv ` +
				`failOnTimeout="false" customer=App\Customer(8,"sqlite") 16 45 e0df ful tenantId`,
		},
		{sampleBody(t, "symfony"), `name=Zoë failures=0 message.name=Zoë body.message.followUps=0 Zoë`, `name=Zo failures=1 stamps.name=Zoë 36`},
		{sampleBody(t, "symfony-base64"), `failures=0 0`, `failures=1 name=0 1`},
		{symfony.Body, `name=Zoë`, `name=0`},
		{base64.StdEncoding.EncodeToString([]byte(symfony.Body)), `name=Zoë`, `name=0`},
		{
			`{"body":"{\"orderId\":4711,\"to\":[\"a\\\/b\"]}","headers":{"X":"[{\"flattenException\":{\"line\":17},\"retryCount\":2}]"}}`,
			`orderId=4711 to=a/b to.0=a/b retryCount=2 4711`, `orderId=471 to.1=a/b line=17 17`,
		},
		{laravelWith(`O:3:"Job":2:{s:7:"orderId";i:47110;s:5:"other";i:4711;}`), `orderId=47110 other=4711`, `orderId=4711`},
		{laravelWith(`O:3:"Job":2:{s:7:"orderId";i:-4711;s:9:"myorderId";s:6:"4711.5";}`), `orderId=-4711`, `orderId=4711 4711`},
		{laravelWith(`O:3:"Job":1:{s:7:"chained";a:1:{i:0;` + serializedText(`O:4:"Next":1:{s:7:"orderId";s:4:"4711";}`) + `}}`), `orderId=4711 chained.orderId=4711`, `chained=4711`},
		{
			`O:3:"Job":6:{s:1:"a";O:1:"A":1:{s:1:"n";d:5;}s:1:"b";r:2;s:1:"e";E:12:"App\Suit:Ace";s:1:"t";b:1;s:3:"ids";a:2:{i:0;i:8;i:5;i:9;}s:1:"s";s:0:"";}`,
			`b.n=5 n=5.0 e=Ace e=Suit::Ace e=App\Suit::Ace t=true ids=9 ids.5=9 s="" Ace`, `b=5 e=Rank::Ace e=Suit t=1 t=false ids=5 ids.1=9 a=""`,
		},
		{`{"context":{"tenant":"i:42;"}}`, `tenant=42`, `tenant=4`},
		{" {\n\t\"a\" : [\n1.50,\n{ \"\\u0062\" : \"\\u0034\\u0032\" } ] }\n", `a=1.50 b=42 a.1.b=42 a={"\u0062":"\u0034\u0032"}`, `a=1.5 a=42 a=1 a={"b":1}`},
		{`{"a":1,"b":`, ``, `a=1 1`},
		{`a=1`, ``, `a=1`},
		{`a:1:{s:1:"a";R:1;}`, ``, `a.a.a=1 a=[]`},
	}
}

func TestWhereComparesWholeValues(t *testing.T) {
	for _, c := range whereCases(t) {
		for want, conditions := range map[bool]string{true: c.found, false: c.missed} {
			for condition := range strings.FieldsSeq(conditions) {
				if whereOf(t, condition).In([]byte(c.body)) != want {
					t.Errorf("%s in %s: want %t", condition, c.body, want)
				}
			}
		}
	}
}

func TestWhereRulesOtherOrdersOutWithoutParsing(t *testing.T) {
	body := []byte(laravelWith(`O:3:"Job":3:{s:7:"orderId";i:47110;s:5:"other";i:1;s:2:"to";s:3:"ada";}`))
	for _, condition := range []string{"orderId=4711", "orderId=1", "to=1", "missing=1", "711", "3"} {
		if whereOf(t, condition).hint.mayBeIn(body) {
			t.Errorf("%s has the body parsed", condition)
		}
	}
}

func TestWhereEndsOnReferencesToReferences(t *testing.T) {
	const levels = 60
	body := fmt.Sprintf(`a:%d:{i:0;a:1:{i:0;i:1;}`, levels+2)
	for i := range levels {
		target := 2
		if i > 0 {
			target = i + 3
		}
		body += fmt.Sprintf(`i:%d;a:2:{i:0;R:%d;i:1;R:%[2]d;}`, i+1, target)
	}
	if body += `s:1:"x";i:2;}`; whereOf(t, "0=2").In([]byte(body)) || !whereOf(t, "0|x=2").In([]byte(body)) {
		t.Error("a value after the references was judged wrongly")
	}
}

// The hint must never rule out what the walk would find.
func FuzzWhere(f *testing.F) {
	for _, c := range whereCases(f) {
		for condition := range strings.FieldsSeq(c.found + " " + c.missed) {
			f.Add([]byte(c.body), condition)
		}
	}
	f.Fuzz(func(t *testing.T, body []byte, condition string) {
		w := AnyWhere(condition)
		if path, value, named := strings.Cut(condition, "="); named {
			var err error
			if w, err = NewWhere(path, value); err != nil {
				return
			}
		}
		unhinted := *w
		unhinted.hint = hint{}
		if got := w.In(body); got != unhinted.In(body) && !strings.Contains(string(body[min(len(body), 10):]), base64EnvelopeStart) {
			t.Errorf("%q in %q: %t only with the hint", condition, body, got)
		}
	})
}

func BenchmarkWhere(b *testing.B) {
	body := []byte(strings.Replace(sampleBody(b, "laravel"), `"delay"`, `"pad":"`+strings.Repeat("lorem 1 ipsum, ", 20)+`","delay"`, 1))
	for _, condition := range []string{"tenantId=4711", "tenantId=7", "customer=42", "4711", "ada@example.com", "tenantId=42"} {
		b.Run(condition, func(b *testing.B) {
			w := whereOf(b, condition)
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				w.In(body)
			}
		})
	}
}
