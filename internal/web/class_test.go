package web

import "testing"

const (
	laravel4Job = `{"job":"App\\SendEmail@send","data":{"to":"ada"}}`
	// The command and one of its values serialize themselves, and nothing else names the class.
	customJob = `{"job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"command":"C:8:\"App\\Sync\":58:{a:2:{s:5:\"price\";C:5:\"Money\":8:{i:5;\u20ac}}s:5:\"after\";i:7;}}"}}`
)

func TestClassOfOlderAndPlainerPayloads(t *testing.T) {
	for body, want := range map[string]string{
		laravel4Job:                       `Laravel App\SendEmail`,
		customJob:                         `Laravel App\Sync`,
		`{"job":"SendEmail","data":""}`:   "Laravel SendEmail",
		`{"job":"\\App\\Go","data":null}`: `Laravel App\Go`,
		`{"job":"mailer@handleQueuedMessage","data":[]}`:      "Laravel mailer",
		`{"job":"a@b","data":{"command":"O:3:\"Old\":0:{}"}}`: "Laravel Old",
		`C:11:"ArrayObject":21:{x:i:0;a:0:{};m:a:0:{}}`:       "PHP ArrayObject",
		`O:8:"App\Mail":0:{}`:                                 `PHP App\Mail`,

		`{"job":"resize","data":{}}`:          " ",
		`{"job":"Night shift","data":{}}`:     " ",
		`{"job":"ada@example.com","data":{}}`: " ",
		`{"job":"Engineer"}`:                  " ",
		`C:\Users\ada`:                        " ",
	} {
		if framework, class := classOf([]byte(body)); framework+" "+class != want {
			t.Errorf("%s is a %q %q, want %s", body, framework, class, want)
		}
	}
}
