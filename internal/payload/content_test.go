package payload

import (
	"fmt"
	"strings"
	"testing"
)

func TestContent(t *testing.T) {
	const inner = `O:1:"B":1:{s:1:"n";i:1;}`
	for _, c := range []struct{ body, summary, json string }{
		{`plain text`, "", ""},
		{`{"job":"App\\Mail@send","data":{"to": "ada"}}`, `{"to":"ada"}`, ""},
		{`{"body":"{\"to\": 7}","headers":{"type":"Sms"}}`, `{"to":7}`, `{"to": 7}`},
		{
			"O:1:\"A\":4:{s:5:\"\x00*\x00to\";s:4:\"Zoë\";s:3:\"ids\";a:2:{i:0;i:7;i:1;b:1;}s:5:\"queue\";s:1:\"q\";s:1:\"x\";d:INF;}",
			"to: Zoë, ids: 7, true, x: INF", `{"(class)":"A","to":"Zoë","ids":[7,true],"queue":"q","x":"INF"}`,
		},
		{`O:1:"A":2:{s:1:"e";E:12:"App\Suit:Ace";s:2:"me";r:1;}`, "e: Suit::Ace", `{"(class)":"A","e":"App\\Suit::Ace","me":"(a reference)"}`},
		{`O:1:"A":1:{s:1:"p";C:5:"Money":3:{xyz}}`, "p: xyz", `{"(class)":"A","p":{"(class)":"Money","(data)":"xyz"}}`},
		{
			fmt.Sprintf(`O:1:"A":1:{s:7:"chained";a:1:{i:0;s:%d:"%s";}}`, len(inner), inner),
			"", `{"(class)":"A","chained":[{"(class)":"B","n":1}]}`,
		},
	} {
		body := []byte(c.body)
		content := Open(body)
		if text, _ := content.JSON(1000); text != c.json || content.Summary(100) != c.summary || content.Err != nil {
			t.Errorf("%q has the summary %q and the JSON %s, %v", c.body, content.Summary(100), text, content.Err)
		}
		if string(body) != c.body {
			t.Errorf("%q has become %q", c.body, body)
		}
	}
}

func TestContentIsCutBetweenCharacters(t *testing.T) {
	content := Open([]byte(`O:1:"A":1:{s:1:"s";s:40:"` + strings.Repeat("é", 20) + `";}`))
	if got := content.Summary(8); got != "s: éé…" {
		t.Errorf("the summary is %q", got)
	}
	if got, cut := content.JSON(23); got != `{"(class)":"A","s":"é` || !cut {
		t.Errorf("the JSON is %q, cut: %t", got, cut)
	}
}
