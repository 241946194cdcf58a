package compat_test

import (
	"strconv"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

func TestPackageListsAndClearsQueues(t *testing.T) {
	withoutCluster(t)
	s := serve(t)
	app, c := newAppWithPackage(t, s.addr), testbed.Dial(t, s.addr)
	before := time.Now().Unix()
	app.eval(`Queue::push(new ScriptedJob("held")); Queue::push(new ScriptedJob("a")); Queue::later(3600, new EndingJob("return"));
		for ($i = 0; $i < 1001; $i++) { Queue::pushRaw(json_encode(["job" => "x", "uuid" => "u$i"]), "many"); }`)
	c.Do("reserve-job 1")
	c.Put(2000, 0, 60, "not Laravel's")

	expectEqual(t, app.eval(`
		$show = fn ($jobs) => print $jobs->map(fn ($job) => "$job->queue:$job->name:$job->attempts")->join(",")." ";
		$show(Queue::pendingJobs()); $show(Queue::delayedJobs()); $show(Queue::reservedJobs()); $show(Queue::pendingJobs("none"));
		$show(Queue::allDelayedJobs()); $show(Queue::allReservedJobs());
		echo Queue::pendingJobs("many")->pluck("uuid")->unique()->count(), " ", Queue::allPendingJobs()->count();`),
		`default:App\ScriptedJob:0,default::0 default:App\EndingJob:0 default:App\ScriptedJob:1  `+
			`default:App\EndingJob:0 default:App\ScriptedJob:1 1001 1003`)
	expectEqual(t, app.eval(`echo json_encode([Queue::totalSize(), Queue::totalPendingSize(), Queue::totalDelayedSize(), Queue::totalReservedSize()]);`),
		"[1005,1003,1,1]")
	expectContains(t, app.artisan("queue:monitor", "default,none", "--json"),
		`"size":4,"pending":2,"delayed":1,"reserved":1,`, `"size":0,"pending":0,"delayed":0,"reserved":0,"oldest_pending":null`)

	// The age is in whole seconds, and is taken a moment before the time.
	testbed.Eventually(t, "the job to age", func() bool { n, _ := strconv.Atoi(c.Stats("describe-tube default")["oldest"]); return n > 0 })
	expectEqual(t, app.eval(`$now = time(); \Illuminate\Support\Carbon::setTestNow("@$now"); $oldest = Queue::creationTimeOfOldestPendingJob();
		echo json_encode($oldest < $now && $now - $oldest <= time() - `+strconv.FormatInt(before, 10)+`);`), "true")

	app.env = append(app.env, plainMessages)
	expectContains(t, app.artisan("queue:clear", "--force", "--queue=default,none"), "Cleared 3 jobs")
	s.expectStats(t, "stats", map[string]string{"current-jobs-ready": "1001", "current-jobs-delayed": "0", "current-jobs-reserved": "1"})
	expectEqual(t, app.eval(`echo json_encode(Queue::creationTimeOfOldestPendingJob());`), "null")
}

func TestPackageOverMutualTLS(t *testing.T) {
	withoutCluster(t)
	address, ca, client := serveMutualTLS(t)
	manual := func(ca string) *laravelApp {
		return newAppWithPackage(t, address, "QUEUE_CONFIG="+snippet(t, "laravel.md", "TLS", "php",
			"'port' => 11301,", "", "/etc/app/servers.crt", ca, "/etc/app/app.crt", client.Cert, "/etc/app/app.key", client.Key))
	}
	app := manual(ca)
	workEmails(app)
	expectEqual(t, app.eval(`Queue::pushRaw(str_repeat("x", 60000), "emails"); echo strlen(Queue::pop("emails")->getRawBody());`), "60000")
	expectFailure(t, app.command("queue:clear", "--force", "--queue=emails"), "access rules")
	expectFailure(t, manual(testbed.NewAuthority(t).Cert).command("push", "a"), "certificate verify failed")

	for config, cause := range map[string]string{
		`"tls" => true`: "certificate verify failed",
		`"tls" => ["verify_peer" => null, "verify_peer_name" => ""]`:  "certificate verify failed",
		`"tls" => ["cafile" => "` + ca + `", "peer_name" => "other"]`: "did not match",
		`"tls" => ["cafile" => "/nowhere.crt"]`:                       "nowhere.crt",
		`"tls" => "required"`:                                         "tls must be",
	} {
		expectFailure(t, newAppWithPackage(t, address, "QUEUE_CONFIG="+config).command("push", "a"), cause)
	}
}

func TestPackageThroughAUnixSocket(t *testing.T) {
	withoutCluster(t)
	path := t.TempDir() + "/s"
	testbed.Start(t, "-l", "unix:"+path)
	workEmails(newAppWithPackage(t, "127.0.0.1:0", `QUEUE_CONFIG="host" => "unix://`+path+`"`))
}
