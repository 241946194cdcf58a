package payload_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"beanpole/internal/payload"
)

func TestDependentsOf(t *testing.T) {
	job := func(command, moreData, moreFields string) string {
		quoted, _ := json.Marshal(command)
		return fmt.Sprintf(`{"job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"commandName":"App\\Job","command":%s%s}%s}`, quoted, moreData, moreFields)
	}
	with := func(property, value string) string {
		return job(fmt.Sprintf(`O:7:"App\Job":1:{s:%d:"%s";%s}`, len(property), property, value), "", "")
	}
	lockOf := func(class string) string {
		name := "laravel_unique_job:" + class + ":7"
		return fmt.Sprintf(`,"illuminate:log:context":{"data":[],"hidden":{"laravel_unique_job_key":%q}}`, fmt.Sprintf(`s:%d:"%s";`, len(name), name))
	}
	const encrypted = "eyJpdiI6IiJ9"
	none, batch, lock := payload.Dependents{}, payload.Dependents{Batch: true}, payload.Dependents{UniqueLock: true}
	for body, want := range map[string]payload.Dependents{
		with("batchId", `s:1:"b";`):                                   batch,
		with("batchId", `N;`):                                         none,
		with("batchId", `i:1234;`):                                    none,
		with("order", `a:1:{s:7:"batchId";i:7;}`):                     none,
		with("uniqueLockOwner", `s:1:"o";`):                           lock,
		with("uniqueLockOwner", `s:0:"";`):                            none,
		with("uniqueFor", `i:0;`):                                     lock,
		with("uniqueFor", `N;`):                                       none,
		job(encrypted, `,"batchId":"b"`, ""):                          batch,
		job(encrypted, `,"batchId":null`, ""):                         none,
		job(encrypted, "", lockOf(`App\Job`)):                         lock,
		job(encrypted, "", lockOf(`App\JobOfAParent`)):                none,
		job(encrypted, "", `,"illuminate:log:context":{"hidden":[]}`): none,
		job(encrypted, `,"batchId":"b"`, lockOf(`App\Job`)):           {Batch: true, UniqueLock: true},
		`{"job":"resize","data":{"batchId":"b"}}`:                     none,
		`O:3:"Job":1:{s:7:"batchId";s:1:"b";}`:                        none,
		``:                                                            none,
	} {
		if got := payload.DependentsOf([]byte(body)); got != want {
			t.Errorf("%s shows %+v, want %+v", body, got, want)
		}
	}
}
