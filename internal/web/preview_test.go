package web

import (
	"reflect"
	"strings"
	"testing"
)

const laravelJob = `{"uuid":"1","displayName":"App\\Jobs\\Mail","id":12345678901234567890,"tags":[],` +
	`"job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"commandName":"App\\Jobs\\Mail",` +
	`"command":"O:13:\"App\\Jobs\\Mail\":2:{s:5:\"\u0000*\u0000to\";s:4:\"Zoë\";s:3:\"ids\";a:2:{i:0;i:7;i:1;b:1;}}"}}`

// Symfony's PHP serializer, on a message in UTF-8 and on a binary one.
const (
	symfonyJob       = `{"body":"O:36:\\\"Symfony\\\\Component\\\\Messenger\\\\Envelope\\\":2:{s:44:\\\"\\0Symfony\\\\Component\\\\Messenger\\\\Envelope\\0stamps\\\";a:0:{}s:45:\\\"\\0Symfony\\\\Component\\\\Messenger\\\\Envelope\\0message\\\";O:15:\\\"App\\\\Message\\\\Sms\\\":1:{s:4:\\\"text\\\";s:2:\\\"hi\\\";}}","headers":[]}`
	symfonyBinaryJob = `{"body":"TzozNjpcIlN5bWZvbnlcXENvbXBvbmVudFxcTWVzc2VuZ2VyXFxFbnZlbG9wZVwiOjI6e3M6NDQ6XCJcMFN5bWZvbnlcXENvbXBvbmVudFxcTWVzc2VuZ2VyXFxFbnZlbG9wZVwwc3RhbXBzXCI7YTowOnt9czo0NTpcIlwwU3ltZm9ueVxcQ29tcG9uZW50XFxNZXNzZW5nZXJcXEVudmVsb3BlXDBtZXNzYWdlXCI7TzoxNTpcIkFwcFxcTWVzc2FnZVxcU21zXCI6MTp7czo0OlwidGV4dFwiO3M6MTpcIv9cIjt9fQ==","headers":[]}`
)

func TestClassOf(t *testing.T) {
	for body, want := range map[string]string{
		laravelJob: `Laravel App\Jobs\Mail`,
		`{"body":"{}","headers":{"type":"App\\Message\\Sms"}}`: `Symfony App\Message\Sms`,
		symfonyJob:       `Symfony App\Message\Sms`,
		symfonyBinaryJob: `Symfony App\Message\Sms`,

		`{"displayName":"Ada Lovelace"}`: " ",
		`{"headers":{"type":"text"}}`:    " ",
		`{"displayName":7}`:              " ",
		`["displayName"]`:                " ",
		"":                               " ",
	} {
		if framework, class := classOf([]byte(body)); framework+" "+class != want {
			t.Errorf("%s is a %q %q, want %s", body, framework, class, want)
		}
	}
}

func TestPreview(t *testing.T) {
	long := "x" + strings.Repeat("é", shownText)
	for body, want := range map[string]preview{
		"":         {Format: "text"},
		"a\tb\r\n": {Format: "text", Text: "a\tb\r\n", Shown: 5},
		"[1]":      {Format: "json", Text: "[1]", Shown: 3},
		"[1":       {Format: "text", Text: "[1", Shown: 2},
		"a\x1b":    {Format: "binary", Text: "00000000  61 1b" + strings.Repeat(" ", 45) + "|a.|\n", Shown: 2},
		"a\xff":    {Format: "binary", Text: "00000000  61 ff" + strings.Repeat(" ", 45) + "|a.|\n", Shown: 2},
		long:       {Format: "text", Text: long[:shownText-1], Shown: shownText - 1},
	} {
		want.Size = len(body)
		if got := previewOf([]byte(body)); !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q is shown as %d bytes of %s, %.100q", body, got.Shown, got.Format, got.Text)
		}
	}
}
