package payload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// laravelPayload returns the body of a job with some serialized properties.
func laravelPayload(uuid, class string, properties ...string) []byte {
	command, _ := json.Marshal(fmt.Sprintf(`O:%d:"%s":%d:{%s}`, len(class), class, len(properties), strings.Join(properties, "")))
	return fmt.Appendf(nil, `{"uuid":%q,"displayName":%[2]q,"job":"%[3]s","retryUntil":null,"data":{"commandName":%[2]q,"command":%[4]s},"createdAt":%[1]s}`,
		uuid, class, objectHandler, command)
}

func replaced(body []byte, old, with string) []byte {
	return bytes.Replace(body, []byte(old), []byte(with), 1)
}

func listener(uuid, method, event string) []byte {
	return laravelPayload(uuid, listenerClass, phpText("method")+phpText(method), phpText("data")+"a:1:{i:0;"+objectWith(event, "i:1;")+"}")
}

func notification(uuid, channel string) []byte {
	return laravelPayload(uuid, notificationClass, id1, phpText("channels")+"a:1:{i:0;"+phpText(channel)+"}")
}

const id1, id2, fileA, fileB = `s:2:"id";i:1;`, `s:2:"id";i:2;`, `s:4:"file";s:1:"a";`, `s:4:"file";s:1:"b";`

var (
	firstJob, secondJob = laravelPayload("1", "A", id1), laravelPayload("2", "A", id1)

	byID      = []string{"data.command.id"}
	byEvent   = []string{"data.command.data.0.v"}
	byMissing = []string{"data.commandName", "data.command.missing"}
)

var duplicateCases = []struct {
	name  string
	paths []string
	a, b  []byte
	equal bool
}{
	{"two dispatches", nil, firstJob, secondJob, true},
	{"traced dispatches", nil, firstJob, replaced(secondJob, "{", `{"telescope_uuid":"x","sentry_publish_time":1.5,`), true},
	{"another property", nil, firstJob, laravelPayload("2", "A", id2), false},
	{"a package's field", nil, firstJob, replaced(secondJob, "{", `{"tenant":7,`), false},
	{"a later deadline", nil, firstJob, replaced(secondJob, `Until":null`, `Until":9`), false},
	{"a handler's name", nil, []byte(`{"uuid":"1","displayName":"A","job":"A@b","maxTries":null}`), []byte(`{"uuid":"2","displayName":"A","job":"A@b","maxTries":null}`), true},
	{"a uuid that is not Laravel's", nil, []byte(`{"uuid":"1","job":"Resize","data":{}}`), []byte(`{"uuid":"2","job":"Resize","data":{}}`), false},
	{"plain text", nil, []byte("a"), []byte("a"), true},

	{"one id", byID, laravelPayload("1", "A", id1, fileA), laravelPayload("2", "A", id1, fileB), true},
	{"an id as text", byID, firstJob, laravelPayload("2", "A", `s:2:"id";s:1:"1";`), true},
	{"another id", byID, firstJob, laravelPayload("2", "A", id2), false},
	{"another displayName", byID, firstJob, replaced(secondJob, `"displayName":"A"`, `"displayName":"B"`), false},
	{"another class of that name", byID, firstJob, replaced(secondJob, `"commandName":"A"`, `"commandName":"B"`), false},
	{"one id, and a later deadline", byID, replaced(firstJob, `Until":null`, `Until":8`), replaced(secondJob, `Until":null`, `Until":9`), false},
	{"one id and deadline", byID, replaced(firstJob, `Until":null`, `Until":9`), replaced(secondJob, `Until":null`, `Until":9`), true},
	{"another JSON class", []string{"id"}, []byte(`{"class":"SendMail","id":42}`), []byte(`{"class":"Refund","id":42}`), false},
	{"one JSON class", []string{"id"}, []byte(`{"class":"Refund","id":42}`), []byte(`{"id":42,"class":"Refund"}`), true},
	{"a lock in the context", byID, firstJob, replaced(secondJob, "{", `{"illuminate:log:context":{"hidden":{"laravel_unique_job_key":"k"}},`), false},
	{"another context", byID, firstJob, replaced(secondJob, "{", `{"illuminate:log:context":{"data":{"a":"k"}},`), true},
	{"one listener", byEvent, listener("1", "handle", "Paid"), listener("2", "handle", "Paid"), true},
	{"another method", byEvent, listener("1", "handle", "Paid"), listener("2", "audit", "Paid"), false},
	{"another event", byEvent, listener("1", "handle", "Paid"), listener("2", "handle", "Refunded"), false},
	{"one channel", byID, notification("1", "mail"), notification("2", "mail"), true},
	{"another channel", byID, notification("1", "mail"), notification("2", "sms"), false},
	{"another serialized class", []string{"v"}, []byte(objectWith("A", "i:1;")), []byte(objectWith("B", "i:1;")), false},
	{"another Ruby class", []string{"args.0"}, []byte(`{"class":"A","args":[1]}`), []byte(`{"class":"B","args":[1]}`), false},
	{"one Ruby class", []string{"args.0"}, []byte(`{"class":"A","args":[1,2]}`), []byte(`{"class":"A","args":[1,3]}`), true},

	{"a missing value, and equal jobs", byMissing, firstJob, secondJob, true},
	{"a missing value, and other jobs", byMissing, firstJob, laravelPayload("2", "A", id2), false},
	{"a null", []string{"a", "b"}, []byte(`{"a":1,"b":null,"c":1}`), []byte(`{"a":1,"b":null,"c":2}`), false},
	{"no value", []string{"missing"}, firstJob, secondJob, false},
	{"a missing alternative", []string{"a.b|c"}, []byte(`{"a":1,"c":1}`), []byte(`{"a":2,"c":1}`), true},
	{"an unreadable alternative", []string{"a.b|c"}, []byte(`{"a":"x","c":1}`), []byte(`{"a":"y","c":1}`), false},
}

func TestWhichJobsAreDuplicates(t *testing.T) {
	for _, c := range duplicateCases {
		a, b := Identify(c.a, c.paths, Level), Identify(c.b, c.paths, Level)
		if equal := a.Comparable() && a == b; equal != c.equal {
			t.Errorf("%s: duplicates: %t", c.name, equal)
		}
	}
}

func TestSymfonyMessagesOfDifferentClassesAreNoDuplicates(t *testing.T) {
	of := func(class string) Identity {
		return Identify(sent(t, envelopeOf("a:0:{}", objectWith(class, "i:1;"))), []string{"body.message.v"}, Level)
	}
	if a := of("A"); a.Basis != Values || a.ByDelay || a == of("B") {
		t.Errorf("the identity is %+v", a)
	}
}

func TestAJobThatLaravelKeepsTrackOfMustRun(t *testing.T) {
	for property, want := range map[string]bool{
		`s:7:"batchId";s:1:"b";`: true, `s:7:"batchId";N;`: false,
		`s:7:"chained";a:1:{i:0;s:1:"x";}`: true, `s:7:"chained";a:0:{}`: false,
		`s:19:"chainCatchCallbacks";a:0:{}`: true, `s:19:"chainCatchCallbacks";N;`: false,
		`s:13:"debounceOwner";s:1:"o";`: true, `s:13:"debounceOwner";s:0:"";`: false,
		`s:15:"uniqueLockOwner";s:1:"o";`: true, `s:10:"chainQueue";s:1:"q";`: true,
		`s:9:"uniqueFor";i:60;`: true, `s:8:"uniqueId";s:1:"a";`: true, `s:8:"uniqueId";N;`: false,
		`s:1:"a";a:1:{s:7:"batchId";s:1:"b";}`: false, `unreadable`: true,
	} {
		for _, paths := range [][]string{nil, {"displayName"}} {
			if got := Identify(laravelPayload("1", "A", property), paths, Level); (got.Basis == MustRun) != want {
				t.Errorf("by %q, a job with %s has the basis %d", paths, property, got.Basis)
			}
		}
	}
}

func BenchmarkIdentify(b *testing.B) {
	body := sample(b, "laravel")
	for name, paths := range map[string][]string{"whole": nil, "by a property": {"data.command.tenantId"}} {
		for level := 2; level <= Level; level++ {
			b.Run(fmt.Sprint(name, " at level ", level), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if id := Identify(body, paths, level); !id.Comparable() {
						b.Fatal("no key")
					}
				}
			})
		}
	}
}
