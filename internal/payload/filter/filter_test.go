package filter

import (
	"strings"
	"testing"

	"beanpole/internal/payload"
	"beanpole/tube"
)

func matches(f *Filter, job *tube.Job, body []byte) bool {
	return f.MatchHead(job, 70*tube.Second) && f.MatchBody(job, nil, body, payload.Level)
}

func TestMatch(t *testing.T) {
	job := &tube.Job{ID: 7, Origin: "mail", Keys: tube.Keys{Group: `"a, b"`}, Created: 10 * tube.Second}
	body := []byte(`{"displayName":"App\\Jobs\\SendMail","job":"x","data":{"to":"50% of a+b"}}`)
	for text, want := range map[string]bool{
		"":                               true,
		"grep=50%25%20of%20a+b":          true,
		"grep=sendmail":                  false,
		`class=App\Jobs\SendMail`:        true,
		`class=\App\Jobs\SendMail`:       true,
		`class=App\\Jobs\\SendMail`:      true,
		"class=App/Jobs/SendMail":        true,
		"class=AppJobsSendMail":          true,
		`class=jobs\sendmail`:            true,
		"class=SendMail::class":          true,
		"class=Mail":                     false,
		"class=Send":                     false,
		`class=\SendMail`:                false,
		`class=Other\SendMail`:           false,
		"class=AppJobsSendMails":         false,
		"origin=mail":                    true,
		"origin=*":                       true,
		"origin=mai":                     false,
		`group="a,%20b"`:                 true,
		"group=-":                        false,
		"older-than=1m":                  true,
		"older-than=61":                  false,
		"up-to-id=7":                     true,
		"up-to-id=6":                     false,
		"up-to-id=0":                     false,
		" class=SendMail  grep=of ":      true,
		"class=SendMail grep=off":        false,
		"class=Other grep=of":            false,
		"origin=mail grep=of up-to-id=1": false,
	} {
		f, err := Parse(text)
		if err != nil || matches(&f, job, body) != want {
			t.Errorf("%s: want %t; error %v", text, want, err)
		}
	}
	for _, text := range []string{"origin=*", "group=-", "class=A"} {
		if f, _ := Parse(text); matches(&f, &tube.Job{}, nil) {
			t.Errorf("%s matches a job that has none", text)
		}
	}
}

func TestAClassMatchesByEachNameFromItsLevelOn(t *testing.T) {
	const (
		renamed    = `{"displayName":"Mail for Ada","job":"x","data":{"commandName":"App\\SendMail"}}`
		backburner = `{"class":"Mail::Sender","args":[7]}`
		never      = payload.Level + 1
	)
	for _, c := range []struct {
		body, class string
		from        int
	}{
		{renamed, "Mail for Ada", 2},
		{renamed, "SendMail", 3},
		{renamed, `\App\SendMail`, 3},
		{renamed, "Mail", never},
		{`O:13:"app\jobs\Send":0:{}`, "Send", 2},
		{`{"class":"app\\jobs\\Send","to":7}`, "Send", 3},
		{backburner, "Mail::Sender", 3},
		{backburner, "Sender", 3},
		{backburner, "Mail", never},
		{`{"class":"economy","seat":7}`, "economy", 3},
	} {
		var f Filter
		if err := f.Set(Class, c.class); err != nil {
			t.Fatal(err)
		}
		for level := 2; level <= payload.Level; level++ {
			if got := f.MatchBody(&tube.Job{}, nil, []byte(c.body), level); got != (level >= c.from) {
				t.Errorf("at level %d, %s matches %s: %t", level, c.class, c.body, got)
			}
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"grep=":                            "grep: must not be empty",
		"grep=a grep=b":                    "grep: given more than once",
		"grep=two words":                   "want KEY=VALUE",
		"colour=red":                       "the keys are grep, class,",
		"grep=50%":                         "grep: want two hexadecimal digits",
		"grep=" + strings.Repeat("x", 513): "grep: want at most 512 bytes",
		`class=\`:                          "class: want a class",
		`class=App\`:                       "class: want a class",
		"class=%20":                        "class: want a class",
		"origin=a*":                        "origin: want a tube's name",
		"older-than=-1":                    "older-than: want whole seconds",
		"older-than=soon":                  "older-than: want whole seconds",
		"up-to-id=-1":                      "up-to-id: want a job's id",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func TestAnyTextTravelsAsOneLine(t *testing.T) {
	var all []byte
	for b := range 256 {
		all = append(all, byte(b))
	}
	var f Filter
	if f.Set(Grep, string(all)) != nil || f.Set(Group, "a b=c") != nil {
		t.Fatal("a value was refused")
	}
	text := f.String()
	if again, err := Parse(text); err != nil || again.values != f.values || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		t.Errorf("%q came back as %q, %v", text, again.values, err)
	}
}
