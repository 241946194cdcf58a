package compat_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// serveKinds starts a server with a policy for all tubes, and an application that knows
// the classes of testdata/keys/Kinds.php.
func (p phpStack) serveKinds(t *testing.T, policy string) (service, *laravelApp) {
	t.Helper()
	t.Parallel()
	s := serve(t, "--config", testbed.File(t, "kinds.toml", "[[tube]]\nmatch = '*'\n"+policy))
	return s, p.newLaravelApp(t, s.addr, `APP_BOOT=require "testdata/keys/Kinds.php";`)
}

func (s service) expectJobs(t *testing.T, puts, ready, delayed string) {
	t.Helper()
	s.expectStats(t, "stats", map[string]string{"cmd-put": puts, "current-jobs-ready": ready, "current-jobs-delayed": delayed})
}

func TestUniqueMergesLaravelsEqualDispatches(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s, app := php.serveKinds(t, "unique = true")
		app.eval(`Queue::later(3600, new Report(1));
			dispatch(new Report(1));
			dispatch(new Report(2));
			\Illuminate\Support\Carbon::setTestNow("+5 seconds");
			dispatch(new Report(1));
			Queue::later(3600, new Report(1));
			Queue::later(60, new Report(1));
			Queue::createPayloadUsing(fn () => ["tenant" => 7]);
			dispatch(new Report(1));
			dispatch(new Report(1));`)
		s.expectJobs(t, "8", "3", "2")
		app.work()
		app.expectRecord("report 1", "report 2", "report 1")
	})
}

func TestUniqueByRunsLaravelJobsThatDiffer(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s, app := php.serveKinds(t, `unique_by = ["data.commandName", "data.command.customerId|data.command.data.0.customerId"]`)
		app.eval(`foreach ([SendReceipt::class, ShipOrder::class, SendReceipt::class."@audit"] as $listener) {
				app("events")->listen(OrderPaid::class, $listener);
			}
			event(new OrderPaid(42));
			event(new OrderPaid("42"));
			dispatch(new Report(42, " later"))->delay(3600);
			dispatch(new Report(42));
			dispatch(new Report("42", " again"));
			foreach (["a", "b", "a"] as $lacksTheProperty) { dispatch(new ScriptedJob($lacksTheProperty)); }`)
		s.expectJobs(t, "12", "6", "1")
		app.work()
		app.expectRecord("SendReceipt", "ShipOrder", "audit", "report 42", "a#1", "b#1")
	})
}

func TestUniqueRunsEachJobOfABatchOrAChain(t *testing.T) {
	for name, policy := range map[string]string{"unique": "unique = true", "unique_by": `unique_by = "displayName"`} {
		t.Run(name, func(t *testing.T) {
			onEachPHP(t, func(t *testing.T, php phpStack) {
				_, app := php.serveKinds(t, policy)
				app.eval(`use Illuminate\Support\Facades\Bus;
					Bus::batch([new BatchedJob("a"), new BatchedJob("a")])->dispatch();
					Bus::chain([new Report(1), new Report(2)])->dispatch();
					Bus::chain([new Report(1), new Report(2)])->dispatch();`)
				app.work()
				app.expectRecord("a#1", "a#1", "report 1", "report 1", "report 2", "report 2")
				expectEqual(t, app.eval(`echo app("db")->table("job_batches")->value("pending_jobs");`), "0")
			})
		})
	}
}

func TestUniqueByRunsEachLaravelJobThatAnEqualOneCannotStandFor(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s, app := php.serveKinds(t, `unique_by = "data.command.customerId"`)
		app.eval(`dispatch(new Report(1));`)
		crashing := testbed.Dial(t, s.addr)
		crashing.Do("reserve")
		crashing.Expect("release 1 0 0", "RELEASED") // which leaves it no try
		app.eval(`dispatch(new Report(1));
			dispatch(new Report(1));

			\Illuminate\Support\Carbon::setTestNow("-1 hour");
			dispatch(new UrgentReport(2));
			\Illuminate\Support\Carbon::setTestNow();
			dispatch(new UrgentReport(2));

			dispatch(new LockedReport(3, "a"));
			dispatch(new LockedReport(3, "b"));

			dispatch((new Report(4))->chain([new Report(9, "a")]));
			dispatch((new Report(5))->chain([new Report(9, "b")]));`)
		app.work()
		app.expectRecord("report 1", "report 2", "report 3a", "report 3b", "report 4", "report 5", "report 9a", "report 9b")
	})
}

func TestUniqueRunsTheLastDispatchOfADebouncedJob(t *testing.T) {
	_, app := currentPHP.serveKinds(t, `unique_by = "data.command.customerId"`)
	app.eval(`dispatch(new DebouncedReport(1, " stale")); dispatch(new DebouncedReport(1, " fresh"));`)
	app.work()
	app.expectRecord("report 1 fresh")
}

func TestUniqueByKeepsEachChannelAndEncryptedJob(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s, app := php.serveKinds(t, `unique_by = "displayName"`)
		app.eval(`notify(new PaidNotification(1));
			notify(new PaidNotification(1));
			app()->instance("encrypter", new \Illuminate\Encryption\Encrypter(str_repeat("k", 16)));
			dispatch(new SecretReport(1));
			dispatch(new SecretReport(2));`)
		s.expectJobs(t, "6", "4", "0")
	})
}

func TestUniqueLetsAConsoleMoveAJob(t *testing.T) {
	s := serveUniqueBy(t, `"id"`)
	console := testbed.Dial(t, s.addr)
	const body = `{"id":7}`
	original := console.Put(0, 3600, 60, body)
	other := console.Put(0, 0, 60, `{"id":8}`)
	console.Expect("peek-delayed", "FOUND "+original+" 8")
	console.Expect("peek-ready", "FOUND "+other+" 8")
	console.Stats("stats-job " + original)
	copied := console.Put(0, 0, 60, body)
	console.Expect("delete "+original, "DELETED")
	s.crash()
	s.expectStats(t, "stats-job "+copied, map[string]string{"state": "ready"})
}

func TestEachKindOfLaravelJobFindsItsGroupAndClass(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		s, app := php.serveKinds(t, `ordered = true
			group_by = "data.command.customerId|data.command.data.0.customerId|data.command.mailable.customerId|data.command.notification.customerId"`)
		app.eval(`dispatch(new RenamedReport(42));
			app("events")->listen(OrderPaid::class, SendReceipt::class);
			event(new OrderPaid("42"));
			(new ReceiptMail(42))->queue(app("queue"));
			notify(new PaidNotification("42"));`)
		s.expectStats(t, "describe-group default 42", map[string]string{"ready": "5"})
		for class, want := range map[string][]string{
			"Monthly figures": {"1"}, "RenamedReport": {"1"}, "SendReceipt": {"2"}, "CallQueuedListener": {"2"},
			"ReceiptMail": {"3"}, "PaidNotification": {"4", "5"}, "Report": nil,
		} {
			if got := s.idsOfClass(t, class); !slices.Equal(got, want) {
				t.Errorf("the jobs of the class %s are %q, want %q", class, got, want)
			}
		}
	})
}

func (s service) idsOfClass(t *testing.T, class string) (ids []string) {
	t.Helper()
	table := runToSuccess(t, exec.Command(testbed.Binary(t), "jobs", "default", "--class", class, "--server", s.addr))
	for line := range strings.Lines(table) {
		if line[0] >= '0' && line[0] <= '9' {
			ids = append(ids, strings.Fields(line)[0])
		}
	}
	return ids
}

func TestATenantInLaravelsContextNamesItsGroup(t *testing.T) {
	s, app := currentPHP.serveKinds(t, `group_by = "illuminate:log:context.data.tenant"`)
	app.eval(`foreach ([7, "7", "acme"] as $tenant) {
			\Illuminate\Support\Facades\Context::add("tenant", $tenant);
			dispatch(new Report(1));
		}`)
	s.expectStats(t, "describe-group default 7", map[string]string{"ready": "2"})
	s.expectStats(t, "describe-group default acme", map[string]string{"ready": "1"})
}

func TestBodiesOfOtherFrameworksFindTheirGroupAndClass(t *testing.T) {
	s, app := stablePHP.serveKinds(t, `group_by = "customerId|data.customerId|args.0"`)
	c := testbed.Dial(t, s.addr)
	c.Put(0, 0, 60, app.eval(`echo serialize(new OrderPaid(42));`))                           // as Yii writes it
	c.Put(0, 0, 60, app.eval(`echo serialize((object) ["data" => ["customerId" => "42"]]);`)) // Drupal
	c.Put(0, 0, 60, `{"class":"Billing::OrderPaid","args":[42]}`)                             // Backburner
	s.expectStats(t, "describe-group default 42", map[string]string{"ready": "3"})
	if got := s.idsOfClass(t, "OrderPaid"); !slices.Equal(got, []string{"1", "3"}) {
		t.Errorf("the jobs of the class are %q", got)
	}
}
