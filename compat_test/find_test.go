package compat_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/cli/client"
	"beanpole/internal/test/testbed"
)

func (s service) find(t *testing.T, args ...string) (jobs []client.Found) {
	t.Helper()
	out, err := exec.Command(testbed.Binary(t), append([]string{"find", "--json", "--server", s.addr}, args...)...).Output()
	if err != nil || json.Unmarshal(out, &jobs) != nil {
		t.Fatalf("find %q printed %q: %v", args, out, err)
	}
	return jobs
}

// expectFound takes arguments with | between them, and the ids that they must find.
func (s service) expectFound(t *testing.T, searches map[string]string) {
	t.Helper()
	for args, want := range searches {
		var ids []uint64
		for _, job := range s.find(t, strings.Split(args, "|")...) {
			ids = append(ids, job.ID)
		}
		if slices.Sort(ids); fmt.Sprint(ids) != want {
			t.Errorf("%s found %v, want %s", args, ids, want)
		}
	}
}

func TestFindKnowsLaravelsJobs(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s, app := php.serveKinds(t, "")
		app.eval(`require "testdata/keys/Import.php";
			dispatch(new Report(4711));
			dispatch(new Report(47110, "4711 and more"));
			app("events")->listen(OrderPaid::class, SendReceipt::class);
			event(new OrderPaid("4711"));
			Queue::pushOn("other", new \Illuminate\Mail\SendQueuedMailable((new ReceiptMail(4711))->to("ada@example.com")));
			Queue::pushOn("other", new Import("Zoë.csv", 42, ["mode" => "full"], Customer::withId(4711)));
			Queue::pushOn("other", (new Report(1))->chain([new Report(4711)]));`)
		searches := map[string]string{
			"--where|customerId=4711": "[1 3 4 6]", "4711": "[1 3 4 5 6]", "--where|customer=4711": "[5]", "--where|customer.id=4711": "[5]",
			"--where|tenantId=42|--where|mode=full": "[5]", "Zoë.csv": "[5]", "--where|to.address=ada@example.com": "[4]",
			"--grep|Customer #4711": "[5]", "SendReceipt": "[3]", s.find(t, "--id", "3")[0].Story: "[3]",
		}
		s.expectFound(t, searches)
		app.work()
		s.expectFound(t, map[string]string{"--where|customerId=4711": "[1 3 4 6]", "4711|--state|finished": "[1 3]"})
	})
}

func TestFindKnowsSymfonysMessages(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		t.Parallel()
		s := serve(t)
		// A name that is not UTF-8 makes Symfony encode the envelope in base64.
		runToSuccess(t, exec.Command(php.interpreter, "testdata/recipes/messenger.php", s.addr, "4711:1", "47110:0", `Zoë's "a\b"`, "\xff:4711", "1"))
		s.expectFound(t, map[string]string{
			"--where|name=4711": "[1 5]", "--where|failures=4711": "[4]", "4711": "[1 4 5]", `--where|name=Zoë's "a\b"`: "[3]",
			"--where|retryCount=1": "[5]", "--grep|failures: 4711": "[4]",
		})
	})
}
