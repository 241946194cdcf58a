package filter

import (
	"os"
	"strings"
	"testing"

	"beanpole/internal/payload"
	"beanpole/tube"
)

const sampleUUID = "81c31e2a-e0df-4e42-bb18-4d5aebc635c0"

func sample(t testing.TB) []byte {
	t.Helper()
	body, err := os.ReadFile("../testdata/laravel.json")
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func parsed(t testing.TB, text string) *Filter {
	t.Helper()
	f, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return &f
}

func TestLiveAndFinishedJobs(t *testing.T) {
	const (
		live = 1 << iota
		finished
		bodiless // finished, and its body is gone
		all      = live | finished | bodiless
		now      = 70 * tube.Second
	)
	job := &tube.Job{ID: 17, Tube: "emails", Origin: "urgent", Keys: tube.Keys{Group: "42, west"}, Created: 10 * tube.Second}
	end := &End{At: 60 * tube.Second, Outcome: payload.Failed, Class: []byte(`App\Import`), Story: []byte(sampleUUID), Reason: []byte("No order 4711.")}
	for text, want := range map[string]int{
		"where=tenantId=42 where=customer%20=%207": live | finished,
		"where=tenantId=42 where=customer=8":       0,
		"where=tenantId=4 where=customer=7":        0,
		"since=1m":                                 all,
		"since=10":                                 finished | bodiless,
		"since=9":                                  0,
		"outcome=failed":                           finished | bodiless,
		"outcome=deleted":                          0,
		"uuid=" + strings.ToUpper(sampleUUID):      all,
		"uuid=81c31e2a":                            0,
		"tube=emails id=17":                        all,
		"tube=email":                               0,
		"id=1":                                     0,
		"state=ready":                              live,
		"state=buried":                             0,
		"state=finished":                           finished | bodiless,
		"class=Import":                             all,
		"grep=tenantId:%2042":                      live | finished,
		"grep=Customer%20#7":                       live | finished,
		"grep=Customer%20#42":                      0,
		"grep=No%20order":                          finished | bodiless,
		"grep=2,%20we":                             all,
		"grep=urgent":                              all,
		"grep=urge":                                0,
		"grep=emails":                              0,
		"word=42":                                  live | finished,
		"word=4":                                   0,
		"word=e0df":                                0,
		"word=4711":                                finished | bodiless,
		"word=471":                                 0,
		"word=#17":                                 all,
		"word=Import":                              all,
		"word=emails":                              all,
		"word=" + sampleUUID:                       all,
	} {
		f, got := parsed(t, text), 0
		if matches(f, job, sample(t)) {
			got |= live
		}
		for kind, body := range map[int][]byte{finished: sample(t), bodiless: nil} {
			if f.MatchEnd(job, end, now) && f.MatchBody(job, end, body, payload.Level) {
				got |= kind
			}
		}
		if again := parsed(t, f.String()); got != want || again.String() != f.String() {
			t.Errorf("%s, or %s: got %03b, want %03b", text, again, got, want)
		}
	}
}

func TestGrepFindsATubeOnlyWhereRowsShowIt(t *testing.T) {
	f, job := parsed(t, "grep=mail"), &tube.Job{Tube: "emails"}
	if f.AcrossTubes(); !matches(f, job, nil) {
		t.Error("the tube was not found")
	}
	if parsed(t, "grep=west").MatchBody(&tube.Job{Keys: tube.Keys{Group: "west"}}, nil, nil, payload.Level-1) {
		t.Error("a row was read below the level for that")
	}
}

func TestAWordInPlainText(t *testing.T) {
	for body, want := range map[string]bool{
		"4711": true, "ship order:4711.": true, "[info] 4711\n": true,
		"47110": false, "4711.5": false, "0000-4711-0000": false, `["no 4711"]`: false, `a:1:{i:4711;N;}`: false,
	} {
		if matches(parsed(t, "word=4711"), &tube.Job{}, []byte(body)) != want {
			t.Errorf("%q: want %t", body, want)
		}
	}
}

func TestLaterConditionsNameTheirFaults(t *testing.T) {
	for text, want := range map[string]string{
		"where=orderId":                 "where: want PATH=VALUE",
		"where=orderId=":                "the empty string is",
		"where=orderId==1":              "the only comparison",
		"where=orderId!=1":              "the only comparison",
		"where==1":                      "want a name or a path",
		"where=a..b=1":                  "want a name or a path",
		strings.Repeat("where=a=1 ", 9): "more than 8 times",
		"outcome=broken":                "want succeeded, failed",
		"state=done":                    "want one of ready,",
		"since=yesterday":               "since: want whole seconds",
		"word=%20":                      "more than spaces",
		"where=" + strings.Repeat("a.", 70) + "a=1":                  "at most 32 names",
		strings.Repeat("where=a="+strings.Repeat("%25", 500)+" ", 3): "together take more",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func TestAMissAllocatesNothing(t *testing.T) {
	job, end, body := &tube.Job{ID: 1}, &End{Reason: []byte("Declined")}, sample(t)
	for _, text := range []string{"where=tenantId=4711", "word=4711", "word=SendInvoice", "grep=4711", "grep=tenantId:%204711"} {
		if f := parsed(t, text); testing.AllocsPerRun(10, func() { f.MatchBody(job, end, body, payload.Level) }) != 0 {
			t.Errorf("%s allocates", text)
		}
	}
}

var misses = []string{"where=tenantId=4711", "where=customer=42", "word=4711", "word=SendInvoice", "grep=4711", "grep=tenantId:%204711", "class=SendInvoice", "uuid=x"}

func BenchmarkMiss(b *testing.B) {
	for _, text := range misses {
		b.Run(text, func(b *testing.B) {
			f, job, body := parsed(b, text), &tube.Job{ID: 1}, sample(b)
			b.ReportAllocs()
			for b.Loop() {
				matches(f, job, body)
			}
		})
	}
}
